"""The labels of a table so far, each with its origin."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Integral
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from coensemble._evidence import CHOSEN, FOUND
from coensemble._tables.columns import Conventions
from coensemble._tables.labels import read_labels, read_values, why_numeric, with_classes
from coensemble._utils.errors import InputError
from coensemble._utils.limits import MAX_CLASSES, check_limit
from coensemble._utils.spelling import fold
from coensemble._utils.typing import Array

CANT_TELL = "can't tell"
_CANT_TELL_SPELLINGS = {CANT_TELL, "can\u2019t tell", "cant tell", "cannot tell"}


class Answer(NamedTuple):
    """A row's label, which is None for "can't tell", and how the row came to be labeled."""

    label: Any
    origin: str


def is_cant_tell(label: Any) -> bool:
    return isinstance(label, str) and " ".join(label.lower().split()) in _CANT_TELL_SPELLINGS


def check_positions(rows: Any, n_rows: int) -> Array:
    """Return `rows` as an array of positions in a table of `n_rows`."""
    positions = list(rows) if isinstance(rows, Iterable) else [rows]
    for row in positions:
        if isinstance(row, bool) or not isinstance(row, Integral) or not 0 <= int(row) < n_rows:
            raise InputError(f"rows must be positions in X, from 0 to {n_rows - 1:,}; got {row!r}.")
    return np.array(positions, dtype=int)


@dataclass(frozen=True)
class Answers:
    """Answers by the position of their row, oldest first. Changes give a new object.

    `declared` are the classes that were named, with or without a label. `task` is None as long as
    the labels decide it.
    """

    task: str | None
    declared: tuple[Any, ...] = ()
    by_row: Mapping[int, Answer] = field(default_factory=dict)

    @cached_property
    def labeled(self) -> dict[int, Answer]:
        return {row: each for row, each in self.by_row.items() if each.label is not None}

    @cached_property
    def is_numbers(self) -> bool:
        if self.task is not None:
            return self.task == "regression"
        labels = pd.Series([each.label for each in self.labeled.values()]).infer_objects()
        if labels.dtype.kind == "f" and (labels % 1).any():
            return True
        try:
            return labels.dtype.kind in "iuf" and bool(why_numeric(labels, (), Conventions()))
        except InputError:
            return False

    @cached_property
    def classes(self) -> Array:
        """The sorted classes, named or seen."""
        seen = dict.fromkeys(each.label for each in self.labeled.values())
        return with_classes(np.array([*seen], dtype=object), self.declared)

    def starting_from(self, y: Any, origins: Array, n_rows: int) -> Self:
        """Return the labels of a column with gaps, which is read as `fit` would read it."""
        cells = pd.Series(y, dtype=object).dropna()
        is_numbers = replace(
            self, by_row={i: Answer(v, FOUND) for i, v in enumerate(cells)}
        ).is_numbers
        if len(y) != n_rows:
            raise InputError(f"X has {n_rows} rows but y has {len(y)}.")
        if len(cells) == 0:
            return self
        found = read_values(y) if is_numbers else read_labels(y)
        labels = found.codes if is_numbers else found.classes[found.codes]
        return self.told(found.rows, labels.tolist(), dict(enumerate(origins)))

    def told(self, rows: Array, labels: list[Any], origins: Mapping[int, str]) -> Self:
        """Return these answers with more. A row that has one already keeps its origin."""
        if len(labels) != len(rows):
            raise InputError(f"There are {len(rows):,} rows but {len(labels):,} labels.")
        new: dict[int, Answer] = {}
        for row, label in zip(rows.tolist(), self._tidy(labels), strict=True):
            if row in new and new[row].label != label:
                raise InputError(f"Row {row} is given both {new[row].label!r} and {label!r}.")
            origin = self.by_row[row].origin if row in self.by_row else origins.get(row, CHOSEN)
            new[row] = Answer(label, origin)
        return replace(self, by_row={**self.by_row, **new})._checked()

    def _checked(self) -> Self:
        if not self.is_numbers:
            check_limit(len(self.classes), MAX_CLASSES, "classes")
        return self

    def with_classes(self, classes: Iterable[Any]) -> Self:
        """Return these answers with more classes, which need no label."""
        if self.is_numbers:
            raise InputError("A numeric target has no classes.")
        names = self._tidy(list(classes))
        if None in names:
            raise InputError(f"A class needs a name, which cannot be {CANT_TELL!r}.")
        declared = tuple(dict.fromkeys([*self.declared, *names]))
        return replace(self, task="classification", declared=declared)._checked()

    def renamed(self, old: Any, new: Any) -> Self:
        """Return these answers with the class `old` called `new`, which may exist already."""
        rows = [row for row, each in self.by_row.items() if each.label == old]
        rest = replace(
            self.without(np.array(rows)), declared=tuple(k for k in self.declared if k != old)
        )
        rest = rest.with_classes([new])
        [new] = rest._tidy([new])
        by_row = {k: v._replace(label=new) if v.label == old else v for k, v in self.by_row.items()}
        return replace(rest, by_row=by_row)

    def _tidy(self, labels: list[Any]) -> list[Any]:
        """Return the labels as numbers, or as their classes are spelled; None for "can't tell"."""
        for label in (each for each in labels if not pd.api.types.is_scalar(each)):
            raise InputError(f"A label must be a text or a number; got {label!r}.")
        labels = [label.item() if isinstance(label, np.generic) else label for label in labels]
        labels = [
            None if pd.isna(v) or is_cant_tell(v) or not str(v).strip() else v for v in labels
        ]
        if all(label is None for label in labels):
            return labels
        if self.task == "regression":
            found = read_values(labels)
            numbers = dict(zip(found.rows.tolist(), found.codes.tolist(), strict=True))
            return [numbers.get(i) for i in range(len(labels))]
        known = [*self.declared, *(each.label for each in self.labeled.values()), *labels]
        exact = set(known[: -len(labels)])
        spellings = {fold(str(v)): v for v in reversed(list(dict.fromkeys(known))) if v is not None}
        return [v if v is None or v in exact else spellings[fold(str(v))] for v in labels]

    def in_order_of(self, later: Mapping[int, Answer]) -> Self:
        """Return these answers with the rows of `later` last, adding those that it cannot tell."""
        first = {row: each for row, each in self.by_row.items() if row not in later}
        last = {row: self.by_row.get(row, each._replace(label=None)) for row, each in later.items()}
        return replace(self, by_row=first | last)

    def without(self, rows: Array) -> Self:
        gone = set(rows.tolist())
        return replace(self, by_row={k: v for k, v in self.by_row.items() if k not in gone})
