"""What a model's rows looked like, and how unlike them a new row is."""

from dataclasses import field

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from coensemble._engines.transforms import Record
from coensemble._tables.columns import Column
from coensemble._tables.columns.cells import read_text, read_vectors
from coensemble._tables.features import Categories, TableEncoder, common_levels
from coensemble._utils.linalg import inverse
from coensemble._utils.typing import Array

#: What is left of the confidence of a row that is most unlike the table.
LEAST_TRUST = 0.1

_KNOTS, _MAX_RELATED = 41, 300
# With fewer rows than this, it means nothing that a gap or a level was never seen.
_ENOUGH_ROWS = 100
# Dates move on, so they are unusual only this many days beyond the table's.
LATER_DAYS = 3650


def measure(cells: pd.Series, column: Column, levels: Categories | None) -> Array:
    """Return one number per cell, NaN for a gap: its value, its level's rank, or its log length."""
    if column.kind in ("number", "date"):
        return column.numbers(cells)
    if column.kind == "vector":
        return np.linalg.norm(read_vectors(cells, column.length), axis=1)
    lengths = pc.utf8_length(read_text(cells)).to_numpy(zero_copy_only=False).astype(float)
    if levels is not None:
        return np.where(np.isnan(lengths), np.nan, levels.positions(cells) % (levels.width + 1))
    return 0 * lengths if column.kind == "picture" else np.log(lengths)


class Relations(Record):
    """How well each of the `columns` of numbers followed from the others.

    Values are standardised by `center` and `factor`. Their product with `weights` gives each
    column's residual, in units that one row of the table in a hundred exceeded.
    """

    columns: Array
    center: Array
    factor: Array
    weights: Array

    def residuals(self, values: Array) -> Array:
        scaled = (values[:, self.columns] - self.center) * self.factor
        # A gap, or a value out of range, is noticed in its own column and must not spill over.
        is_plain = (np.abs(scaled) < 30).all(axis=1, keepdims=True)
        return np.abs(np.where(is_plain, scaled, 0) @ self.weights)


class Profile(Record):
    """The distribution of each of the encoder's columns among `n_rows` rows, by its `measure`.

    A row of `knots` has a column's quantiles, from its least value to its greatest, and that of
    `below` the share of values up to each. `gaps` is the share of empty cells, and `importance`
    the column's share of what the model relies on. In the `broken` columns, all cells count as
    unusual; a stored profile has none.
    """

    n_rows: int
    levels: list[Categories | None]
    knots: Array
    below: Array
    gaps: Array
    importance: Array
    relations: Relations
    broken: list[int] = field(default_factory=list)

    def measure(self, encoder: TableEncoder, frame: pd.DataFrame) -> Array:
        return _measure_all(encoder, frame, self.levels)

    def trust(self, encoder: TableEncoder, frame: pd.DataFrame) -> Array:
        """Return 1 for an ordinary row, and less the more the model relies on its unusual cells."""
        values, kinds = self.measure(encoder, frame), np.array([c.kind for c in encoder.columns])
        low, high, is_known = self.knots[:, 0], self.knots[:, -1], self.n_rows >= _ENOUGH_ROWS
        margin = np.select(
            [kinds == "date", kinds == "text", kinds == "category"],
            [LATER_DAYS + high - low, np.inf, 0 if is_known else np.inf],
            (high - low) * (0.5 + 20 / self.n_rows),
        )
        is_unusual = (values < low - margin) | (values > high + margin)
        is_unusual |= np.isnan(values) & (self.gaps == 0) & is_known
        is_unusual[:, self.relations.columns] |= self.relations.residuals(values) > 4
        is_unusual[:, self.broken] = True
        return np.maximum(1 - 2 * (is_unusual @ self.importance), LEAST_TRUST)


def _measure_all(
    encoder: TableEncoder, frame: pd.DataFrame, levels: list[Categories | None]
) -> Array:
    cells, pairs = encoder.match(frame), zip(encoder.columns, levels, strict=True)
    return np.column_stack([measure(cells[column.name], column, each) for column, each in pairs])


def fit_profile(encoder: TableEncoder, frame: pd.DataFrame, relevance: Array) -> Profile:
    """Describe the rows of `frame`. `relevance` rates each column, from 0 to 1."""
    cells, kinds = encoder.match(frame), np.array([column.kind for column in encoder.columns])
    # Rare levels count as one, so that new rows, which bring rare levels of their own, look alike.
    levels = [
        common_levels(cells[c.name], 5) if c.kind == "category" else None for c in encoder.columns
    ]
    values = _measure_all(encoder, frame, levels)
    knots, below = np.zeros((2, len(levels), _KNOTS))
    for j, column in enumerate(values.T):
        if len(filled := np.sort(column[~np.isnan(column)])):
            knots[j] = filled[np.linspace(0, len(filled) - 1, _KNOTS).astype(int)]
            below[j] = np.searchsorted(filled, knots[j], side="right") / len(filled)
    importance = np.where(np.isin(kinds, ["text", "picture"]), 1, relevance) + 1e-9
    importance += importance.mean() / 4
    gaps = np.isnan(values).mean(axis=0)
    is_related = (kinds == "number") & (gaps == 0) & (knots[:, 4] < knots[:, -5])
    related = np.flatnonzero(is_related)[: min(_MAX_RELATED, len(frame) // 10)]
    relations = _fit_relations(values, related[: len(related) * (len(frame) >= _ENOUGH_ROWS)])
    shares = importance / importance.sum()
    return Profile(len(frame), levels, knots, below, gaps, shares, relations)


def _fit_relations(values: Array, columns: Array) -> Relations:
    related = values[:, columns]
    center, factor = related.mean(axis=0), 1 / related.std(axis=0)
    scaled = (related - center) * factor
    precision = np.linalg.inv(scaled.T @ scaled / len(scaled) + 0.01 * np.eye(len(columns)))
    residuals = np.abs(scaled @ precision)
    # No row of the table itself is to be unusual.
    unit = np.maximum(np.quantile(residuals, 0.99, axis=0), residuals.max(axis=0, initial=0) / 3.9)
    return Relations(columns, center, factor, precision * inverse(unit))
