"""Putting the answers of several files together, and into a table's column of labels."""

from collections.abc import Callable, Iterable
from typing import Any

import pandas as pd

from coensemble._evidence import CHOSEN, FOUND, RANDOM
from coensemble._tables.labels import split_tags
from coensemble._utils.errors import InputError
from coensemble._utils.spelling import listing
from coensemble.labeling._answers import Answer, is_cant_tell
from coensemble.labeling._file import AnswersFile
from coensemble.labeling._matching import find_rows, loosely, plainly


def is_same(first: Any, second: Any, separator: str | None) -> bool:
    """Whether two labels differ at most in their spelling, or in the order of their tags."""
    parts = (split_tags(each, separator) if separator else [each] for each in (first, second))
    return len({frozenset(map(loosely, each)) for each in parts}) == 1


def collect_answers(
    files: list[AnswersFile],
    chunks: Callable[[], Iterable[pd.DataFrame]],
    separator: str | None = None,
) -> dict[int, Answer]:
    """Return the answers by the number of their row in the table that `chunks` reads."""
    answers: dict[int, Answer] = {}
    places: dict[int, str] = {}
    conflicts = []
    for file in (each for each in files if len(each.lines)):
        for row, line in zip(find_rows(file, chunks), file.lines.itertuples(), strict=True):
            label = None if is_cant_tell(line.label) else line.label
            earlier = answers.get(row, Answer(None, FOUND))
            if None not in (label, earlier.label) and not is_same(label, earlier.label, separator):
                conflicts.append(
                    f"row {row} is {earlier.label!r} in {places[row]} but {label!r} in {file.name}"
                )
            origin = min(earlier.origin, line.origin, key=[RANDOM, CHOSEN, FOUND].index)
            answers[row] = Answer(earlier.label if label is None else label, origin)
            places[row] = places.get(row, file.name) if label is None else file.name
    if conflicts:
        more = f"; {len(conflicts) - 5:,} more rows differ" if conflicts[5:] else ""
        raise InputError(
            f"The answers conflict: {'; '.join(conflicts[:5])}{more}. Keep one of each."
        )
    return answers


def like_labels(values: Iterable[Any], labels: Iterable[Any]) -> list[Any]:
    """Return `values` spelled and typed as the table's `labels` are, whatever file they came by."""
    known = [label for label in dict.fromkeys(labels) if plainly(label)]
    spellings = (
        {loosely(v): v for v in known} | {plainly(v): v for v in known} | {str(v): v for v in known}
    )
    is_typed = bool(known) and not any(isinstance(label, str) for label in known)

    def convert(value: Any) -> Any:
        for key in (str(value), plainly(value), loosely(value)):
            if key in spellings:
                return spellings[key]
        if (
            is_typed
            and isinstance(value, str)
            and pd.notna(number := pd.to_numeric(value, errors="coerce"))
        ):
            return number.item() if hasattr(number, "item") else number
        return value.strip() if isinstance(value, str) else value

    return [None if value is None else convert(value) for value in values]


def describe_corrections(rows: list[int]) -> list[str]:
    if not rows:
        return []
    return [
        f"An answer replaced the table's own label in row{'s' * (len(rows) > 1)} {listing(rows)}."
    ]
