"""Naming the columns of a new table that are no longer as a model knew them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from coensemble._model.profile import LATER_DAYS, Profile, measure
from coensemble._tables.features import TableEncoder
from coensemble._utils.linalg import at_most
from coensemble._utils.spelling import listing
from coensemble._utils.typing import Array

#: So many random rows tell as much about drift as a whole table.
DRIFT_ROWS = 2000
_FEWEST_ROWS = 10
# A change is named if chance explains it in at most this share of tables, and if it is large:
# this much of a column's cells would have to change to undo it.
_FALSE_ALARMS, _LARGE = 0.005, 0.25
_EXPLAINED_COLUMNS = 12


@dataclass(frozen=True)
class Drift:
    """A `column` whose `kind` of change is "emptied", "moved", "units" or "drifted"."""

    column: str
    kind: str
    detail: str
    #: Whether its cells are unlike the model's, as opposed to a selection of such cells.
    is_broken: bool


def describe_drift(found: list[Drift]) -> str:
    named = "; ".join(f"{listing([each.column])} {each.detail}" for each in found[:6])
    more = f"; {len(found) - 6:,} more columns have changed" if found[6:] else ""
    return f"The rows differ from those that the model learned from: {named}{more}."


def find_drift(profile: Profile, encoder: TableEncoder, frame: pd.DataFrame) -> list[Drift]:
    """Compare the rows of `frame` with the `profile`, and list the worst changes first."""
    if len(frame) < _FEWEST_ROWS:
        return []
    frame = frame.iloc[at_most(len(frame), DRIFT_ROWS, 0)]
    check = _Comparison(profile, encoder, frame)
    changed = [j for j in np.argsort(-profile.importance) if check.has_changed(j)]
    found = [check.explain(j, changed[:_EXPLAINED_COLUMNS]) for j in changed]
    return sorted(found, key=lambda each: not each.is_broken)


class _Comparison:
    def __init__(self, profile: Profile, encoder: TableEncoder, frame: pd.DataFrame):
        self.profile, self.columns, self.cells = profile, encoder.columns, encoder.match(frame)
        self.values = profile.measure(encoder, frame)
        self.gaps = np.isnan(self.values).mean(axis=0)
        #: The share of each column's cells that do not go with the rest of their row.
        self.misfits = np.zeros(len(self.columns))
        relations = profile.relations
        self.misfits[relations.columns] = (relations.residuals(self.values) > 1.5).mean(axis=0)

    def _limit(self, j: int, n_values: int) -> float:
        """Return the least change that counts, by Dvoretzky, Kiefer and Wolfowitz's inequality."""
        n_known = max(self.profile.n_rows * (1 - self.profile.gaps[j]), 1)
        size = 1 / (1 / max(n_values, 1) + 1 / n_known)
        return max(_LARGE, np.sqrt(np.log(2 * len(self.columns) / _FALSE_ALARMS) / (2 * size)))

    def _distance(self, values: Array, j: int) -> float:
        """Return Kolmogorov and Smirnov's distance from column `j`, in multiples of its limit."""
        values, knots = np.sort(values[~np.isnan(values)]), self.profile.knots[j]
        if len(values) == 0 or self.profile.gaps[j] == 1:
            return 0.0
        # A spreadsheet may have rounded the values.
        slack = 1e-6 * np.abs(knots)
        below = np.searchsorted(values, knots + slack, side="right") / len(values)
        distance = max(
            np.abs(below - self.profile.below[j]).max(), np.mean(values < (knots - slack)[0])
        )
        return float(distance / self._limit(j, len(values)))

    def _is_emptied(self, j: int) -> bool:
        return bool(self.gaps[j] - self.profile.gaps[j] > self._limit(j, len(self.values)))

    def _outside(self, j: int) -> float:
        """Return the share of the values that are beyond the known ones."""
        values, knots = self.values[:, j], self.profile.knots[j]
        margin = {"date": LATER_DAYS, "text": np.inf}.get(self.columns[j].kind, 0)
        return float(np.mean((values < knots[0] - margin) | (values > knots[-1] + margin)))

    def has_changed(self, j: int) -> bool:
        limit = self._limit(j, len(self.values))
        if self._is_emptied(j) or self.misfits[j] > limit:
            return True
        if self.columns[j].kind == "date":
            # New rows have later dates as a matter of course.
            return self._outside(j) > limit
        return self._distance(self.values[:, j], j) > 1

    def _moved_from(self, j: int, others: list[int]) -> int | None:
        """Return another column that the cells of column `j` would fit well, if there is one."""
        cells, distances = self.cells[self.columns[j].name], {}
        for k in (
            k for k in others if k != j and self.columns[k].kind in ("number", "category", "text")
        ):
            values = measure(cells, self.columns[k], self.profile.levels[k])
            if abs(np.isnan(values).mean() - self.profile.gaps[k]) < _LARGE:
                distances[k] = self._distance(values, k)
        return min(
            (k for k in distances if distances[k] < 0.5), key=distances.__getitem__, default=None
        )

    def _factor(self, j: int) -> float | None:
        """Return by how much the numbers of column `j` were multiplied, if that explains them."""
        values, known = np.abs(self.values[:, j]), np.abs(self.profile.knots[j])
        if self.columns[j].kind != "number" or not (values > 0).any() or not (known > 0).any():
            return None
        factor = float(np.median(values[values > 0]) / np.median(known[known > 0]))
        fits = self._distance(self.values[:, j] / factor, j) < 1
        return factor if abs(np.log(factor)) > (0.4 if fits else 2.2) else None

    def explain(self, j: int, changed: list[int]) -> Drift:
        name = self.columns[j].name
        if self._is_emptied(j):
            detail = f"is empty in {self.gaps[j]:.0%} of the rows, not {self.profile.gaps[j]:.0%}"
            return Drift(
                name, "emptied", detail, self.gaps[j] > 0.95 or self.profile.gaps[j] < 0.05
            )
        is_broken = max(self._outside(j), self.misfits[j]) > _LARGE
        if j in changed and (source := self._moved_from(j, changed)) is not None:
            detail = f"holds what {listing([self.columns[source].name])} held"
            return Drift(name, "moved", detail, is_broken or self.columns[j].kind == "text")
        if factor := self._factor(j):
            times = float(f"{max(factor, 1 / factor):.2g}")
            size = f"{times:,g} times {'larger' if factor > 1 else 'smaller'}"
            detail = f"is about {size}, as if in other units"
            return Drift(name, "units", detail, is_broken or abs(np.log(factor)) > 2.2)
        if self._distance(self.values[:, j], j) <= 1:
            return Drift(name, "drifted", "no longer goes with the other columns", is_broken)
        return Drift(name, "drifted", "has drifted to other values", is_broken)
