"""The base class of the tree estimators, and their bagging."""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
from joblib import effective_n_jobs
from sklearn.utils import Tags, check_scalar

from coensemble._engines.trees import Grower, Tree, bootstrap, in_threads
from coensemble._utils.checks import check_option, check_positive
from coensemble._utils.seeds import draw_seed, make_rng
from coensemble._utils.typing import Array, Seed
from coensemble.base import SemiSupervisedClassifier, TrainingSet
from coensemble.forest._sklearn_trees import SklearnGrower

_ROWS_PER_THREAD = 200


class TreeClassifier(SemiSupervisedClassifier):
    """Base class of estimators on the tree engine. They take dense numbers, and NaN as missing."""

    _dtype = np.float32
    _transform: Callable[[Array], Array]
    n_jobs: int | None = None
    max_depth: int | None
    min_samples_leaf: int
    random_state: Seed

    def _grower(self, data: TrainingSet, rows: Array, max_features: Any, **options: Any) -> Grower:
        if self.max_depth is not None:
            check_positive(self, "max_depth", kind=Integral)
        check_positive(self, "min_samples_leaf", kind=Integral)
        return Grower(
            data.X,
            len(data.classes),
            rows=rows,
            max_features=count_features(max_features, data.X.shape[1]),
            max_depth=self.max_depth,
            min_leaf=self.min_samples_leaf,
            n_threads=effective_n_jobs(self.n_jobs),
            **options,
        )

    def _density_grower(
        self, data: TrainingSet, max_features: Any, weight: float, bandwidth: float, **options: Any
    ) -> Grower:
        check_scalar(weight, "density_weight", Real, min_val=0, max_val=1)
        check_scalar(bandwidth, "bandwidth", Real, min_val=0, include_boundaries="neither")
        rows = data.rows if weight else data.labeled
        options |= {"density_weight": weight, "bandwidth": bandwidth, "mass": data.weight(rows)}
        return self._grower(data, rows, max_features, **options)

    def _bagging(
        self, data: TrainingSet, grower: Grower | SklearnGrower, n_trees: int
    ) -> "Bagging":
        check_scalar(n_trees, "n_estimators", Integral, min_val=1)
        rng = make_rng(self.random_state)
        seeds = [draw_seed(rng) for _ in range(n_trees)]
        return Bagging(data, grower, seeds, effective_n_jobs(self.n_jobs))

    def _predict_proba(self, X: Array) -> Array:
        proba = predict_in_threads(self._transform, X, effective_n_jobs(self.n_jobs))
        # The leaves hold single precision.
        proba /= (proba @ np.ones(proba.shape[1]))[:, None]
        return proba

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse, tags.input_tags.allow_nan = False, True
        return tags


def predict_in_threads(transform: Callable[[Array], Array], X: Array, n_threads: int) -> Array:
    n_parts = min(n_threads, len(X) // _ROWS_PER_THREAD)
    if n_parts <= 1:
        return transform(X)
    return np.concatenate(in_threads(transform, np.array_split(X, n_parts), n_parts))


def count_features(max_features: Any, n_features: int) -> int:
    if max_features is None:
        return n_features
    if isinstance(max_features, str):
        check_option(max_features, "max_features", ["sqrt", "log2"])
        return int(np.sqrt(n_features) if max_features == "sqrt" else np.log2(n_features + 1) + 1)
    if isinstance(max_features, Integral):
        return check_scalar(max_features, "max_features", Integral, min_val=1)
    check_scalar(
        max_features, "max_features", Real, min_val=0, max_val=1, include_boundaries="right"
    )
    return max(1, int(max_features * n_features))


@dataclass(frozen=True, eq=False)
class PseudoLabels:
    """Positions among the unlabeled rows, with a class and a weight for each."""

    rows: Array
    y: Array
    weight: Array

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, kept: Array) -> "PseudoLabels":
        return PseudoLabels(self.rows[kept], self.y[kept], self.weight[kept])


@dataclass(frozen=True, eq=False)
class Bagging:
    """Trees that each keep their seed and their bootstrap sample, however often they are regrown.

    The grower's rows are the labeled ones, followed by the unlabeled ones if it has those.
    """

    data: TrainingSet
    grower: Grower | SklearnGrower
    seeds: list[int]
    n_threads: int

    def draws(self, k: int) -> Array:
        return bootstrap(len(self.data.y), self.seeds[k])

    def grow(self, k: int, extra: PseudoLabels | None = None, *, in_bag: bool = True) -> Tree:
        data = self.data
        rows, y = np.arange(len(data.y)), data.y
        weight = data.weight(data.labeled) * (self.draws(k) if in_bag else 1)
        if extra is not None:
            rows, y = np.concatenate([rows, len(y) + extra.rows]), np.concatenate([y, extra.y])
            weight = np.concatenate(
                [weight, extra.weight * data.weight(data.unlabeled[extra.rows])]
            )
        return self.grower.grow(rows, y, weight, self.seeds[k])

    def for_each(self, function: Callable[[int], Any]) -> list[Any]:
        return in_threads(function, range(len(self.seeds)), self.n_threads)

    def out_of_bag(self, trees: list[Tree], X_labeled: Array) -> Array:
        """Return each labeled row's summed probabilities from the trees that never drew it."""
        total = np.zeros((len(X_labeled), self.grower.n_classes))
        for k, tree in enumerate(trees):
            rows = np.flatnonzero(self.draws(k) == 0)
            total[rows] += tree.transform(X_labeled[rows])
        return total
