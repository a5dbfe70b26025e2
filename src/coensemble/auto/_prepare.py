"""From the user's table to the problem that the search solves."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import check_array

from coensemble._engines.transforms import Scale
from coensemble._tables.columns import Column, Conventions, decide_kinds, read_groups, read_times
from coensemble._tables.features import Encoder, as_frame, fit_encoder
from coensemble._tables.labels import as_column
from coensemble._utils.errors import InputError
from coensemble._utils.linalg import dense
from coensemble._utils.spelling import listing, require_name
from coensemble._utils.typing import Array, Matrix, Table
from coensemble.auto._plan import n_folds, pool_size
from coensemble.auto._problem import N_PARTS, Problem
from coensemble.base import TrainingSet, take
from coensemble.graph import distinct_rows
from coensemble.model_selection import group_codes, labeled_folds

# A sparse matrix with more columns than this stays sparse.
_MAX_DENSIFIED = 500
# A numeric target is cut into this many ranges, for the folds and for distances that need classes.
_RANGES = 5


@dataclass(frozen=True)
class Layout:
    """What the user has said about the table."""

    kinds: Mapping[str, str]
    conventions: Conventions
    group_column: str | None
    time_column: str | None
    groups: Any


@dataclass(frozen=True, eq=False)
class Prepared:
    """A problem, the `rows` of the table that it holds, and the `groups` of its labeled rows.

    `standard` is what was done to a numeric target.
    """

    problem: Problem
    rows: Array
    groups: Array | None
    encoder: Encoder | Scale
    columns: list[Column]
    standard: Scale

    @property
    def scored_groups(self) -> Array:
        scored = self.problem.scored
        return group_codes(scored if self.groups is None else self.groups[scored])


def check_table(X: Table) -> Table:
    """`X` as a frame, an array of any type or a CSR array, with at least one row and column."""
    if hasattr(X, "columns"):
        if 0 in X.shape:
            raise InputError(f"X has {X.shape[0]} rows and {X.shape[1]} columns.")
        return X
    if isinstance(X, list) and np.asarray(X).dtype.kind in "US":
        # NumPy would turn the numbers among the text into text too.
        X = np.array(X, dtype=object)
    X = check_array(X, accept_sparse="csr", dtype=None, ensure_all_finite=False)
    return sparse.csr_array(X) if sparse.issparse(X) else X


def prepare(
    data: TrainingSet,
    layout: Layout,
    *,
    use_unlabeled: bool,
    keep_table: bool,
    balanced: bool,
    seed: int,
) -> Prepared:
    n_labeled, times, columns = len(data.y), None, []
    pool = np.random.default_rng(seed).permutation(data.unlabeled if use_unlabeled else 0)
    groups = None if layout.groups is None else as_column(layout.groups)[data.labeled]
    encoder: Encoder | Scale
    if sparse.issparse(data.X) and data.X.shape[1] > _MAX_DENSIFIED:
        rows = np.r_[data.labeled, pool[: pool_size(1)]]
        encoder = _scale_sparse(data.X[rows])
        X, sources = encoder(data.X[rows]), np.zeros(0, dtype=int)
    else:
        rows = np.r_[data.labeled, pool[: pool_size(data.X.shape[1])]]
        # Densifying a sparse matrix is affordable for the rows that are learned from only.
        seen = rows if sparse.issparse(data.X) else None
        table = as_frame(data.X if seen is None else data.X[seen])
        frame = table if seen is not None else table.iloc[rows]
        kinds = dict(layout.kinds)
        if layout.group_column is not None:
            name = require_name(layout.group_column, list(table.columns))
            groups, kinds = read_groups(frame[name].iloc[:n_labeled]), {name: "ignored"} | kinds
        labeled = data.labeled if seen is None else np.arange(n_labeled)
        columns = decide_kinds(table, labeled, kinds, layout.conventions)
        if layout.time_column is not None:
            name = require_name(layout.time_column, list(table.columns))
            times = read_times(table[name], layout.conventions)[labeled]
        encoder = fit_encoder(frame, columns, n_labeled)
        sources = encoder.sources
        if len(sources) == 0 and not encoder.words:
            described = listing(f"{column.name} ({column.kind})" for column in columns)
            raise InputError(f"No column varies in a way that could be learned from: {described}.")
        rows = rows[: n_labeled + pool_size(len(sources) + 1)]
        X = encoder(frame.iloc[: len(rows)])

    y, classes, values, standard = data.y, data.classes, None, Scale(np.zeros(1), np.ones(1))
    if len(classes) == 0:
        standard = Scale(np.array([y.mean()]), np.array([1 / (y.std() or 1)]))
        values, classes = standard(y[:, None]), np.arange(np.clip(n_labeled // 10, 2, _RANGES))
        y = np.argsort(np.argsort(y, kind="stable")) * len(classes) // n_labeled
    folds = labeled_folds(y, n_folds(n_labeled), groups=groups, times=times, random_state=seed)
    weight = data.given_weight(rows)
    emphasis = data.weight(data.labeled)
    if balanced:
        emphasis = emphasis / np.bincount(data.y, emphasis)[data.y]
    problem = Problem(
        X=X,
        table=take(data.X, rows) if keep_table else None,
        sources=sources,
        y=y,
        classes=classes,
        sample_weight=weight,
        emphasis=emphasis / emphasis.mean(),
        folds=[(train, test) for train, test in folds if len(np.unique(y[train])) > 1],
        parts=distinct_rows(X[n_labeled:])[1] % N_PARTS,
        seed=seed,
        # Single precision makes the search the same for any unit of the target.
        values=None if values is None else values.astype(np.float32).astype(np.float64),
    )
    return Prepared(problem, rows, groups, encoder, columns, standard)


def _scale_sparse(X: Matrix) -> Scale:
    if not np.isfinite(X.data).all():
        raise InputError("A sparse X must not hold NaN or infinity.")
    largest = dense(abs(X).max(axis=0)).ravel().astype(np.float64)
    return Scale(np.zeros(0), 1 / np.where(largest > 0, largest, np.inf))
