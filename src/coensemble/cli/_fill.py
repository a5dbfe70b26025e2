"""From probabilities to the cells that are written."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from coensemble._spelling import find_name
from coensemble._typing import Array
from coensemble.cli._options import Filling
from coensemble.predictor import Predictor

_BLOCK_ROWS = 20_000


def refuse_own_output(target: str, names: list[str]) -> None:
    for name in (f"{target}_source", f"{target}_confidence", f"{target}_set"):
        if find_name(name, names) is not None:
            raise ValueError(
                f"The table already has a column {name!r}. If it is an earlier output, its guesses "
                "would pass for given labels, so use the original; otherwise rename the column."
            )


class Filler:
    """Makes the new cells of each row, and counts what became of the rows."""

    def __init__(self, predictor: Predictor, target: str, filling: Filling, *, with_source: bool):
        self._predictor, self._filling = predictor, filling
        self._with_source = with_source or filling.abstains
        self.threshold = filling.min_confidence or 0.0
        if filling.max_error is not None:
            self.threshold = max(self.threshold, predictor.assurance.threshold(filling.max_error))
        self.n_filled = self.n_abstained = 0
        self._classes = predictor.classes.astype(object)
        self.columns: dict[str, Any] = {target: self._classes[0]}
        if self._with_source:
            self.columns[f"{target}_source"] = "given"
        self.columns[f"{target}_confidence"] = 1.0
        if filling.sets is not None:
            self.columns[f"{target}_set"] = ""
        if filling.probabilities:
            self.columns |= {f"{target}_p_{label}": 1.0 for label in self._classes}

    def rows(self, proba: Array, given: Array) -> Iterator[tuple[Any, ...]]:
        """A tuple per row. `given` holds the labels that were there already, and None."""
        for start in range(0, len(proba), _BLOCK_ROWS):
            block = slice(start, start + _BLOCK_ROWS)
            columns = self._cells(proba[block], given[block])
            yield from zip(*(column.tolist() for column in columns), strict=True)

    def _cells(self, proba: Array, given: Array) -> list[Array]:
        is_given, codes = pd.notna(given), self._predictor.decide(proba)
        confidence = np.where(is_given, 1.0, proba[np.arange(len(codes)), codes])
        is_filled = ~is_given & (confidence >= self.threshold)
        self.n_filled += is_filled.sum()
        self.n_abstained += (~is_given & ~is_filled).sum()
        columns = [np.where(is_filled, self._classes[codes], None)]  # type: ignore[call-overload]
        if self._with_source:
            columns.append(np.select([is_given, is_filled], ["given", "predicted"], "abstained"))
        # Only a given label is certain.
        columns.append(np.minimum(confidence.round(4), np.where(is_given, 1, 0.9999)))
        if self._filling.sets is not None:
            members = self._predictor.assurance.sets(proba, self._filling.sets)
            sets = [" | ".join(map(str, self._classes[row])) for row in members]
            columns.append(np.where(is_given, given.astype(str), sets))
        if self._filling.probabilities:
            columns += list(proba.round(4).T)
        return columns

    def describe(self) -> str:
        line = f"Filled {self.n_filled:,} row{'s' * int(self.n_filled != 1)}"
        if np.isinf(self.threshold):
            return (
                f"{line}: none is sure enough for --max-error, so {self.n_abstained:,} stay empty"
            )
        if self._filling.abstains:
            line += f" and left {self.n_abstained:,} empty (confidence below {self.threshold:.3g})"
        return line
