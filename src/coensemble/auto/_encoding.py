"""Encoding the rows of a table for a search: as many, and as richly, as the time allows."""

import logging
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from coensemble._tables.columns import USED_KINDS, Column
from coensemble._tables.columns.cells import read_text, share_matching
from coensemble._tables.encoders import Encoder, find_encoder
from coensemble._tables.features import (
    MAX_CHARACTERS,
    Features,
    TableEncoder,
    describe_problems,
    embed_column,
    embedding_seconds,
    fit_encoder,
    has_words,
    modality_of,
)
from coensemble._utils.errors import InputError, RunError
from coensemble._utils.spelling import listing
from coensemble._utils.typing import Array
from coensemble.auto._search import Clock, Progress

logger = logging.getLogger("coensemble.encoders")

_MAX_EMBEDDED_TEXTS = 3
# Words take this long per character in all steps together. They cannot use a second core, and so
# count double against the time limit, as compared with an encoder's seconds.
_CHARACTER_SECONDS = 2 * 2e-6
# A text column is embedded only if that leaves time for this many unlabeled rows.
_ENOUGH_UNLABELED = 1000
# The share of the time limit at which embedding stops, on a machine slower than was estimated.
_EMBEDDING_ENDS = 0.6
_BATCH_ROWS = 200


@dataclass(frozen=True, eq=False)
class Encoded:
    """The `features` of the first rows, the estimated `seconds` that took, and any `fallbacks`."""

    encoder: TableEncoder
    features: Features
    seconds: float
    fallbacks: list[str]


def pool_size(n_features: int) -> int:
    """Return the most unlabeled rows to learn from. The others are predicted like new rows."""
    return max(3_000, min(12_000, 10_000_000 // n_features))


def _lengths(cells: pd.Series) -> Array:
    return np.minimum(pc.utf8_length(read_text(cells).fill_null("")).to_numpy(), MAX_CHARACTERS)


def encode_table(
    frame: pd.DataFrame,
    columns: list[Column],
    n_labeled: int,
    choice: str | None,
    clock: Clock,
    n_threads: int,
    progress: Progress,
) -> Encoded:
    """Encode the labeled rows, which come first, and the unlabeled ones that there is time for.

    `choice` names the pretrained encoder: None is the default one, and "none" is none.
    """
    fallbacks: list[str] = []
    seconds = np.zeros(len(frame))
    for column in (each for each in columns if has_words(each, frame[each.name])):
        seconds += _CHARACTER_SECONDS * _lengths(frame[column.name])
    embedded: list[Column] = []
    for column in _worth_embedding(frame, columns) if choice != "none" else []:
        more = seconds + embedding_seconds(column, frame[column.name])
        if column.kind == "picture" or more[: n_labeled + _ENOUGH_UNLABELED].sum() <= clock.limit:
            embedded, seconds = [*embedded, column], more
        else:
            fallbacks.append(_only_words([column], f"embedding it takes over {clock.limit:g} s"))
    encoders = _find_encoders(
        embedded, choice, sum(c.kind in USED_KINDS for c in columns), clock, fallbacks
    )
    n_rows = max(n_labeled + 100, int(np.searchsorted(np.cumsum(seconds), clock.limit)))

    used = [each for each in columns if each.kind != "picture" or each.name in encoders]
    encoder = fit_encoder(frame.iloc[:n_rows], used, n_labeled)
    frame = frame.iloc[: min(n_rows, n_labeled + pool_size(len(encoder.sources) + 1))]
    embedded = [column for column in encoder.columns if column.name in encoders]
    blocks = {}
    if embedded:
        vectors = _embed(
            frame, embedded, encoders, n_labeled, clock, n_threads, progress, fallbacks
        )
        if len(vectors) < n_labeled:
            fallbacks.append(_only_words(embedded, "the time ran out while embedding"))
            encoders = {}
        else:
            frame, blocks = frame.iloc[: len(vectors)], {"embedding": vectors}
    features = Features(encoder(frame).blocks | blocks)
    if not any(map(features.width, features.blocks)):
        described = listing(f"{column.name} ({column.kind})" for column in columns)
        raise InputError(f"No column varies in a way that could be learned from: {described}.")
    spent = float(seconds[: len(frame)].sum())
    return Encoded(replace(encoder, encoders=encoders), features, spent, fallbacks)


def _worth_embedding(frame: pd.DataFrame, columns: list[Column]) -> list[Column]:
    """Return the columns of pictures, and those of the longest texts that are mostly words."""
    texts = [
        column
        for column in sorted(columns, key=lambda column: column.name)
        if column.kind == "text" and share_matching(read_text(frame[column.name]), r"\pL{2}") > 0.5
    ]
    texts.sort(key=lambda column: -_lengths(frame[column.name]).sum())
    return [each for each in columns if each.kind == "picture"] + texts[:_MAX_EMBEDDED_TEXTS]


def _only_words(columns: list[Column], reason: str) -> str:
    names = listing(column.name for column in columns)
    return f"The text of {names} was read as words only, because {reason}."


def _find_encoders(
    columns: list[Column], choice: str | None, n_columns: int, clock: Clock, fallbacks: list[str]
) -> dict[str, Encoder]:
    """Return each column's encoder. The `choice` is for texts, or else for pictures."""
    encoders: dict[str, Encoder] = {}
    modalities = sorted({modality_of(column) for column in columns})
    for modality in modalities:
        own = [column for column in columns if modality_of(column) == modality]
        chosen = choice if modality == modalities[-1] else None
        try:
            encoder = _find(chosen, modality, clock)
            encoders |= {column.name: encoder for column in own}
        except RunError as error:
            if chosen is not None or (modality == "picture" and len(own) == n_columns):
                raise
            names = listing(column.name for column in own)
            result = "read as words only" if modality == "text" else "left out"
            fallbacks.append(f"The {modality} column {names} was {result}. {error}")
    return encoders


def _find(choice: str | None, modality: Literal["text", "picture"], clock: Clock) -> Encoder:
    """Return an encoder. The clock stops for a download, which happens only once."""
    with ExitStack() as download:

        def announce(line: str) -> None:
            logger.warning(line)
            download.enter_context(clock.paused())

        return find_encoder(choice, modality, announce)


def _embed(
    frame: pd.DataFrame,
    columns: list[Column],
    encoders: dict[str, Encoder],
    n_labeled: int,
    clock: Clock,
    n_threads: int,
    progress: Progress,
    fallbacks: list[str],
) -> Array:
    """Return the vectors of as many rows as there is time for. Labeled pictures take any time."""
    has_pictures = any(column.kind == "picture" for column in columns)
    stage = f"Embedding the {'pictures' if has_pictures else 'texts'}"
    batches = [np.zeros((0, sum(encoders[column.name].width for column in columns)), np.float32)]
    problems: dict[str, str] = {}
    with suppress(TimeoutError):
        for start in range(0, len(frame), _BATCH_ROWS):
            progress(stage, start, len(frame))
            end = np.inf if has_pictures and start < n_labeled else clock.at(_EMBEDDING_ENDS)
            rows = frame.iloc[start : start + _BATCH_ROWS]
            parts = [
                embed_column(encoders[c.name], c, rows[c.name], n_threads, end, problems)
                for c in columns
            ]
            batches.append(np.hstack(parts))
    vectors = np.vstack(batches)
    if n_labeled <= len(vectors) < len(frame):
        fallbacks.append(
            f"The time limit of {clock.limit:g} s left time to learn from {len(vectors):,} rows "
            f"of {len(frame):,}; another run may differ."
        )
    if problems:
        fallbacks.append(describe_problems(problems))
    return vectors
