"""Finding the pretrained encoders of a table, and embedding its rows while the time lasts."""

import logging
from contextlib import ExitStack, suppress
from functools import partial

import numpy as np
import pandas as pd

from coensemble._tables.columns import USED_KINDS, Column
from coensemble._tables.encoders import Encoder, Modality, find_encoder
from coensemble._tables.features import describe_problems, embed_column, modality_of
from coensemble._utils.errors import RunError
from coensemble._utils.spelling import listing
from coensemble._utils.typing import Array
from coensemble.auto._resources import Resources
from coensemble.auto._search import Clock

logger = logging.getLogger("coensemble.encoders")

# The share of the time limit at which embedding stops, on a machine slower than was estimated.
_EMBEDDING_ENDS = 0.55
_BATCH_ROWS = 200


def find_encoders(
    wanted: list[Column], columns: list[Column], choice: str | None, clock: Clock
) -> tuple[dict[str, Encoder], list[str]]:
    """Return the encoder of each `wanted` column, and a sentence for any that cannot be had.

    The user's `choice` is for texts, or else for pictures. Without it, or without the only
    columns that there are, the run cannot go on.
    """
    encoders, fallbacks = dict[str, Encoder](), []
    modalities = sorted({modality_of(column) for column in wanted})
    is_all_pictures = all(each.kind == "picture" for each in columns if each.kind in USED_KINDS)
    for modality in modalities:
        names = [column.name for column in wanted if modality_of(column) == modality]
        chosen = choice if modality == modalities[-1] else None
        try:
            encoders |= dict.fromkeys(names, _find(chosen, modality, clock))
        except RunError as error:
            if chosen is not None or is_all_pictures:
                raise
            result = "read as words only" if modality == "text" else "left out"
            fallbacks.append(f"The {modality} column {listing(names)} was {result}. {error}")
    return encoders, fallbacks


def _find(choice: str | None, modality: Modality, clock: Clock) -> Encoder:
    """Return an encoder. The clock stops for a download, which happens only once."""
    with ExitStack() as download:

        def announce(line: str) -> None:
            logger.warning(line)
            download.enter_context(clock.paused())

        return find_encoder(choice, modality, announce)


def embed_rows(
    frame: pd.DataFrame, encoders: list[tuple[Encoder, Column]], n_needed: int, resources: Resources
) -> tuple[Array, list[str]]:
    """Return the vectors of as many rows as there is time for, and a sentence on bad pictures.

    The first `n_needed` rows take whatever time they need.
    """
    kinds = sorted({f"{column.kind}s" for _, column in encoders})
    batches = [np.zeros((0, sum(encoder.width for encoder, _ in encoders)), np.float32)]
    problems, stage = dict[str, str](), f"Embedding the {' and '.join(kinds)}"
    cells = frame[[column.name for _, column in encoders]]
    parts = [cells.iloc[start : start + _BATCH_ROWS] for start in range(0, len(frame), _BATCH_ROWS)]
    n_first, is_local = -(-n_needed // _BATCH_ROWS), resources.client is None
    resources.progress(stage, 0, len(frame))
    with suppress(TimeoutError):
        for some, end in [
            (parts[:n_first], np.inf),
            (parts[n_first:], resources.clock.at(_EMBEDDING_ENDS)),
        ]:
            # Another machine has a clock of its own, so there the executor keeps the time.
            how = (resources.n_threads, end) if is_local else (1, np.inf)
            for vectors, found in resources.map(partial(_embed_batch, encoders, *how), some, end):
                batches.append(vectors)
                problems |= found
                resources.progress(stage, sum(map(len, batches)), len(frame))
    return np.vstack(batches), [describe_problems(problems)] if problems else []


def _embed_batch(
    encoders: list[tuple[Encoder, Column]], n_threads: int, deadline: float, rows: pd.DataFrame
) -> tuple[Array, dict[str, str]]:
    problems: dict[str, str] = {}
    parts = [embed_column(e, c, rows[c.name], n_threads, deadline, problems) for e, c in encoders]
    return np.hstack(parts), problems
