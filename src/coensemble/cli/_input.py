"""Reading the table or tables to learn from, and deciding what the target is."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import pandas as pd

from coensemble._model.filling import (
    Sample,
    read_sample,
    refuse_own_output,
)
from coensemble._tables.columns import SAMPLE_ROWS, Conventions, is_numbers
from coensemble._tables.columns.pictures import has_pictures, names_pictures, read_paths
from coensemble._tables.files import TableFile, open_table
from coensemble._tables.labels import read_amounts, read_classes, split_cells, why_numeric
from coensemble._utils.checks import check_option
from coensemble._utils.errors import InputError
from coensemble._utils.spelling import find_name, listing, require_name
from coensemble._utils.typing import Array
from coensemble.cli._options import Labeling, Reading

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
    conventions: Conventions
    #: The columns of numbers that the file declares to be categories.
    coded: list[str]
    notes: list[str]


@contextmanager
def read_input(reading: Reading, labeling: Labeling, seed: int) -> Iterator[Input]:
    check_option(labeling.task, "--task", [None, "classification", "regression"])
    with ExitStack() as stack:
        file = stack.enter_context(
            open_table(reading.table, [labeling.target], reading.sheet, reading.encoding)
        )
        file.check_size()
        target, names = require_name(labeling.target, file.names), file.names
        declared = file.declared_kinds
        sample = read_sample(file, target, labeling.no_label, seed)
        frame, start, n_read = sample.frame, 0, sample.n_rows
        notes: list[str] = []
        if labeling.unlabeled is not None:
            # Paths will be taken from the other table's folder.
            for name in (name for name in frame if name != target and names_pictures(frame[name])):
                if has_pictures(frame[name], file.folder):
                    frame[name] = read_paths(frame[name], file.folder)
            file = stack.enter_context(
                open_table(labeling.unlabeled, names, None, reading.encoding)
            )
            sample = read_sample(file, find_name(target, file.names), labeling.no_label, seed)
            start, frame = len(frame), _stack(frame, sample, file, target, notes)
            n_read += sample.n_rows
        conventions = Conventions(reading.decimal or file.decimal, reading.day_first, file.folder)
        labels = _read_labels(frame.pop(target), labeling, conventions, declared.get(target))
        coded = [
            name
            for name in frame
            if declared.get(name) == "category" and is_numbers(frame[name].head(SAMPLE_ROWS))
        ]
        refuse_own_output(target, list({*names, *file.names}), numbers=labels.is_numbers)
        place = (start, sample.positions, sample.n_rows, n_read - len(frame))
        yield Input(file, *place, frame, target, labels, conventions, coded, notes + labels.notes)


def _read_labels(
    column: pd.Series, labeling: Labeling, conventions: Conventions, declared: str | None
) -> GivenLabels:
    """Decide the task, unless the user or the file's `declared` kind does, and read the labels."""
    task, no_label, notes = labeling.task or _TASKS.get(declared or ""), labeling.no_label, []
    if task is None and (reason := why_numeric(column, no_label, conventions)):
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
    first: pd.DataFrame, sample: Sample, file: TableFile, target: str, notes: list[str]
) -> pd.DataFrame:
    """Return the rows of `first`, then the `sample` of `file`, in the columns that both have."""
    found = {name: find_name(name, file.names) for name in first.columns}
    missing = [name for name, match in found.items() if match is None and name != target]
    if len(missing) == len(found) - 1:
        raise InputError(f"{file.source.name} has none of the columns {listing(missing)}.")
    if missing:
        notes.append(f"Left out, because {file.source.name} lacks them: {listing(missing)}.")
    shared = {match: name for name, match in found.items() if match is not None}
    second = sample.frame[list(shared)].rename(columns=shared)
    return pd.concat([first.drop(columns=missing).astype({target: object}), second])
