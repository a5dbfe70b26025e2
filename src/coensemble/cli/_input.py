"""Reading the table or tables to learn from, and deciding what the target is."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

import numpy as np
import pandas as pd

from coensemble._evidence import CHOSEN, FOUND
from coensemble._model.filling import (
    Sample,
    had_guess,
    is_own_output,
    read_sample,
    refuse_own_output,
)
from coensemble._tables.columns import SAMPLE_ROWS, Conventions, added_columns, is_numbers
from coensemble._tables.columns.pictures import has_pictures, names_pictures, read_paths
from coensemble._tables.files import TableFile, open_table
from coensemble._tables.labels import read_amounts, read_classes, split_cells, why_numeric
from coensemble._utils.checks import check_option
from coensemble._utils.errors import InputError
from coensemble._utils.spelling import find_name, listing, name_key, require_name
from coensemble._utils.typing import Array
from coensemble.cli._options import Labeling, Reading
from coensemble.labeling._answers import Answer
from coensemble.labeling._file import Names, read_answers
from coensemble.labeling._merging import collect_answers, describe_corrections, like_labels

_TASKS = {"number": "regression", "category": "classification"}


@dataclass(frozen=True, eq=False)
class GivenLabels:
    """The labels `y` with their gaps, and the texts that were found to mean `no_label`."""

    y: Array
    is_numbers: bool
    no_label: list[str]
    notes: list[str]


@dataclass(frozen=True, eq=False)
class Input:
    """The rows to fit, and the `file` that is to be filled.

    The rows from `start` on are at `positions` among that file's `n_rows`. `n_skipped` rows
    without a label, of either file, are not among those to fit.
    """

    file: TableFile
    start: int
    positions: Array
    n_rows: int
    n_skipped: int
    X: pd.DataFrame
    target: str
    labels: GivenLabels
    origins: Array
    #: The answers that are not in the table, by position in `X`, in the order of their files.
    answers: dict[int, Answer]
    #: The classes that were named, whether or not they have a label.
    classes: list[Any]
    conventions: Conventions
    #: The columns of numbers that the file declares to be categories.
    coded: list[str]
    notes: list[str]


@contextmanager
def read_input(
    reading: Reading, labeling: Labeling, seed: int, *, needs_labels: bool = True
) -> Iterator[Input]:
    check_option(labeling.task, "--task", [None, "classification", "regression"])
    with ExitStack() as stack:
        first = file = stack.enter_context(
            open_table(reading.table, [labeling.target], reading.sheet, reading.encoding)
        )
        file.check_size()
        notes: list[str] = []
        target = _find_target(labeling, file, notes, needs_labels=needs_labels)
        if labeling.unlabeled is not None:
            file = stack.enter_context(
                open_table(labeling.unlabeled, first.names, None, reading.encoding)
            )
            file.check_size()
        answers, classes = _read_answers(labeling, file, target)
        frame, origins, sample = _read_rows(file, target, labeling, seed, answers)
        start, n_read, names = 0, sample.n_rows, list(frame.columns)
        if file is not first:
            before, earlier, known = _read_rows(first, target, labeling, seed, {})
            start, n_read, origins = len(before), n_read + known.n_rows, np.r_[earlier, origins]
            frame, names = (
                _stack(before, first, frame, file, target, notes),
                [*names, *before.columns],
            )
        column = frame.pop(target).astype(object)
        rows = start + frame.index[start:].get_indexer(list(answers))
        given = _with_answers(
            column, dict(zip(rows.tolist(), answers.values(), strict=True)), notes
        )
        origins[list(given)] = [each.origin for each in given.values()]
        classes = like_labels(classes, column)
        conventions = Conventions(reading.decimal or file.decimal, reading.day_first, file.folder)
        declared = "category" if classes else first.declared_kinds.get(target)
        labels = _read_labels(column, labeling, conventions, declared)
        if classes and labels.is_numbers:
            raise InputError("--classes is for classes, but --task is regression.")
        coded = [
            name
            for name in frame
            if first.declared_kinds.get(name) == "category"
            and is_numbers(frame[name].head(SAMPLE_ROWS))
        ]
        refuse_own_output(target, list(set(names)), numbers=labels.is_numbers)
        place = (start, sample.positions, sample.n_rows, n_read - len(frame))
        notes += labels.notes
        yield Input(
            file, *place, frame, target, labels, origins, given, classes, conventions, coded, notes
        )


def _find_target(
    labeling: Labeling, file: TableFile, notes: list[str], *, needs_labels: bool
) -> str:
    """Return the target's column. The table need not have it yet, unless the name looks mistyped."""
    has_answers = labeling.answers or (labeling.own_answers and labeling.own_answers.exists())
    wanted, is_meant = labeling.target, has_answers or labeling.classes
    keys = [name_key(name) for name in file.names]
    is_mistyped = not is_meant and get_close_matches(name_key(wanted), keys, cutoff=0.75)
    if find_name(wanted, file.names) or is_mistyped or (needs_labels and not has_answers):
        return require_name(wanted, file.names)
    if not needs_labels:
        notes.append(f"The table has no column {wanted!r}, so it has no labels of its own.")
    return wanted


def _features(rows: pd.DataFrame, target: str) -> pd.DataFrame:
    """Return `rows` without the target, and without what an earlier run added beside it."""
    names = list(rows.columns)
    own = find_name(target, names)
    added = added_columns(own, names) if own and is_own_output(own, names) else []
    return rows.drop(columns=[*[own] * bool(own), *added])


def _read_answers(
    labeling: Labeling, file: TableFile, target: str
) -> tuple[dict[int, Answer], list[Any]]:
    """Return the answers by the number of their row in `file`, and the classes that are named."""
    names = Names.beside(target, file.names)
    answers, classes = dict[int, Answer](), list[Any](labeling.classes)
    own = labeling.own_answers
    for paths in (labeling.answers, [own] if own and own.exists() else []):
        files = [read_answers(path, names, labeling.no_label) for path in paths]
        answers |= collect_answers(
            files, lambda: (_features(c, target) for c in file.filled_chunks())
        )
        named = [name for each in files for name in each.classes]
        classes = named if named and paths == [own] else [*classes, *named]
    return answers, classes


def _read_rows(
    file: TableFile, target: str, labeling: Labeling, seed: int, answers: dict[int, Answer]
) -> tuple[pd.DataFrame, Array, Sample]:
    """Return a sample of the rows with their target last, the origins of its labels, and the sample."""
    own = find_name(target, file.names)
    sample = read_sample(file, own, labeling.no_label, seed, keep=list(answers))
    origins = np.full(len(sample.frame), FOUND, dtype=object)
    if own and is_own_output(own, file.names):
        origins[had_guess(sample.frame, own)] = CHOSEN
    labels = sample.frame[own] if own else None
    return _features(sample.frame, target).assign(**{target: labels}), origins, sample


def _with_answers(
    column: pd.Series, answers: dict[int, Answer], notes: list[str]
) -> dict[int, Answer]:
    """Put answers, by position, into `column`, and return them as the table would spell them."""
    labels = like_labels((each.label for each in answers.values()), column if answers else [])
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


def _read_labels(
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
        return GivenLabels(read_amounts(column, no_label, conventions), True, no_label, notes)
    cells = split_cells(column.astype(object), no_label)
    gaps = cells.gaps()
    y = read_classes(cells, gaps)
    classes = pd.Series(y).dropna().astype(str).drop_duplicates()
    if task is None and len(classes) > 2 and classes.str.fullmatch(r"[-\d., ]+").all():
        notes.append("The target is read as classes. For amounts, add --task regression.")
    placeholders = cells.values[(gaps & cells.is_placeholder)[:-1]]
    return GivenLabels(y, False, [*no_label, *placeholders], notes + cells.notes(gaps))


def _stack(
    before: pd.DataFrame,
    first: TableFile,
    after: pd.DataFrame,
    second: TableFile,
    target: str,
    notes: list[str],
) -> pd.DataFrame:
    """Return the rows of the first file, then those of the second, in the columns that both have."""
    # Paths will be taken from the second table's folder.
    for name in (name for name in before if name != target and names_pictures(before[name])):
        if has_pictures(before[name], first.folder):
            before[name] = read_paths(before[name], first.folder)
    found = {name: find_name(name, list(after.columns)) for name in before.columns}
    missing = [name for name, match in found.items() if match is None]
    if len(missing) == len(found) - 1:
        raise InputError(f"{second.source.name} has none of the columns {listing(missing)}.")
    if missing:
        notes.append(f"Left out, because {second.source.name} lacks them: {listing(missing)}.")
    shared = {match: name for name, match in found.items() if match is not None}
    parts = [before.drop(columns=missing), after[list(shared)].rename(columns=shared)]
    return pd.concat([part.astype({target: object}) for part in parts])
