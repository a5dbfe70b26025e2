"""Encoding the rows of a table for a search: as many, and as richly, as the time allows."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from coensemble._engines.transforms import Scale
from coensemble._tables.columns import USED_KINDS, Column, is_language, is_sentences
from coensemble._tables.columns.cells import read_text
from coensemble._tables.features import (
    MAX_CHARACTERS,
    Features,
    TableEncoder,
    embedding_seconds,
    fit_encoder,
    has_words,
)
from coensemble._utils.errors import InputError
from coensemble._utils.spelling import listing
from coensemble._utils.typing import Array
from coensemble.auto._prepare._embedding import embed_rows, find_encoders
from coensemble.auto._resources import Resources

_MAX_EMBEDDED_TEXTS, _FEW_COLUMNS, _CHEAP_SECONDS = 3, 5, 1.0
# Words take half this long a character, in all steps together. They cannot use a second core,
# and so count double against the time limit, as compared with an encoder's seconds.
_CHARACTER_SECONDS = 5e-6
# A text column is embedded only if that leaves time for this many unlabeled rows.
_ENOUGH_UNLABELED = 700
_FEWEST_UNLABELED = 100


@dataclass(frozen=True, eq=False)
class Encoded:
    """The `features` of the first rows, the estimated `seconds` that took, and any `fallbacks`."""

    encoder: TableEncoder | Scale
    features: Features
    seconds: float
    fallbacks: list[str]


def pool_size(n_features: int) -> int:
    """Return the most unlabeled rows to learn from. The others are predicted like new rows."""
    return max(3_000, min(12_000, 10_000_000 // n_features))


def encode_table(
    frame: pd.DataFrame,
    columns: list[Column],
    n_labeled: int,
    choice: str | None,
    resources: Resources,
) -> Encoded:
    """Encode the labeled rows, which come first, and the unlabeled ones that there is time for.

    `choice` names the pretrained encoder: None is the default one, and "none" is none.
    """
    limit, seconds = resources.clock.limit, np.zeros(len(frame))
    for column in (each for each in columns if has_words(each, frame[each.name])):
        seconds += _CHARACTER_SECONDS * _lengths(frame[column.name])
    costs = _worth_embedding(frame, columns, choice)
    # Words are no substitute for a picture, nor for an encoder that the user asked for.
    is_needed = choice is not None or any(column.kind == "picture" for column in costs)
    n_enough = n_labeled + _ENOUGH_UNLABELED
    totals = seconds[:n_enough].sum() + np.cumsum(
        [cost[:n_enough].sum() for cost in costs.values()]
    )
    wanted = [c for c, total in zip(costs, totals, strict=True) if is_needed or total <= limit]
    encoders, fallbacks = find_encoders(wanted, columns, choice, resources.clock)
    too_slow = [column for column in costs if column not in wanted]
    seconds += sum(costs[column] for column in wanted if column.name in encoders)

    n_rows = max(n_labeled + _FEWEST_UNLABELED, int(np.searchsorted(np.cumsum(seconds), limit)))
    used = [each for each in columns if each.kind != "picture" or each.name in encoders]
    encoder, blocks = fit_encoder(frame.iloc[:n_rows], used, n_labeled), {}
    frame = frame.iloc[: min(n_rows, n_labeled + pool_size(len(encoder.sources) + 1))]
    if pairs := [(encoders[c.name], c) for c in encoder.columns if c.name in encoders]:
        vectors, problems = embed_rows(frame, pairs, n_labeled * is_needed, resources)
        fallbacks += problems
        if len(vectors) < n_labeled:
            too_slow, encoders = list(costs), {}
        else:
            if len(vectors) < len(frame):
                fallbacks.append(
                    f"The time limit of {limit:g} s left time to learn from {len(vectors):,} rows "
                    f"of {len(frame):,}; another run may differ."
                )
            frame, blocks = frame.iloc[: len(vectors)], {"embedding": vectors}
    if too_slow:
        fallbacks.append(
            f"The text column {listing(column.name for column in too_slow)} was read as words "
            f"only. Embedding it needs a higher time limit than {limit:g} s."
        )
    features = Features(encoder(frame).blocks | blocks)
    if not any(map(features.width, features.blocks)):
        described = listing(f"{column.name} ({column.kind})" for column in columns)
        raise InputError(f"No column varies in a way that could be learned from: {described}.")
    spent = float(seconds[: len(frame)].sum())
    return Encoded(replace(encoder, encoders=encoders), features, spent, fallbacks)


def _lengths(cells: pd.Series) -> Array:
    return np.minimum(pc.utf8_length(read_text(cells).fill_null("")).to_numpy(), MAX_CHARACTERS)


def _worth_embedding(
    frame: pd.DataFrame, columns: list[Column], choice: str | None
) -> dict[Column, Array]:
    """Return the seconds per cell of the pictures, and of the longest texts that mean something."""
    if choice == "none":
        return {}
    n_others = sum(column.kind in USED_KINDS and column.kind != "text" for column in columns)
    pictures = [each for each in columns if each.kind == "picture"]
    texts = [each for each in columns if each.kind == "text" and is_language(frame[each.name])]
    costs = {each: embedding_seconds(each, frame[each.name]) for each in pictures + texts}
    if choice is None and n_others > _FEW_COLUMNS:
        # Names and titles beside many other columns add little, so they have to be cheap.
        texts = [
            c for c in texts if costs[c].sum() <= _CHEAP_SECONDS or is_sentences(frame[c.name])
        ]
    texts.sort(key=lambda column: (-_lengths(frame[column.name]).sum(), column.name))
    return {column: costs[column] for column in pictures + texts[:_MAX_EMBEDDED_TEXTS]}
