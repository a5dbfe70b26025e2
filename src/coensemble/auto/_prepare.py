"""From the user's table to the problem that the search solves."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import sparse

from coensemble._engines.transforms import Scale
from coensemble._tables.columns import Column, Conventions, decide_kinds, read_groups, read_times
from coensemble._tables.features import Features, TableEncoder, as_frame, fit_encoder
from coensemble._tables.labels import as_column
from coensemble._utils.errors import InputError
from coensemble._utils.linalg import dense
from coensemble._utils.spelling import listing, require_name
from coensemble._utils.typing import Array, Matrix
from coensemble.auto._search import Problem
from coensemble.auto._targets import Folds, Target
from coensemble.auto._workspace import Workspace
from coensemble.base import TrainingSet, take

# A sparse matrix with more columns than this stays sparse.
_MAX_DENSIFIED = 500


@dataclass(frozen=True)
class TableOptions:
    """What the user has said about the table, and which of it the search is to see."""

    kinds: Mapping[str, str] = field(default_factory=dict)
    conventions: Conventions = field(default_factory=Conventions)
    group_column: str | None = None
    time_column: str | None = None
    groups: Any = None
    use_unlabeled: bool = True
    #: Whether a candidate needs the rows as the user gave them.
    keep_table: bool = False


@dataclass(frozen=True, eq=False)
class Prepared:
    """A problem, the `rows` of the table that it holds, and how they were encoded."""

    problem: Problem
    rows: Array
    encoder: TableEncoder | Scale
    columns: list[Column]

    @property
    def is_measured(self) -> Array:
        """Which dense features, or which columns of a wide sparse matrix, are not about a text.

        The words and the length of a text vary freely, however alike the labeled texts are.
        """
        if not isinstance(self.encoder, TableEncoder):
            return np.ones(len(self.encoder.factor), dtype=bool)
        return np.array([each.kind != "text" for each in self.encoder.columns])[
            self.encoder.sources
        ]


def _pool_size(n_features: int) -> int:
    """Return the most unlabeled rows to learn from. The others are predicted like new rows."""
    return max(3_000, min(12_000, 10_000_000 // n_features))


def prepare(data: TrainingSet, target: Target, options: TableOptions, seed: int) -> Prepared:
    """Encode the labeled rows and a sample of the others, and split the labels into folds."""
    n_labeled, times, columns = len(data.y), None, []
    pool = np.random.default_rng(seed).permutation(data.unlabeled if options.use_unlabeled else 0)
    groups = None if options.groups is None else as_column(options.groups)[data.labeled]
    encoder: TableEncoder | Scale
    if sparse.issparse(data.X) and data.X.shape[1] > _MAX_DENSIFIED:
        rows = np.r_[data.labeled, pool[: _pool_size(1)]]
        encoder = _scale_sparse(data.X[rows])
        features, sources = Features({"sparse": encoder(data.X[rows])}), np.zeros(0, dtype=int)
    else:
        rows = np.r_[data.labeled, pool[: _pool_size(data.X.shape[1])]]
        # Densifying a sparse matrix is affordable for the rows that are learned from only.
        seen = rows if sparse.issparse(data.X) else None
        table = as_frame(data.X if seen is None else data.X[seen])
        frame = table if seen is not None else table.iloc[rows]
        kinds = dict(options.kinds)
        if options.group_column is not None:
            name = require_name(options.group_column, list(table.columns))
            groups, kinds = read_groups(frame[name].iloc[:n_labeled]), {name: "ignored"} | kinds
        labeled = data.labeled if seen is None else np.arange(n_labeled)
        columns = decide_kinds(table, labeled, kinds, options.conventions)
        if options.time_column is not None:
            name = require_name(options.time_column, list(table.columns))
            times = read_times(table[name], options.conventions)[labeled]
        encoder = fit_encoder(frame, columns, n_labeled)
        sources = encoder.sources
        if len(sources) == 0 and not encoder.words:
            described = listing(f"{column.name} ({column.kind})" for column in columns)
            raise InputError(f"No column varies in a way that could be learned from: {described}.")
        rows = rows[: n_labeled + _pool_size(len(sources) + 1)]
        features = encoder(frame.iloc[: len(rows)])
    workspace = Workspace(features, take(data.X, rows) if options.keep_table else None, sources)
    folds = Folds.stratified(target.strata, groups, times, seed)
    problem = Problem(workspace, target, folds, data.given_weight(rows), seed)
    return Prepared(problem, rows, encoder, columns)


def _scale_sparse(X: Matrix) -> Scale:
    if not np.isfinite(X.data).all():
        raise InputError("A sparse X must not hold NaN or infinity.")
    largest = dense(abs(X).max(axis=0)).ravel().astype(np.float64)
    return Scale(np.zeros(0), 1 / np.where(largest > 0, largest, np.inf))
