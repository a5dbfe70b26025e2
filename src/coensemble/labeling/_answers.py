"""The labels of a table so far, each with its origin."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Integral
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from coensemble._evidence import CHOSEN
from coensemble._tables.labels import (
    as_sets,
    find_positive,
    guess_task,
    join_tags,
    opposite_of,
    read_labels,
    read_tag_cells,
    read_tags,
    read_values,
    require_positive,
    with_classes,
)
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
    #: What stands between tags in a text. A label of tags is a frozenset.
    separator: str = ";"
    #: The class that matters, which is among the `declared` ones.
    positive: Any = None

    @cached_property
    def labeled(self) -> dict[int, Answer]:
        return {row: each for row, each in self.by_row.items() if each.label is not None}

    @cached_property
    def is_numbers(self) -> bool:
        task = self.task or guess_task(each.label for each in self.labeled.values())
        return task == "regression"

    @property
    def is_tags(self) -> bool:
        return self.task == "tags"

    def classes_of(self, label: Any) -> Collection[Any]:
        return label if self.is_tags else [label]

    @cached_property
    def counts(self) -> Counter[Any]:
        """The number of rows of each class or tag."""
        return Counter(k for each in self.labeled.values() for k in self.classes_of(each.label))

    @cached_property
    def classes(self) -> Array:
        """The sorted classes or tags, named or seen."""
        classes = with_classes(np.array([*self.counts], dtype=object), self.declared)
        if self.positive is not None and len(classes) == 1:
            return with_classes(classes, [opposite_of(self.positive)])
        return classes

    def spell(self, label: Any) -> Any:
        """Return a label as a file holds it."""
        return join_tags(label, self.separator) if isinstance(label, frozenset) else label

    def starting_from(self, y: Any, origins: Array, n_rows: int) -> Self:
        """Return the labels of a column with gaps, which is read as `fit` would read it."""
        if len(origins) != n_rows:
            raise InputError(f"X has {n_rows} rows but y has {len(origins)}.")
        if self.is_tags:
            found = read_tags(y, self.separator, exact=bool(self.declared))
            if np.isnan(found.codes).any():
                raise InputError("The loop takes whole rows of tags, but some rows of y have gaps.")
            labels = as_sets(found.codes == 1, found.classes)
        elif pd.Series(y, dtype=object).isna().all():
            return self
        elif (self.task or guess_task(y)) == "regression":
            found = read_values(y)
            labels = found.codes
        else:
            found = read_labels(y)
            labels = found.classes[found.codes]
        return self.told(found.rows, labels.tolist(), dict(enumerate(origins)))

    def with_positive(self, positive: Any) -> Self:
        """Return these answers as a search for one class, which other labels must not lack."""
        known = self.classes.tolist()
        if known and [find_positive(opposite_of(positive), known)] != known:
            require_positive(positive, known)
        named = self.with_classes([positive] * (find_positive(positive, known) is None))
        positive = require_positive(positive, named.classes.tolist())
        return replace(named.with_classes([positive]), positive=positive)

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
            check_limit(len(self.classes), MAX_CLASSES, "tags" if self.is_tags else "classes")
        return self

    def with_classes(self, classes: Iterable[Any]) -> Self:
        """Return these answers with more classes, which need no label."""
        if self.is_numbers:
            raise InputError("A numeric target has no classes.")
        names = self._tidy(list(classes))
        if None in names or frozenset() in names:
            raise InputError("A class needs a name, which cannot mean that there is no label.")
        declared = tuple(
            dict.fromkeys([*self.declared, *(k for n in names for k in self.classes_of(n))])
        )
        return replace(self, task=self.task or "classification", declared=declared)._checked()

    def renamed(self, old: Any, new: Any) -> Self:
        """Return these answers with the class `old` called `new`, which may exist already."""
        if self.positive is not None and old == self.positive:
            raise InputError(f"{old!r} is the positive class, and keeps its name.")
        rows = [row for row, each in self.labeled.items() if old in self.classes_of(each.label)]
        rest = replace(
            self.without(np.array(rows)), declared=tuple(k for k in self.declared if k != old)
        )
        rest = rest.with_classes([new])
        [new] = rest._tidy([new])
        by_row = dict(self.by_row)
        for row in rows:
            label = by_row[row].label - {old} | new if self.is_tags else new
            by_row[row] = by_row[row]._replace(label=label)
        return replace(rest, by_row=by_row)

    def _tidy(self, labels: list[Any]) -> list[Any]:
        """Return the labels as numbers, or as their classes are spelled; None for "can't tell"."""
        if self.is_tags:
            return self._tidy_tags(labels)
        for label in (each for each in labels if not pd.api.types.is_scalar(each)):
            raise InputError(
                f"A label must be a text or a number, unless task='tags'; got {label!r}."
            )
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
        spellings = self._spellings(each for each in labels if each is not None)
        return [spellings.get(each) for each in labels]

    def _tidy_tags(self, labels: list[Any]) -> list[Any]:
        cells = (None if is_cant_tell(each) else each for each in labels)
        sets = read_tag_cells(cells, self.separator)[0]
        spellings = self._spellings(tag for each in sets for tag in sorted(each or (), key=str))
        return [each and frozenset(map(spellings.get, each)) for each in sets]

    def _spellings(self, names: Iterable[Any]) -> dict[Any, Any]:
        """Return the class that each name means: a known one, or else its own first spelling."""
        known, names = dict.fromkeys([*self.declared, *self.counts]), dict.fromkeys(names)
        first = {fold(str(each)): each for each in reversed(known | names)}
        return {each: each if each in known else first[fold(str(each))] for each in names}

    def in_order_of(self, later: Mapping[int, Answer]) -> Self:
        """Return these answers with the rows of `later` last, adding those that it cannot tell."""
        first = {row: each for row, each in self.by_row.items() if row not in later}
        last = {row: self.by_row.get(row, each._replace(label=None)) for row, each in later.items()}
        return replace(self, by_row=first | last)

    def without(self, rows: Array) -> Self:
        gone = set(rows.tolist())
        return replace(self, by_row={k: v for k, v in self.by_row.items() if k not in gone})
