"""Reading the table or tables to learn from."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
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
from coensemble._tables.columns import SAMPLE_ROWS, Conventions, is_numbers
from coensemble._tables.columns.pictures import has_pictures, names_pictures, read_paths
from coensemble._tables.files import TableFile, open_table
from coensemble._utils.checks import check_option
from coensemble._utils.errors import InputError
from coensemble._utils.spelling import find_name, listing
from coensemble._utils.typing import Array
from coensemble.cli._options import Labeling, Reading
from coensemble.cli._target import (
    GivenLabels,
    features_of,
    find_target,
    read_all_answers,
    read_given_labels,
    with_answers,
)
from coensemble.labeling._answers import Answer
from coensemble.labeling._merging import like_labels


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
        target = find_target(labeling, file, notes, needs_labels=needs_labels)
        if labeling.unlabeled is not None:
            file = stack.enter_context(
                open_table(labeling.unlabeled, first.names, None, reading.encoding)
            )
            file.check_size()
        answers, classes = read_all_answers(labeling, file, target)
        frame, origins, sample = _read_rows(file, target, labeling, seed, answers)
        start, n_read, names = 0, sample.n_rows, list(frame.columns)
        if file is not first:
            before, earlier, known = _read_rows(first, target, labeling, seed, {})
            start, n_read, origins = len(before), n_read + known.n_rows, np.r_[earlier, origins]
            names += list(before.columns)
            frame = _stack(before, first, frame, file, target, notes)
        column = frame.pop(target).astype(object)
        rows = start + frame.index[start:].get_indexer(list(answers))
        given = with_answers(column, dict(zip(rows.tolist(), answers.values(), strict=True)), notes)
        origins[list(given)] = [each.origin for each in given.values()]
        classes = like_labels(classes, column) if classes else []
        conventions = Conventions(reading.decimal or file.decimal, reading.day_first, file.folder)
        declared = "category" if classes else first.declared_kinds.get(target)
        labels = read_given_labels(column, labeling, conventions, declared)
        if classes and labels.is_numbers:
            raise InputError("--classes is for classes, but --task is regression.")
        coded = [
            name
            for name in frame
            if first.declared_kinds.get(name) == "category"
            and is_numbers(frame[name].head(SAMPLE_ROWS))
        ]
        refuse_own_output(target, list(set(names)), numbers=labels.is_numbers, more=["guess"])
        place = (start, sample.positions, sample.n_rows, n_read - len(frame))
        notes += labels.notes
        yield Input(
            file, *place, frame, target, labels, origins, given, classes, conventions, coded, notes
        )


def _read_rows(
    file: TableFile, target: str, labeling: Labeling, seed: int, answers: dict[int, Answer]
) -> tuple[pd.DataFrame, Array, Sample]:
    """Return a sample's features and target, the origins of its labels, and the sample."""
    own = find_name(target, file.names)
    sample = read_sample(file, own, labeling.no_label, seed, keep=list(answers))
    origins = np.full(len(sample.frame), FOUND, dtype=object)
    if own and is_own_output(own, file.names):
        origins[had_guess(sample.frame, own)] = CHOSEN
    labels = sample.frame[own] if own else None
    return features_of(sample.frame, target).assign(**{target: labels}), origins, sample


def _stack(
    before: pd.DataFrame,
    first: TableFile,
    after: pd.DataFrame,
    second: TableFile,
    target: str,
    notes: list[str],
) -> pd.DataFrame:
    """Return the rows of the first file, then the second's, in the columns that both have."""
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
