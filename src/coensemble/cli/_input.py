"""Reading the table or tables to learn from."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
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
from coensemble._tables.labels import join_tags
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
    settle_shared,
    spell_positive,
    with_answers,
)
from coensemble.labeling._answers import Answer
from coensemble.labeling._merging import like_labels


@dataclass(frozen=True, eq=False)
class Rows:
    """The rows `X` to fit, and the `file` that is to be filled.

    The rows from `start` on are at `positions` among that file's `n_rows`. `n_skipped` rows
    without a label, of either file, are not among those to fit.
    """

    file: TableFile
    start: int
    positions: Array
    n_rows: int
    n_skipped: int
    #: Which rows of `X` are a random sample. The others are there for their labels.
    is_drawn: Array
    X: pd.DataFrame
    conventions: Conventions
    #: The columns of numbers that the file declares to be categories.
    coded: list[str]


@dataclass(frozen=True, eq=False)
class Input(Rows):
    """The rows with the labels of one target."""

    labeling: Labeling
    labels: GivenLabels
    origins: Array
    #: The answers that are not in the table, by position in `X`, in the order of their files.
    answers: dict[int, Answer]
    #: The classes that were named, whether or not they have a label.
    classes: list[Any]
    notes: list[str]

    @property
    def target(self) -> str:
        return self.labeling.target

    def spell(self, label: Any) -> Any:
        """Return a label as a cell holds it."""
        if self.labeling.tags:
            return join_tags(label, self.labeling.tags)
        return int(label) if self.labels.is_numbers and label % 1 == 0 else label


@contextmanager
def read_inputs(
    reading: Reading, labelings: list[Labeling], seed: int, *, needs_labels: bool = True
) -> Iterator[list[Input]]:
    """Read the table once, and yield an input for each target. None is a feature of another."""
    with ExitStack() as stack:
        wanted, common = [each.target for each in labelings], labelings[0]
        first = file = stack.enter_context(
            open_table(reading.table, wanted, reading.sheet, reading.encoding)
        )
        file.check_size()
        notes: list[str] = []
        targets = [find_target(each, file, notes, needs_labels=needs_labels) for each in labelings]
        if common.unlabeled is not None:
            file = stack.enter_context(
                open_table(common.unlabeled, first.names, None, reading.encoding)
            )
            file.check_size()
        labelings = [
            replace(each, target=name) for each, name in zip(labelings, targets, strict=True)
        ]
        answers = [read_all_answers(each, file, targets) for each in labelings]
        answered = [row for by_row, _ in answers for row in by_row]
        frame, origins, sample = _read_rows(file, targets, common.no_label, seed, answered)
        start, n_read, is_drawn = 0, sample.n_rows, sample.is_drawn
        if file is not first:
            before, earlier, known = _read_rows(first, targets, common.no_label, seed, [])
            start, n_read, origins = (
                len(before),
                n_read + known.n_rows,
                np.hstack([earlier, origins]),
            )
            is_drawn = np.r_[known.is_drawn, is_drawn]
            names = [*frame.columns, *before.columns]
            frame = _stack(before, first, frame, file, targets, notes)
        else:
            names = list(frame.columns)
        columns = [frame.pop(target).astype(object) for target in targets]
        coded = [
            name
            for name in frame
            if first.declared_kinds.get(name) == "category"
            and is_numbers(frame[name].head(SAMPLE_ROWS))
        ]
        conventions = Conventions(reading.decimal or file.decimal, reading.day_first, file.folder)
        table = Rows(
            file,
            start,
            sample.positions,
            sample.n_rows,
            n_read - len(frame),
            is_drawn,
            frame,
            conventions,
            coded,
        )
        inputs = list[Input]()
        for j, labeling in enumerate(settle_shared(labelings, columns)):
            declared = first.declared_kinds.get(labeling.target)
            data = _target_input(table, labeling, columns[j], origins[j], answers[j], declared)
            refuse_own_output(
                data.target, list(set(names)), numbers=data.labels.is_numbers, more=["guess"]
            )
            inputs.append(replace(data, notes=[*notes * (not inputs), *data.notes]))
        yield inputs


def _target_input(
    table: Rows,
    labeling: Labeling,
    column: pd.Series,
    origins: Array,
    from_files: tuple[dict[int, Answer], list[Any]],
    declared: str | None,
) -> Input:
    (answers, classes), notes = from_files, list[str]()
    if labeling.positive is not None:
        labeling = replace(labeling, positive=spell_positive(labeling, column, classes))
    rows = table.start + table.X.index[table.start :].get_indexer(list(answers))
    by_position = dict(zip(rows.tolist(), answers.values(), strict=True))
    given = with_answers(column, by_position, labeling.tags, notes)
    origins[list(given)] = [each.origin for each in given.values()]
    classes = like_labels(classes, column) if classes and not labeling.tags else classes
    is_classes = classes or labeling.positive is not None
    labels = read_given_labels(
        column, labeling, table.conventions, "category" if is_classes else declared
    )
    if classes and labels.is_numbers:
        raise InputError("--classes is for classes, but --task is regression.")
    return Input(
        **vars(table),
        labeling=labeling,
        labels=labels,
        origins=origins,
        answers=given,
        classes=classes,
        notes=notes + labels.notes,
    )


def _read_rows(
    file: TableFile, targets: list[str], no_label: list[str], seed: int, answered: list[int]
) -> tuple[pd.DataFrame, Array, Sample]:
    """Return a sample's features and targets, the origins of each one's labels, and the sample."""
    own = [find_name(target, file.names) for target in targets]
    sample = read_sample(file, list(filter(None, own)), no_label, seed, keep=answered)
    origins = np.full((len(targets), len(sample.frame)), FOUND, dtype=object)
    for its_origins, name in zip(origins, own, strict=True):
        if name and is_own_output(name, file.names):
            its_origins[had_guess(sample.frame, name)] = CHOSEN
    labels = {t: sample.frame[name] if name else None for t, name in zip(targets, own, strict=True)}
    return features_of(sample.frame, targets).assign(**labels), origins, sample


def _stack(
    before: pd.DataFrame,
    first: TableFile,
    after: pd.DataFrame,
    second: TableFile,
    targets: list[str],
    notes: list[str],
) -> pd.DataFrame:
    """Return the rows of the first file, then the second's, in the columns that both have."""
    # Paths will be taken from the second table's folder.
    for name in (name for name in before if name not in targets and names_pictures(before[name])):
        if has_pictures(before[name], first.folder):
            before[name] = read_paths(before[name], first.folder)
    found = {name: find_name(name, list(after.columns)) for name in before.columns}
    missing = [name for name, match in found.items() if match is None]
    if len(missing) == len(found) - len(targets):
        raise InputError(f"{second.source.name} has none of the columns {listing(missing)}.")
    if missing:
        notes.append(f"Left out, because {second.source.name} lacks them: {listing(missing)}.")
    shared = {match: name for name, match in found.items() if match is not None}
    parts = [before.drop(columns=missing), after[list(shared)].rename(columns=shared)]
    return pd.concat([part.astype(dict.fromkeys(targets, object)) for part in parts])
