"""From encoded rows and their labels to the problem of a search."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from coensemble._evidence import CHOSEN, ENOUGH_LABELS, PRESUMED, RANDOM
from coensemble._tables.columns import read_groups, read_times
from coensemble._tables.features import Features, as_frame
from coensemble._tables.labels import as_column
from coensemble._utils.linalg import at_most
from coensemble._utils.spelling import require_name
from coensemble._utils.typing import Array
from coensemble.auto._prepare._class_names import name_rows
from coensemble.auto._prepare._sample import Sample, compare_rows
from coensemble.auto._prepare._table import EncodedTable, TableOptions, encode_rows
from coensemble.auto._resources import Resources
from coensemble.auto._search import Problem
from coensemble.auto._targets import Folds, Target
from coensemble.auto._workspace import Workspace
from coensemble.base import TrainingSet, take

_MAX_LANDMARKS, _MAX_KERNEL_CELLS = 1500, 15_000_000
_COMPARED_ROWS = 2000


@dataclass(frozen=True, eq=False)
class Prepared:
    """A problem, the `table` whose rows it holds in that order, and how its labels came about.

    `given` are the user's labels. The problem may have presumed ones after them.
    """

    problem: Problem
    table: EncodedTable
    sample: Sample
    given: Target

    @property
    def unlabeled(self) -> Array:
        """The places of the rows without a label of the user's."""
        return np.arange(len(self.given), len(self.table.rows))


def encode_training_set(
    data: TrainingSet, options: TableOptions, seed: int, resources: Resources
) -> EncodedTable:
    """Encode the labeled rows and a random sample of the others."""
    pool = np.random.default_rng(seed).permutation(data.unlabeled if options.use_unlabeled else 0)
    return encode_rows(data.X, data.labeled, pool, options, resources)


def prepare(
    table: EncodedTable,
    data: TrainingSet,
    target: Target,
    origins: Array,
    options: TableOptions,
    seed: int,
    parent: tuple[EncodedTable, Workspace] | None = None,
) -> Prepared:
    """Pose the problem of a `table` whose first rows are the labeled ones, of these `origins`.

    The `parent` is the same table in another order, with a workspace whose views are reused.
    That is for quick rounds, which also have fewer folds.
    """
    given, target = target, target.presuming(origins, len(table.rows) - len(target))
    origins = np.r_[origins, np.full(len(target) - len(given), PRESUMED, dtype=object)]
    workspace = Workspace(table.features, None, table.sources)
    if parent is not None:
        workspace = replace(workspace, parent=parent[1], order=parent[0].places_of(table.rows))
    names = name_rows(table.encoder, target, (workspace.parent or workspace).memo)
    workspace = replace(
        workspace,
        table=take(data.X, table.rows) if options.keep_table else None,
        landmarks=_landmarks(table.features, len(target), names and names[0]),
    )
    compared, views = table, workspace
    if len(table.rows) == len(target) and len(data.unlabeled):
        compared = _with_unlabeled(table, data, options, seed)
        views = Workspace(compared.features, None, compared.sources)
    groups = _groups(compared, options)
    sample = compare_rows(compared, views, origins, groups, seed)
    times = _times(data, options, table.rows[: len(target)])
    if groups is not None or times is not None:
        sample = replace(sample, has_plain_folds=False, has_groups=groups is not None)
    together = sample.repeats if groups is None else groups[: len(target)]
    is_check = origins == RANDOM
    if times is None and ENOUGH_LABELS <= is_check.sum() < 0.6 * len(target):
        # Beside skewed labels the checks teach the most, so a fold's model must not lack many.
        is_mostly_chosen = np.sum(origins == CHOSEN) > 0.25 * len(given)
        n_folds = (4, 3) if is_mostly_chosen else (3, 7)
        n_folds = n_folds if parent is None else (2, 2 if is_mostly_chosen else 5)
        folds = Folds.with_checks(target.strata, is_check, together, seed, n_folds)
    else:
        folds = Folds.stratified(target.strata, together, times, seed, few=parent is not None)
    problem = Problem(workspace, target, folds, data.given_weight(table.rows), seed, names)
    return Prepared(problem, table, sample, given)


def _with_unlabeled(
    table: EncodedTable, data: TrainingSet, options: TableOptions, seed: int
) -> EncodedTable:
    """Return the table encoded afresh with some unlabeled rows, to compare the labeled ones with.

    The table's own encoder has seen the labeled rows alone, so any others would look different.
    """
    others = np.random.default_rng(seed).permutation(data.unlabeled)[:_COMPARED_ROWS]
    cheaply = options if "pictures" in table.contents else replace(options, encoder="none")
    return encode_rows(data.X, data.labeled, others, cheaply, Resources())


def _column(frame: pd.DataFrame, name: str) -> pd.Series:
    return frame[require_name(name, list(frame.columns))]


def _groups(table: EncodedTable, options: TableOptions) -> Array | None:
    if options.group_column is not None:
        return read_groups(_column(as_frame(take(table.X, table.rows)), options.group_column))
    return None if options.groups is None else as_column(options.groups)[table.rows]


def _times(data: TrainingSet, options: TableOptions, rows: Array) -> Array | None:
    if options.time_column is None:
        return None
    cells = _column(as_frame(data.X), options.time_column)
    return read_times(cells, options.conventions)[rows]


def _landmarks(features: Features, n_labeled: int, names: Features | None) -> Features:
    """Return the labeled rows, or as many as keep a kernel view small, and the classes' names."""
    limit = np.clip(_MAX_KERNEL_CELLS // len(features), 100, _MAX_LANDMARKS)
    rows = features[at_most(n_labeled, limit, 0)]
    return rows if names is None else rows.followed_by(names)
