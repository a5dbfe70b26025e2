"""From a predictor's outputs to the cells that are written."""

from abc import ABC, abstractmethod
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from coensemble._model.predictor import NumberPredictor, Predictor
from coensemble._tables.columns import Conventions
from coensemble._tables.labels import read_amounts, read_classes, split_cells
from coensemble._utils.errors import InputError
from coensemble._utils.spelling import fold
from coensemble._utils.typing import Array

#: A filled row with a lower confidence than this is counted as "unsure".
UNSURE = 0.6
_SOURCES = np.array(["given", "predicted", "abstained"], dtype=object)


@dataclass(frozen=True)
class Filling:
    """What the user wants in the new cells."""

    min_confidence: float | None = None
    max_error: float | None = None
    probabilities: bool = False
    sets: float | None = None
    interval: float | None = None
    explain: bool = False

    def __post_init__(self) -> None:
        shares = {"--max-error": self.max_error, "--sets": self.sets, "--interval": self.interval}
        for option, share in shares.items():
            if share is not None and not 0 < share < 1:
                raise InputError(f"{option} must be a share between 0 and 1; got {share:g}.")

    @property
    def abstains(self) -> bool:
        return self.min_confidence is not None or self.max_error is not None

    def check_for(self, *, numbers: bool) -> None:
        if numbers and (self.abstains or self.probabilities or self.sets is not None):
            raise InputError(
                "The target is read as numbers, and --min-confidence, --max-error, --sets and "
                "--probabilities are for classes. Use --interval instead."
            )
        if not numbers and self.interval is not None:
            raise InputError("The target is read as classes, and --interval is for numbers.")


def unless(is_left: Array, values: Array) -> Array:
    """Return `values` with None, which leaves a cell as it is, in the rows that are marked."""
    return np.where(is_left, None, values)  # type: ignore[call-overload]


class Filler(ABC):
    """Makes the new cells of rows. `columns` has an example of each new column's values."""

    columns: dict[str, Any]

    @abstractmethod
    def read(self, cells: pd.Series, no_label: list[str], conventions: Conventions) -> Array:
        """Return the labels that a table has already, with gaps."""

    @abstractmethod
    def cells(self, outputs: Array, given: Array, counts: Counter[Any]) -> list[Array]:
        """Return a column for each of `columns`, and add what became of the rows to `counts`."""

    @abstractmethod
    def guesses(self, outputs: Array) -> Array:
        """Return the label of each row as it would be written, however unsure it is."""

    def describe(self, counts: Counter[Any]) -> str:
        return f"Filled {counts['filled']:,} row{'s' * (counts['filled'] != 1)}"


class ClassFiller(Filler):
    """A class and its confidence. It also counts the filled rows by their class's position."""

    def __init__(self, predictor: Predictor, target: str, filling: Filling, *, with_source: bool):
        self._predictor, self._filling = predictor, filling
        self._with_source = with_source or filling.abstains
        self._threshold = filling.min_confidence or 0.0
        if filling.max_error is not None:
            self._threshold = max(self._threshold, predictor.threshold(filling.max_error))
        self._classes = predictor.classes.astype(object)
        self.columns = {target: self._classes[0]}
        if self._with_source:
            self.columns[f"{target}_source"] = "given"
        self.columns[f"{target}_confidence"] = 1.0
        if filling.sets is not None:
            self.columns[f"{target}_set"] = ""
        if filling.probabilities:
            self.columns |= {f"{target}_p_{label}": 1.0 for label in self._classes}
        if filling.explain:
            self.columns[f"{target}_runner_up"] = self._classes[0]

    def read(self, cells: pd.Series, no_label: list[str], conventions: Conventions) -> Array:
        split = split_cells(cells.astype(object), no_label)
        return read_classes(split, split.gaps(self._classes))

    def cells(self, outputs: Array, given: Array, counts: Counter[Any]) -> list[Array]:
        is_given, codes = pd.notna(given), self._predictor.decide(outputs)
        confidence = np.where(is_given, 1.0, outputs[np.arange(len(codes)), codes])
        is_filled = ~is_given & (confidence >= self._threshold)
        counts.update(filled=int(is_filled.sum()), abstained=int((~is_given & ~is_filled).sum()))
        counts.update(unsure=int((is_filled & (confidence < UNSURE)).sum()))
        counts.update(dict(enumerate(np.bincount(codes[is_filled]).tolist())))
        columns = [np.where(is_filled, self._classes[codes], None)]  # type: ignore[call-overload]
        if self._with_source:
            columns.append(_SOURCES[np.where(is_given, 0, 2 - is_filled)])
        # Only a given label is certain.
        columns.append(np.minimum(confidence.round(4), np.where(is_given, 1, 0.9999)))
        if self._filling.sets is not None:
            members = self._predictor.error_rates.sets(outputs, self._filling.sets)
            sets = [" | ".join(map(str, self._classes[row])) for row in members]
            columns.append(np.where(is_given, given.astype(str), sets))
        if self._filling.probabilities:
            columns += list(self._with_given(outputs.round(4), given).T)
        if self._filling.explain:
            runner_up = self._predictor.guesses(outputs)["runner_up"]
            columns.append(unless(is_given, runner_up))
        return columns

    def guesses(self, outputs: Array) -> Array:
        return self._classes[self._predictor.decide(outputs)]

    def _with_given(self, proba: Array, given: Array) -> Array:
        unsure = pd.notna(given) & (proba.max(axis=1) < 1)
        keys = np.array([fold(str(label)) for label in self._classes])
        proba[unsure] = np.array([fold(str(v)) for v in given[unsure]], str)[:, None] == keys
        return proba

    def describe(self, counts: Counter[Any]) -> str:
        line, left = super().describe(counts), counts["abstained"]
        if np.isinf(self._threshold):
            return f"{line} and left {left:,} empty"
        if self._filling.abstains:
            line += f" and left {left:,} empty (confidence below {self._threshold:.3g})"
        return line


class NumberFiller(Filler):
    """A number and the ends of its prediction interval."""

    def __init__(
        self, predictor: NumberPredictor, target: str, filling: Filling, *, with_source: bool
    ):
        self._predictor, self._with_source = predictor, with_source
        self._coverage = filling.interval or 0.9
        # Digits beyond the third of the typical error would be noise.
        typical = predictor.unit * max(predictor.spread(np.zeros((1, 1))).item(), 1e-6)
        self._decimals = 2 - int(np.floor(np.log10(typical)))
        source = {f"{target}_source": "given"} if with_source else {}
        self.columns = {target: 1.0, **source, f"{target}_low": 1.0, f"{target}_high": 1.0}

    def read(self, cells: pd.Series, no_label: list[str], conventions: Conventions) -> Array:
        return read_amounts(cells, no_label, conventions)

    def cells(self, outputs: Array, given: Array, counts: Counter[Any]) -> list[Array]:
        is_given = pd.notna(given)
        counts.update(filled=int((~is_given).sum()))
        ends = self._predictor.intervals(outputs, self._coverage).round(self._decimals)
        ends[is_given] = given[is_given, None]
        if len(self._predictor.scores) == 0:
            ends = np.where(is_given[:, None], ends, None)  # type: ignore[call-overload]
        values = unless(is_given, self.guesses(outputs))
        return [values, *[_SOURCES[1 - is_given]] * self._with_source, *ends.T]

    def describe(self, counts: Counter[Any]) -> str:
        intervals = f"with {self._coverage:.0%}" if len(self._predictor.scores) else "without"
        return f"{super().describe(counts)}, {intervals} prediction intervals"

    def guesses(self, outputs: Array) -> Array:
        return outputs[:, 0].round(self._decimals)
