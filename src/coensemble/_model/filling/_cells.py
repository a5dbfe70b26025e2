"""From a predictor's outputs to the cells that are written."""

from abc import ABC, abstractmethod
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from coensemble._model.filling._options import Filling
from coensemble._model.predictor import NumberPredictor, PositivePredictor, Predictor, TagPredictor
from coensemble._tables.columns import Conventions
from coensemble._tables.labels import (
    as_sets,
    join_tags,
    read_amounts,
    read_classes,
    read_tag_cells,
    split_cells,
)
from coensemble._utils.spelling import fold
from coensemble._utils.typing import Array

#: A filled row with a lower confidence than this is counted as "unsure".
UNSURE = 0.6
_SOURCES = np.array(["given", "predicted", "abstained"], dtype=object)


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


class _ConfidenceFiller(Filler):
    """A label and its confidence; a row that is not sure enough may be left empty."""

    def __init__(
        self, predictor: Any, target: str, filling: Filling, example: Any, *, with_source: bool
    ):
        self._predictor, self._filling = predictor, filling
        self._with_source = with_source or filling.abstains
        self._threshold = filling.min_confidence or 0.0
        if filling.max_error is not None:
            self._threshold = max(self._threshold, predictor.threshold(filling.max_error))
        self._classes = predictor.classes.astype(object)
        source = {f"{target}_source": "given"} if self._with_source else {}
        self.columns = {target: example, **source, f"{target}_confidence": 1.0}

    def _first_cells(
        self, outputs: Array, confidence: Array, is_given: Array, counts: Counter[Any]
    ) -> tuple[list[Array], Array]:
        """Return the label, its source and its confidence, and which rows are filled."""
        confidence = np.where(is_given, 1.0, confidence)
        is_filled = ~is_given & (confidence >= self._threshold)
        counts.update(filled=int(is_filled.sum()), abstained=int((~is_given & ~is_filled).sum()))
        counts.update(unsure=int((is_filled & (confidence < UNSURE)).sum()))
        columns = [unless(~is_filled, self.guesses(outputs))]
        if self._with_source:
            columns.append(_SOURCES[np.where(is_given, 0, 2 - is_filled)])
        # Only a given label is certain.
        return [*columns, np.minimum(confidence.round(4), np.where(is_given, 1, 0.9999))], is_filled

    def describe(self, counts: Counter[Any]) -> str:
        line, left = super().describe(counts), counts["abstained"]
        if np.isinf(self._threshold):
            return f"{line} and left {left:,} empty"
        if self._filling.abstains:
            line += f" and left {left:,} empty (confidence below {self._threshold:.3g})"
        return line


class ClassFiller(_ConfidenceFiller):
    """A class and its confidence. It also counts the filled rows by their class's position."""

    def __init__(self, predictor: Predictor, target: str, filling: Filling, *, with_source: bool):
        example = predictor.classes.astype(object)[0]
        super().__init__(predictor, target, filling, example, with_source=with_source)
        if filling.sets is not None:
            self.columns[f"{target}_set"] = ""
        #: The classes whose probabilities are written. Those of a positive one rank the rows.
        self._shown = [predictor.positive] if isinstance(predictor, PositivePredictor) else []
        if filling.probabilities:
            self._shown = list(range(len(self._classes)))
        self.columns |= {f"{target}_p_{label}": 1.0 for label in self._classes[self._shown]}
        if filling.explain:
            self.columns[f"{target}_runner_up"] = example

    def read(self, cells: pd.Series, no_label: list[str], conventions: Conventions) -> Array:
        split = split_cells(cells.astype(object), no_label)
        return read_classes(split, split.gaps(self._classes))

    def cells(self, outputs: Array, given: Array, counts: Counter[Any]) -> list[Array]:
        is_given, codes = pd.notna(given), self._predictor.decide(outputs)
        confidence = outputs[np.arange(len(codes)), codes]
        columns, is_filled = self._first_cells(outputs, confidence, is_given, counts)
        counts.update(dict(enumerate(np.bincount(codes[is_filled]).tolist())))
        if self._filling.sets is not None:
            members = self._predictor.error_rates.sets(outputs, self._filling.sets)
            sets = [" | ".join(map(str, self._classes[row])) for row in members]
            columns.append(np.where(is_given, given.astype(str), sets))
        if self._shown:
            digits = 4 if self._filling.probabilities else 6
            columns += list(self._with_given(outputs.round(digits), given).T[self._shown])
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


class TagFiller(_ConfidenceFiller):
    """A set of tags, and the chance that it is exactly right. It counts the filled rows by tag."""

    def __init__(
        self, predictor: TagPredictor, target: str, filling: Filling, *, with_source: bool
    ):
        super().__init__(predictor, target, filling, "", with_source=with_source)
        if filling.probabilities:
            self.columns |= {f"{target}_p_{tag}": 1.0 for tag in self._classes}

    def read(self, cells: pd.Series, no_label: list[str], conventions: Conventions) -> Array:
        return read_tag_cells(cells, self._predictor.separator, no_label)[0]

    def cells(self, outputs: Array, given: Array, counts: Counter[Any]) -> list[Array]:
        is_given = pd.notna(given)
        columns, is_filled = self._first_cells(outputs, outputs[:, -1], is_given, counts)
        counts.update(dict(enumerate(self._predictor.decide(outputs)[is_filled].sum(0).tolist())))
        if self._filling.probabilities:
            proba, keys = outputs[:, :-1].round(4), [fold(str(tag)) for tag in self._classes]
            for row in np.flatnonzero(is_given & (outputs[:, -1] < 1)):
                proba[row] = np.isin(keys, [fold(str(tag)) for tag in given[row]])
            columns += list(proba.T)
        return columns

    def guesses(self, outputs: Array) -> Array:
        sets = as_sets(self._predictor.decide(outputs), self._classes)
        return np.array([join_tags(each, self._predictor.separator) for each in sets], object)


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


FILLERS: dict[str, Any] = {
    "classification": ClassFiller,
    "regression": NumberFiller,
    "tags": TagFiller,
}
