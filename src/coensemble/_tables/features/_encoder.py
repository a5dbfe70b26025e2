"""Turning the columns of a table into features."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from coensemble._engines.transforms import Record, Scale, Transform
from coensemble._tables.columns import USED_KINDS, Column, Conventions, settle_spelling
from coensemble._tables.columns import cells as _cells
from coensemble._tables.features._blocks import Features
from coensemble._tables.features._words import Words, fit_words
from coensemble._utils.errors import InputError
from coensemble._utils.limits import MAX_COLUMNS, check_limit
from coensemble._utils.linalg import dense
from coensemble._utils.spelling import case_matters, find_name, fold, listing
from coensemble._utils.typing import Array, Table

MAX_LEVELS = 200


def as_frame(X: Table) -> pd.DataFrame:
    """Return `X` as a pandas frame with distinct text names; those of an array count up."""
    check_limit(X.shape[1], MAX_COLUMNS, "columns")
    if not isinstance(X, pd.DataFrame):
        X = pa.table(X).to_pandas() if hasattr(X, "columns") else pd.DataFrame(dense(X), copy=False)
    X = X.set_axis(pd.Index([str(name) for name in X.columns], dtype=object), axis=1)
    if X.columns.has_duplicates:
        raise InputError(f"Two columns are called {X.columns[X.columns.duplicated()][0]!r}.")
    return X.infer_objects()


def _measure(cells: pd.Series, column: Column) -> Array:
    """Return the quantities that a column gives, with NaN for its gaps."""
    if column.kind == "number":
        return column.numbers(cells)[:, None]
    if column.kind == "vector":
        return _cells.read_vectors(cells, column.length)
    if column.kind == "date":
        days = column.numbers(cells)
        year, day = (2 * np.pi * (days / period % 1) for period in (365.2425, 1))
        weekday = (np.floor(days) + 3) % 7
        return np.c_[days, np.sin(year), np.cos(year), weekday, np.sin(day), np.cos(day)]
    text = _cells.read_text(cells).fill_null("")
    counts = [pc.count_substring_regex(text, kind).to_numpy() for kind in (r"\S", r"\d")]
    return np.log1p(np.column_stack(counts))


class Quantities(Record):
    """Quantities measured from their median, in units of their typical distance from it.

    Both are order statistics and the result is rounded to single precision, so a change of
    units or offset gives the very same features. A gap becomes the median, and a flag.
    """

    kept: Array
    scale: Scale
    flags_gaps: bool

    def encode(self, cells: pd.Series, column: Column) -> Array:
        raw = _measure(cells, column)
        scaled = self.scale(raw[:, self.kept]).clip(-1e15, 1e15)
        scaled[np.isnan(scaled)] = 0
        return np.c_[scaled, np.isnan(raw[:, 0])] if self.flags_gaps else scaled

    @property
    def width(self) -> int:
        return len(self.kept) + self.flags_gaps


def _fit_quantities(cells: pd.Series, column: Column) -> Quantities:
    raw = _measure(cells, column)
    gaps = np.isnan(raw[:, 0])
    kept, centers, factors = [], [], []
    for j, each in enumerate(raw.T):
        if len(values := each[~np.isnan(each)]) == 0:
            continue
        center = np.partition(values, len(values) // 2)[len(values) // 2]
        distances = np.abs(values - center)[values != center]
        if len(distances):
            kept.append(j)
            centers.append(center)
            factors.append(1 / np.partition(distances, len(distances) // 2)[len(distances) // 2])
    scale = Scale(np.array(centers), np.array(factors))
    return Quantities(np.array(kept, dtype=int), scale, bool(0 < gaps.mean() < 1))


def _levels(cells: pd.Series, keep_case: bool) -> tuple[Array, list[str]]:
    """Return each cell's place in a list of folded values, in which a gap is the empty text."""
    index, values = pd.factorize(_cells.read_text(cells).fill_null("").to_pandas())
    merged, levels = pd.factorize(np.array([fold(v, keep_case=keep_case) for v in values], object))
    return merged[index], levels.tolist()


def _unpadded(level: str) -> str:
    return level.lstrip("0") or "0" if level.isdigit() else level


class Categories(Record):
    """One flag per level. A level that is not listed raises no flag."""

    levels: list[str]
    keep_case: bool

    def encode(self, cells: pd.Series, column: Column) -> Array:
        index, levels = _levels(cells, self.keep_case)
        # A spreadsheet drops the zeros before a code, so 123 is 00123 unless both are known.
        known = {_unpadded(level): i for i, level in enumerate(self.levels)}
        known |= {level: i for i, level in enumerate(self.levels)}
        position = np.array([known.get(level, known.get(_unpadded(level), -1)) for level in levels])
        return position[index, None] == np.arange(len(self.levels))

    @property
    def width(self) -> int:
        return len(self.levels)


def _fit_categories(cells: pd.Series, n_labeled: int) -> Categories:
    keep_case = case_matters(pc.unique(_cells.read_text(cells).drop_null()).to_pylist())
    index, levels = _levels(cells, keep_case)
    counts = np.bincount(index)
    # Levels rank by how much can be learned about them, and never by how they are spelled.
    ranked = np.lexsort((-counts, -np.bincount(index[:n_labeled], minlength=len(levels))))
    if len(levels) > MAX_LEVELS:
        ranked = ranked[counts[ranked] > 1]
    kept = ranked[: len(levels) - 1 if len(levels) <= 2 else MAX_LEVELS]
    return Categories([levels[i] for i in kept], keep_case)


class TableEncoder(Transform):
    """The features of a table's used `columns`: a dense block, and a sparse one of `words`."""

    columns: list[Column]
    codes: list[Quantities | Categories]
    words: dict[str, Words]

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
        return replace(self, columns=columns)

    def __call__(self, X: Any) -> Features:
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
        return Features(blocks)


def fit_encoder(frame: pd.DataFrame, columns: list[Column], n_labeled: int) -> TableEncoder:
    """Learn scales, levels and vocabularies from `frame`, whose labeled rows come first."""
    used = [column for column in columns if column.kind in USED_KINDS]
    codes: list[Quantities | Categories] = [
        _fit_categories(frame[column.name], n_labeled)
        if column.kind == "category"
        else _fit_quantities(frame[column.name], column)
        for column in used
    ]
    words = {column.name: fit_words(frame[column.name]) for column in used if column.kind == "text"}
    return TableEncoder(used, codes, words)
