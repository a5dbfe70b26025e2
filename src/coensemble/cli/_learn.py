"""Reading a table and fitting a model to it, as `label` and `suggest` both do."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from coensemble._spelling import find_name, listing, require_name
from coensemble._typing import Array
from coensemble.cli._fill import refuse_own_output
from coensemble.cli._options import Labeling, Learning, Reading
from coensemble.cli._target import read_target
from coensemble.cli._terminal import progress_bar
from coensemble.files import TableFile, open_table

if TYPE_CHECKING:
    from coensemble import AutoCoEnsembleClassifier


@dataclass(frozen=True, eq=False)
class Input:
    """All rows, and the `file` whose rows are to be filled; those are the ones from `start` on."""

    file: TableFile
    start: int
    X: pd.DataFrame
    y: Array
    target: str
    notes: list[str]


@contextmanager
def read_input(reading: Reading, labeling: Labeling) -> Iterator[Input]:
    with ExitStack() as stack:
        file = stack.enter_context(open_table(reading.table, [labeling.target], reading.sheet))
        target = require_name(labeling.target, file.names)
        refuse_own_output(target, file.names)
        frame, start = file.read(), 0
        notes: list[str] = []
        if labeling.unlabeled is not None:
            file = stack.enter_context(open_table(labeling.unlabeled, file.names))
            refuse_own_output(target, file.names)
            start, frame = len(frame), _stack(frame, file, target, notes)
        y = read_target(frame.pop(target), labeling.no_label)
        yield Input(file, start, frame, y, target, notes)


def _stack(first: pd.DataFrame, file: TableFile, target: str, notes: list[str]) -> pd.DataFrame:
    """The rows of `first`, then those of `file`, in the columns that both have."""
    found = {name: find_name(name, file.names) for name in first.columns}
    missing = [name for name, match in found.items() if match is None and name != target]
    if len(missing) == len(found) - 1:
        raise ValueError(f"{file.source.name} has none of the columns {listing(missing)}.")
    if missing:
        notes.append(f"Left out, because {file.source.name} lacks them: {listing(missing)}.")
    shared = {match: name for name, match in found.items() if match is not None}
    second = file.read()[list(shared)].rename(columns=shared)
    return pd.concat([first.drop(columns=missing).astype({target: object}), second])


def _import_candidate(path: str) -> Any:
    module, _, name = path.partition(":")
    sys.path.append(".")
    try:
        return getattr(import_module(module), name)
    except (ImportError, AttributeError) as error:
        raise ValueError(f"--candidate {path} is not MODULE:NAME of an object: {error}.") from error


def make_model(reading: Reading, learning: Learning) -> "AutoCoEnsembleClassifier":
    from coensemble import AutoCoEnsembleClassifier

    if learning.seconds <= 0:
        raise ValueError(f"--time must be more than 0 seconds; got {learning.seconds:g}.")
    kinds = dict.fromkeys(learning.ignore, "ignored")
    for setting in learning.kinds:
        name, equals, kind = setting.rpartition("=")
        if not equals:
            raise ValueError(f"--kind takes COLUMN=KIND, such as zip=category; got {setting!r}.")
        kinds[name] = kind.strip().lower()
    return AutoCoEnsembleClassifier(
        time_limit=learning.seconds,
        use_unlabeled=not learning.supervised_only,
        metric=learning.metric,
        n_trials=learning.trials,
        extra_candidates=[_import_candidate(path) for path in learning.candidates or []] or None,
        column_kinds=kinds,
        group_column=learning.group,
        time_column=learning.time_column,
        decimal=reading.decimal,
        day_first=reading.day_first,
        n_jobs=learning.jobs,
        random_state=learning.seed,
    )


def _check_target(data: Input, *, needs_gaps: bool) -> None:
    counts = pd.Series(data.y).value_counts()
    numbers = pd.to_numeric(counts.index.astype(str).str.replace(",", "."), errors="coerce")
    # Classes may be numbered, but then they repeat, or are whole numbers close together.
    is_scattered = (numbers % 1 != 0).any() or numbers.max() - numbers.min() > 5 * len(numbers)
    if len(counts) > 20 and numbers.notna().all() and is_scattered and (counts == 1).mean() > 0.5:
        raise ValueError(
            f"The column {data.target!r} has {len(counts):,} different values in {counts.sum():,} "
            "labeled rows. It looks like a measurement or an identifier, and not like classes."
        )
    if counts.sum() < len(data.y):
        return
    commonest = counts.index[0]
    is_marker = str(commonest).strip() in ("-1", "-1.0") and counts.iloc[0] > 0.5 * len(data.y)
    if needs_gaps or is_marker:
        raise ValueError(
            f"The column {data.target!r} has no empty cell. If {listing([commonest])} means that a "
            f"row has no label, add --no-label={listing([commonest])}."
        )


def fit(
    model: "AutoCoEnsembleClassifier", data: Input, labeling: Labeling, *, needs_gaps: bool
) -> None:
    """Fit `model`; its summary then tells of whatever was decided about the input."""
    _check_target(data, needs_gaps=needs_gaps)
    X, y = data.X, data.y
    if X.shape[1] == 0:
        raise ValueError(f"The table has no column besides {data.target!r} to learn from.")
    labels = pd.Series(y, name=data.target, dtype=object)
    if pd.notna(y).all() and np.any(y == -1):
        # In a file, -1 is a value; to the estimator it would mark the unlabeled rows.
        labels = labels.map(str)
    if labeling.keep_case:
        labels = labels.map(lambda v: v.strip() if isinstance(v, str) else v).astype("category")
    with progress_bar() as progress:
        model.fit(X, labels, progress=progress)
    model.summary_["notes"] += data.notes
