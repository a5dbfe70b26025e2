"""The dense features of one column: measured quantities, or a flag for each level."""

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from coensemble._engines.transforms import Record, Scale
from coensemble._tables.columns import Column
from coensemble._tables.columns import cells as _cells
from coensemble._utils.spelling import case_matters, fold, without_full_stop
from coensemble._utils.typing import Array

MAX_LEVELS = 200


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
    if column.kind == "picture":
        return np.zeros((len(cells), 1))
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


def fit_quantities(cells: pd.Series, column: Column) -> Quantities:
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


def _loosely(level: str) -> str:
    return level.lstrip("0") or "0" if level.isdigit() else without_full_stop(level)


class Categories(Record):
    """One flag per level. A level that is not listed raises no flag."""

    levels: list[str]
    keep_case: bool

    def encode(self, cells: pd.Series, column: Column) -> Array:
        return self.positions(cells)[:, None] == np.arange(len(self.levels))

    def positions(self, cells: pd.Series) -> Array:
        """Return each cell's position in `levels`, or -1."""
        index, levels = _levels(cells, self.keep_case)
        # A spreadsheet drops the zeros before a code, so 123 is 00123 unless both are known.
        known = {_loosely(level): i for i, level in enumerate(self.levels)}
        known |= {level: i for i, level in enumerate(self.levels)}
        position = np.array([known.get(level, known.get(_loosely(level), -1)) for level in levels])
        return position[index]

    @property
    def width(self) -> int:
        return len(self.levels)


def _find_levels(cells: pd.Series) -> tuple[Array, list[str], bool]:
    """Return each cell's place among the levels, those levels, and whether case matters."""
    keep_case = case_matters(pc.unique(_cells.read_text(cells).drop_null()).to_pylist())
    index, levels = _levels(cells, keep_case)
    merged, distinct = pd.factorize(np.array(list(map(without_full_stop, levels)), object))
    return merged[index], distinct.tolist(), keep_case


def common_levels(cells: pd.Series, min_count: int) -> Categories:
    """Return the levels that at least `min_count` cells have, the commonest first."""
    index, levels, keep_case = _find_levels(cells)
    counts = np.bincount(index)
    ranked = np.argsort(-counts, kind="stable")[:MAX_LEVELS]
    return Categories([levels[i] for i in ranked if counts[i] >= min_count], keep_case)


def fit_categories(cells: pd.Series, n_labeled: int) -> Categories:
    index, levels, keep_case = _find_levels(cells)
    counts = np.bincount(index)
    # Levels rank by how much can be learned about them, and never by how they are spelled.
    ranked = np.lexsort((-counts, -np.bincount(index[:n_labeled], minlength=len(levels))))
    if len(levels) > MAX_LEVELS:
        ranked = ranked[counts[ranked] > 1]
    kept = ranked[: len(levels) - 1 if len(levels) <= 2 else MAX_LEVELS]
    return Categories([levels[i] for i in kept], keep_case)
