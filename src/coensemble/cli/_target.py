"""The labels of a table: its target column, the answers from files, and what kind they are."""

from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

import numpy as np
import pandas as pd

from coensemble._model.filling import (
    is_own_output,
)
from coensemble._tables.columns import Conventions, added_columns
from coensemble._tables.files import TableFile
from coensemble._tables.labels import read_amounts, read_classes, split_cells, why_numeric
from coensemble._utils.spelling import find_name, name_key, require_name
from coensemble._utils.typing import Array
from coensemble.cli._options import Labeling
from coensemble.labeling._answers import Answer
from coensemble.labeling._file import Names, read_answers
from coensemble.labeling._merging import collect_answers, describe_corrections, like_labels

_TASKS = {"number": "regression", "category": "classification"}


@dataclass(frozen=True, eq=False)
class GivenLabels:
    """The labels `y` with their gaps, and `notes` on how they were read."""

    y: Array
    is_numbers: bool
    notes: list[str]


def find_target(
    labeling: Labeling, file: TableFile, notes: list[str], *, needs_labels: bool
) -> str:
    """Return the target's column. The table may lack it, unless the name looks mistyped."""
    has_answers = labeling.answers or (labeling.own_answers and labeling.own_answers.exists())
    wanted, is_meant = labeling.target, has_answers or labeling.classes
    keys = [name_key(name) for name in file.names]
    is_mistyped = not is_meant and get_close_matches(name_key(wanted), keys, cutoff=0.75)
    if find_name(wanted, file.names) or is_mistyped or (needs_labels and not has_answers):
        return require_name(wanted, file.names)
    if not needs_labels:
        notes.append(f"The table has no column {wanted!r}, so it has no labels of its own.")
    return wanted


def features_of(rows: pd.DataFrame, target: str) -> pd.DataFrame:
    """Return `rows` without the target, and without what an earlier run added beside it."""
    names = list(rows.columns)
    own = find_name(target, names)
    added = added_columns(own, names) if own and is_own_output(own, names) else []
    return rows.drop(columns=[*[own] * bool(own), *added])


def read_all_answers(
    labeling: Labeling, file: TableFile, target: str
) -> tuple[dict[int, Answer], list[Any]]:
    """Return the answers by the number of their row in `file`, and the classes that are named."""
    names = Names.beside(target, file.names)
    answers, classes = dict[int, Answer](), list[Any](labeling.classes)
    own = labeling.own_answers
    for paths in (labeling.answers, [own] if own and own.exists() else []):
        files = [read_answers(path, names, labeling.no_label) for path in paths]
        answers |= collect_answers(
            files, lambda: (features_of(c, target) for c in file.filled_chunks())
        )
        named = [name for each in files for name in each.classes]
        classes = named if named and paths == [own] else [*classes, *named]
    return answers, classes


def with_answers(
    column: pd.Series, answers: dict[int, Answer], notes: list[str]
) -> dict[int, Answer]:
    """Put answers, by position, into `column`, and return them as the table would spell them."""
    if not answers:
        return {}
    labels = like_labels((each.label for each in answers.values()), column)
    spelled = {
        row: each._replace(label=v) for (row, each), v in zip(answers.items(), labels, strict=True)
    }
    rows = [row for row, each in spelled.items() if each.label is not None]
    split = split_cells(column)
    has_label = ~(split.is_blank | split.is_placeholder)[split.index]
    changed = [row for row in rows if has_label[row] and column.iloc[row] != spelled[row].label]
    notes += describe_corrections(column.index[changed].tolist())
    column.iloc[rows] = np.array([spelled[row].label for row in rows], dtype=object)
    return spelled


def read_given_labels(
    column: pd.Series, labeling: Labeling, conventions: Conventions, declared: str | None
) -> GivenLabels:
    """Decide the task, unless the user or the file's `declared` kind does, and read the labels."""
    task, no_label, notes = labeling.task or _TASKS.get(declared or ""), labeling.no_label, []
    if (
        task is None
        and column.notna().any()
        and (reason := why_numeric(column, no_label, conventions))
    ):
        task = "regression"
        notes.append(
            f"The target is read as numbers, because {reason}. For classes, add "
            "--task classification."
        )
    if task == "regression":
        return GivenLabels(read_amounts(column, no_label, conventions), True, notes)
    cells = split_cells(column.astype(object), no_label)
    gaps = cells.gaps()
    y = read_classes(cells, gaps)
    classes = pd.Series(y).dropna().astype(str).drop_duplicates()
    if task is None and len(classes) > 2 and classes.str.fullmatch(r"[-\d., ]+").all():
        notes.append("The target is read as classes. For amounts, add --task regression.")
    return GivenLabels(y, False, notes + cells.notes(gaps))
