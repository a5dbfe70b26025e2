"""Views: the parts of a table that different members see."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_selection import mutual_info_classif
from sklearn.utils import _safe_indexing, check_array

from coensemble._engines.transforms import Linear
from coensemble._utils.checks import check_option
from coensemble._utils.errors import InputError
from coensemble._utils.linalg import dense
from coensemble._utils.spelling import require_name
from coensemble._utils.typing import Array, Table
from coensemble.base import TrainingSet, take
from coensemble.meta._fitting import OnView
from coensemble.meta._learned_views import in_first_view

View = Callable[[Table], Table]

_MAX_UNLABELED = 10_000


@dataclass(frozen=True, eq=False)
class Columns:
    """Some columns, in the container that they came in."""

    positions: Array

    def __call__(self, X: Table) -> Table:
        if isinstance(X, np.ndarray):
            return X[:, self.positions]
        return _safe_indexing(X, self.positions.tolist(), axis=1)


@dataclass(frozen=True, eq=False)
class _Components:
    projection: Linear

    def __call__(self, X: Table) -> Array:
        return self.projection(X if sparse.issparse(X) else np.asarray(X, dtype=np.float64))


def make_views(estimator: Any, data: TrainingSet, rng: np.random.RandomState) -> list[View]:
    """Return the views that `estimator.views` lists, or two by the split that it names.

    "random" deals the columns out at random, "mutual_information" in the order of what they tell
    of the labels, and "pca" deals out the principal components of all rows. "learned" looks for
    two sets of columns that each tell the class.
    """
    views, n_features = estimator.views, data.X.shape[1]
    names = getattr(estimator, "feature_names_in_", None)
    if not isinstance(views, str):
        if len(views) < 2 or any(isinstance(view, str) or len(view) == 0 for view in views):
            raise InputError(f"views needs at least two lists of columns; got {views!r}.")
        return [Columns(np.array([_position(c, names, n_features) for c in v])) for v in views]
    check_option(views, "views", ["random", "mutual_information", "pca", "learned"])
    if n_features == 1:
        estimator._record_fallback("X has one column, so both views are that column.")
    if views in ("pca", "learned"):
        rows = data.rows if views == "pca" else data.rows[: len(data.y) + _MAX_UNLABELED]
        X = dense(check_array(take(data.X, rows), accept_sparse=True, input_name="X"))
        spread = np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), 1)
        standard = (X - X.mean(axis=0)) / spread
    if views == "learned":
        is_first = in_first_view(standard, data.y, data.weight(data.labeled), rng)
        if 0 < is_first.sum() < n_features:
            return [Columns(np.flatnonzero(is_first)), Columns(np.flatnonzero(~is_first))]
    if views == "pca":
        axes = np.linalg.eigh(standard.T @ standard)[1][:, ::-1] / spread[:, None]
        halves = [axes[:, half] for half in _deal(np.arange(n_features))]
        return [_Components(Linear(half, -X.mean(axis=0) @ half)) for half in halves]
    order = rng.permutation(n_features)
    if views == "mutual_information":
        information = mutual_info_classif(take(data.X, data.labeled), data.y, random_state=rng)
        order = np.argsort(-information, kind="stable")
    return [Columns(np.sort(half)) for half in _deal(order)]


def _deal(order: Array) -> list[Array]:
    return [order[::2], order[1::2] if len(order) > 1 else order]


def _position(column: Any, names: Array | None, n_features: int) -> int:
    if isinstance(column, str):
        if names is None:
            raise InputError(f"views names the column {column!r}, but X has no column names.")
        return list(names).index(require_name(column, list(names)))
    if not -n_features <= column < n_features:
        raise InputError(f"views has the column {column}, but X has {n_features} columns.")
    return column % n_features


def on_views(learners: list[Any], views: list[View]) -> list[OnView]:
    """Pair each view with its own learner, or with the only one."""
    if len(learners) not in (1, len(views)):
        raise InputError(f"There are {len(views)} views, but {len(learners)} estimators.")
    return [OnView(learners[k % len(learners)], view) for k, view in enumerate(views)]
