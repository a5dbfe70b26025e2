"""The answers file: rows of a table, each with a cell for its label.

`suggest` writes one to be filled in, and `review` keeps its answers in one. It is stored data,
which docs/answers.md describes: a change needs a new `FORMAT`, and the old one must still be read.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from coensemble._evidence import FOUND, ORIGINS
from coensemble._tables.files import open_table
from coensemble._tables.labels import split_cells
from coensemble._utils.errors import InputError
from coensemble._utils.spelling import find_name, listing, require_name
from coensemble.labeling._matching import plainly, row_keys

FORMAT = 1
#: In place of an origin, this marks a line that only names a class.
_CLASS = "class"


@dataclass(frozen=True)
class Names:
    """The columns that an answers file has beside the table's own."""

    target: str
    row: str

    @classmethod
    def beside(cls, target: str, columns: Sequence[str]) -> "Names":
        row = "row"
        while find_name(row, [target, *columns]):
            row = f"table_{row}"
        return cls(target, row)

    def of(self, what: str) -> str:
        """Return the name of the "origin", the "key", the "format" or the "guess"."""
        return f"{self.target}_{what}"


def answers_frame(
    rows: pd.DataFrame,
    names: Names,
    labels: Sequence[Any],
    origins: Sequence[str],
    guesses: dict[str, Any] | None = None,
    keys: list[str] | None = None,
) -> pd.DataFrame:
    """Return the lines for some `rows` of a table, whose index has their row numbers.

    Their `keys` may be given, to save computing them.
    """
    before = {names.row: rows.index.astype(object), names.target: pd.Series(labels, dtype=object)}
    before |= {names.of(what): values for what, values in (guesses or {}).items()}
    after = {"origin": list(origins), "key": keys or row_keys(rows), "format": [FORMAT] * len(rows)}
    cells = rows.drop(columns=[*before, *map(names.of, after)], errors="ignore")
    parts = [
        pd.DataFrame(before),
        cells.reset_index(drop=True),
        pd.DataFrame(after).rename(columns=names.of),
    ]
    return pd.concat(parts, axis=1)


def side_by_side(frames: list[pd.DataFrame], table_columns: Sequence[str]) -> pd.DataFrame:
    """Return the lines of several targets as one, with all that is to be filled in at the left."""
    together = pd.concat(frames, axis=1)
    together = together.loc[:, ~together.columns.duplicated()]
    ranks = [
        2
        if name.endswith(("_origin", "_key", "_format")) and name not in table_columns
        else int(name in table_columns)
        for name in together
    ]
    return together.iloc[:, np.argsort(ranks, kind="stable")]


def class_lines(names: Names, classes: Sequence[Any]) -> pd.DataFrame:
    """Return lines that name classes without giving them to a row."""
    labels = pd.Series(classes, dtype=object)
    return pd.DataFrame(
        {names.target: labels, names.of("origin"): _CLASS, names.of("format"): FORMAT}
    )


@dataclass(frozen=True, eq=False)
class AnswersFile:
    """The answered lines of the file `name`, by number, and the `classes` that it names.

    `lines` has the `label`, `origin`, `row` and `key` of each, and `cells` its copy of the row.
    """

    name: str
    lines: pd.DataFrame
    cells: pd.DataFrame
    classes: list[Any]


def read_answers(
    path: Path, names: Names, no_label: list[str], others: Sequence[str] = ()
) -> AnswersFile:
    """Read a file of answers in any format that a table can have. Unanswered lines are left out.

    It may be about one of the `others`, the remaining targets, and then has no answers.
    """
    with open_table(path, [names.target, names.row, names.of("key")]) as file:
        file.check_size()
        frame = pd.concat([pd.DataFrame(columns=file.names), *file.chunks()]).astype(object)
    columns = list(frame.columns)
    keyed = [
        name
        for name in columns
        if all(find_name(f"{name}_{end}", columns) for end in ("key", "origin"))
    ]
    is_about = (find_name(name, keyed or columns) for name in (names.target, *others))
    if not next(is_about) and any(is_about):
        frame = pd.DataFrame(columns=[names.target], dtype=object)
    # The answers for another target are no cells of the table.
    frame = frame.drop(
        columns=[k for k in keyed if not find_name(names.target, [k])], errors="ignore"
    )
    try:
        labels = frame.pop(require_name(names.target, list(frame.columns)))
    except InputError as error:
        raise InputError(f"{path} has no answers for {names.target!r}. {error}") from error

    def pop(name: str) -> pd.Series:
        found = find_name(name, list(frame.columns))
        return frame.pop(found).map(plainly) if found else pd.Series("", frame.index, dtype=object)

    lines = pd.DataFrame({what: pop(names.of(what)) for what in ("origin", "key", "format")})
    lines = lines.assign(label=labels, row=pop(names.row), origin=lines.origin.replace("", FOUND))
    if newer := set(lines["format"]) - {"", str(FORMAT)}:
        raise InputError(
            f"{path} has format {listing(newer)}; this version reads {FORMAT}. Upgrade coensemble."
        )
    split = split_cells(labels, no_label)
    lines, frame = lines[~split.is_blank[split.index]], frame[~split.is_blank[split.index]]
    for number, origin in lines.origin[~lines.origin.isin([*ORIGINS, _CLASS])].items():
        raise InputError(
            f"Row {number} of {path} has {origin!r} as its {names.of('origin')}; it must be "
            f"{listing(ORIGINS)} or empty."
        )
    is_class = lines.origin == _CLASS
    return AnswersFile(
        str(path), lines[~is_class], frame[~is_class], lines.label[is_class].tolist()
    )
