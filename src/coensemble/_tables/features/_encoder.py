"""Turning the columns of a table into features."""

import re
from dataclasses import field, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from scipy import sparse

from coensemble._engines.transforms import Transform
from coensemble._tables.columns import USED_KINDS, Column, Conventions, settle_spelling
from coensemble._tables.columns import cells as _cells
from coensemble._tables.encoders import Encoder, require_encoder
from coensemble._tables.features._blocks import Features
from coensemble._tables.features._codes import (
    Categories,
    Quantities,
    fit_categories,
    fit_quantities,
)
from coensemble._tables.features._embeddings import embed_column, logger, modality_of
from coensemble._tables.features._words import MAX_TERMS, Words, fit_words
from coensemble._utils.errors import InputError
from coensemble._utils.spelling import find_name, listing, name_key
from coensemble._utils.typing import Array

# A category with more levels than this is also read as words, which its levels may share.
_MANY_LEVELS = 50


class TableEncoder(Transform):
    """The features of a table's used `columns`, in blocks.

    Each column has dense `codes`. Some also have `words`, or vectors from one of the `encoders`.
    """

    columns: list[Column]
    codes: list[Quantities | Categories]
    words: dict[str, Words]
    encoders: dict[str, Encoder] = field(default_factory=dict)

    @property
    def sources(self) -> Array:
        """For each dense feature, the position of its column."""
        return np.repeat(np.arange(len(self.codes)), [code.width for code in self.codes])

    def match(self, frame: pd.DataFrame) -> dict[str, pd.Series]:
        """Return the used columns of `frame`, found by name."""
        wanted, present = [column.name for column in self.columns], set(frame.columns.tolist())
        spare = list(present.difference(wanted))
        found = [name if name in present else find_name(name, spare) for name in wanted]
        if None in found:
            missing = [name for name, match in zip(wanted, found, strict=True) if match is None]
            raise InputError(f"The model needs columns that the table lacks: {listing(missing)}.")
        return {name: frame[match] for name, match in zip(wanted, found, strict=True)}

    def for_file(self, frame: pd.DataFrame, conventions: Conventions) -> "TableEncoder":
        """Return this encoder for a file that may write numbers and dates in another way."""
        frame = pd.DataFrame(self.match(frame))
        columns = settle_spelling(frame, self.columns, conventions, must_know=False)
        for column in (each for each in columns if each.kind in ("number", "date")):
            text = _cells.read_text(frame[column.name])
            filled = np.flatnonzero(text.is_valid().to_numpy(False))
            unread = filled[np.isnan(column.numbers(frame[column.name])[filled])]
            if len(unread) > max(len(filled) / 2, 2):
                raise InputError(
                    f"The model learned {column.name!r} as a {column.kind}, but here it holds "
                    f"cells such as {text[unread[0]].as_py()[:40]!r}, which cannot be read as one."
                )
        folder = conventions.folder
        columns = [replace(c, folder=folder) if c.kind == "picture" else c for c in columns]
        return replace(self, columns=columns)

    def require_encoders(self, folder: str | None) -> None:
        """Find the weights of the encoders, or say which are missing.

        A `folder` is for the text encoder, or for that of pictures if there is no text.
        """
        used = {
            modality_of(c): self.encoders[c.name] for c in self.columns if c.name in self.encoders
        }
        for modality, encoder in used.items():
            is_meant = modality == "text" or len(used) == 1
            require_encoder(encoder, modality, folder if is_meant else None, logger.warning)

    def __call__(self, X: Any, *, embed: bool = True) -> Features:
        frame = self.match(X)
        features = np.empty((len(X), sum(c.width for c in self.codes)), np.float32, order="F")
        start = 0
        for column, code in zip(self.columns, self.codes, strict=True):
            features[:, start : start + code.width] = code.encode(frame[column.name], column)
            start += code.width
        blocks = {"dense": np.ascontiguousarray(features, dtype=np.float64)}
        if self.words:
            texts = [words(frame[name]) for name, words in self.words.items()]
            blocks["sparse"] = sparse.hstack(texts, format="csr")
        if embedded := [
            column for column in self.columns if embed and column.name in self.encoders
        ]:
            vectors = [embed_column(self.encoders[c.name], c, frame[c.name]) for c in embedded]
            blocks["embedding"] = np.hstack(vectors)
        return Features(blocks)


def has_words(column: Column, cells: pd.Series) -> bool:
    """Whether a column is free text, or a category with many levels that are words."""
    if column.kind != "category":
        return column.kind == "text"
    levels = pc.unique(_cells.read_text(cells).drop_null())
    return len(levels) > _MANY_LEVELS and _cells.share_matching(levels, r"\pL{3}") > 0.5


def _natural_order(column: Column) -> list[Any]:
    parts = re.split(r"([0-9]+)", name_key(column.name))
    return [int(part) if position % 2 else part for position, part in enumerate(parts)]


def fit_encoder(frame: pd.DataFrame, columns: list[Column], n_labeled: int) -> TableEncoder:
    """Learn scales, levels and vocabularies from `frame`, whose labeled rows come first.

    The columns are sorted by name, so that their order in the table changes no result.
    """
    used = sorted((column for column in columns if column.kind in USED_KINDS), key=_natural_order)
    codes: list[Quantities | Categories] = [
        fit_categories(frame[column.name], n_labeled)
        if column.kind == "category"
        else fit_quantities(frame[column.name], column)
        for column in used
    ]
    wordy = [column.name for column in used if has_words(column, frame[column.name])]
    n_terms = min(MAX_TERMS, 2 * MAX_TERMS // max(len(wordy), 1))
    return TableEncoder(used, codes, {name: fit_words(frame[name], n_terms) for name in wordy})
