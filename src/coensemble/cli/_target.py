"""The labels of a table: its target column, the answers from files, and what kind they are."""

from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import Any

import numpy as np
import pandas as pd

from coensemble._model.filling import (
    is_own_output,
)
from coensemble._tables.columns import Conventions, added_columns
from coensemble._tables.files import TableFile
from coensemble._tables.labels import (
    find_positive,
    is_collection,
    read_amounts,
    read_classes,
    read_tag_cells,
    require_positive,
    split_cells,
    why_numeric,
)
from coensemble._utils.errors import InputError
from coensemble._utils.spelling import find_name, name_key, require_name
from coensemble._utils.typing import Array
from coensemble.cli._options import Labeling, check_labeling
from coensemble.labeling._answers import Answer
from coensemble.labeling._file import Names, read_answers
from coensemble.labeling._merging import collect_answers, describe_corrections, is_same, like_labels

_TASKS = {"number": "regression", "category": "classification"}


@dataclass(frozen=True, eq=False)
class GivenLabels:
    """The labels `y` with their gaps, and `notes` on how they were read."""

    y: Array
    task: str
    notes: list[str]

    @property
    def is_numbers(self) -> bool:
        return self.task == "regression"


def find_target(
    labeling: Labeling, file: TableFile, notes: list[str], *, needs_labels: bool
) -> str:
    """Return the target's column. The table may lack it, unless the name looks mistyped."""
    has_answers = labeling.answers or (labeling.own_answers and labeling.own_answers.exists())
    wanted, is_meant = (
        labeling.target,
        has_answers or labeling.classes or (labeling.positive and not needs_labels),
    )
    keys = [name_key(name) for name in file.names]
    is_mistyped = not is_meant and get_close_matches(name_key(wanted), keys, cutoff=0.75)
    if find_name(wanted, file.names) or is_mistyped or (needs_labels and not has_answers):
        return require_name(wanted, file.names)
    if not needs_labels:
        notes.append(f"The table has no column {wanted!r}, so it has no labels of its own.")
    return wanted


def features_of(rows: pd.DataFrame, targets: list[str]) -> pd.DataFrame:
    """Return `rows` without the targets, and without what an earlier run added beside them."""
    names = list(rows.columns)
    own = list(filter(None, (find_name(target, names) for target in targets)))
    added = [k for name in own if is_own_output(name, names) for k in added_columns(name, names)]
    return rows.drop(columns=[*own, *added])


def read_all_answers(
    labeling: Labeling, file: TableFile, targets: list[str]
) -> tuple[dict[int, Answer], list[Any]]:
    """Return the answers by the number of their row in `file`, and the classes that are named."""
    names, others = Names.beside(labeling.target, file.names), set(targets) - {labeling.target}
    answers, classes = dict[int, Answer](), list[Any](labeling.classes)
    own = labeling.own_answers
    for paths in (labeling.answers, [own] if own and own.exists() else []):
        files = [read_answers(path, names, labeling.no_label, list(others)) for path in paths]
        answers |= collect_answers(
            files, lambda: (features_of(c, targets) for c in file.filled_chunks()), labeling.tags
        )
        named = [name for each in files for name in each.classes]
        classes = named if named and paths == [own] else [*classes, *named]
    return answers, classes


def _distinct_labels(column: pd.Series, no_label: list[str]) -> list[Any]:
    cells = split_cells(column, no_label)
    return cells.values[~cells.gaps()[:-1]].tolist()


def settle_shared(labelings: list[Labeling], columns: list[pd.Series]) -> list[Labeling]:
    """Keep `--tags` and `--positive`, if they name no target, for those whose labels they suit."""

    def suits(option: str, value: str, labels: list[Any]) -> bool:
        if option == "positive":
            return find_positive(value, labels) is not None
        return any(is_collection(each) or value in str(each) for each in labels)

    labelings = list(labelings)
    for option in ("tags", "positive"):
        places = [j for j, each in enumerate(labelings) if option in each.shared]
        value = getattr(labelings[places[0]], option) if places else ""
        misfits = [
            j
            for j in places
            if not suits(option, value, _distinct_labels(columns[j], labelings[j].no_label))
        ]
        if places and misfits == places:
            raise InputError(
                f"No target has a label with {value!r}. Say which is meant: "
                f"--{option} TARGET={value}"
            )
        for j in misfits:
            labelings[j] = replace(labelings[j], **{option: None})  # type: ignore[arg-type]
    for each in labelings:
        check_labeling(replace(each, shared=tuple({"task"} & set(each.shared))))
    return labelings


def spell_positive(labeling: Labeling, column: pd.Series, classes: list[Any]) -> Any:
    """Return the positive class as the table spells it. A table with labels must have it."""
    known = [*_distinct_labels(column, labeling.no_label), *classes]
    return require_positive(labeling.positive, known) if known else labeling.positive


def with_answers(
    column: pd.Series, answers: dict[int, Answer], separator: str | None, notes: list[str]
) -> dict[int, Answer]:
    """Put answers, by position, into `column`, and return them as the table would spell them."""
    if not answers:
        return {}
    labels = like_labels((each.label for each in answers.values()), [] if separator else column)
    spelled = {
        row: each._replace(label=v) for (row, each), v in zip(answers.items(), labels, strict=True)
    }
    rows = [row for row, each in spelled.items() if each.label is not None]
    split = split_cells(column)
    has_label = ~(split.is_blank | split.is_placeholder)[split.index]
    changed = [
        row
        for row in rows
        if has_label[row] and not is_same(column.iloc[row], spelled[row].label, separator)
    ]
    notes += describe_corrections(column.index[changed].tolist())
    column.iloc[rows] = np.array([spelled[row].label for row in rows], dtype=object)
    return spelled


def read_given_labels(
    column: pd.Series, labeling: Labeling, conventions: Conventions, declared: str | None
) -> GivenLabels:
    """Decide the task, unless the user or the file's `declared` kind does, and read the labels."""
    task, no_label, notes = labeling.task or _TASKS.get(declared or ""), labeling.no_label, []
    if labeling.tags:
        sets, remarks = read_tag_cells(column, labeling.tags, no_label)
        return GivenLabels(sets, "tags", remarks)
    if any(map(is_collection, column)):
        raise InputError(f'The column {labeling.target!r} holds lists. For tags, add --tags ";".')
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
        return GivenLabels(read_amounts(column, no_label, conventions), task, notes)
    cells = split_cells(column.astype(object), no_label)
    gaps = cells.gaps()
    y = read_classes(cells, gaps)
    classes = pd.Series(y).dropna().astype(str).drop_duplicates()
    if task is None and len(classes) > 2 and classes.str.fullmatch(r"[-\d., ]+").all():
        notes.append("The target is read as classes. For amounts, add --task regression.")
    return GivenLabels(y, "classification", notes + cells.notes(gaps))
