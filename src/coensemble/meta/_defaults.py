"""The classifiers that methods use when they are given none."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.kernel_approximation import RBFSampler
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from coensemble._engines.trees import Grower, mean_of_trees
from coensemble._utils.seeds import draw_seed, make_rng
from coensemble._utils.typing import Array, Matrix, Seed


def _scaled(X: Matrix, *steps: Any) -> Any:
    return make_pipeline(StandardScaler(with_mean=not sparse.issparse(X)), *steps)


def linear_learner(X: Matrix) -> Any:
    return _scaled(X, LogisticRegression(C=10, max_iter=1000))


def kernel_learner(X: Matrix, gamma: float = 0.25) -> Any:
    features = RBFSampler(gamma=gamma / X.shape[1], n_components=300)
    return _scaled(X, features, LogisticRegression(C=100, max_iter=1000))


class ExtraTrees(ClassifierMixin, BaseEstimator):
    """Extremely randomised trees on this package's engine, for dense numbers.

    On small tables, scikit-learn's spend most of their time outside the trees.
    """

    def __init__(
        self, n_estimators: int = 30, max_features: Any = "sqrt", random_state: Seed = None
    ):
        self.n_estimators, self.max_features, self.random_state = (
            n_estimators,
            max_features,
            random_state,
        )

    def fit(self, X: Array, y: Array, sample_weight: Array | None = None) -> Self:
        self.classes_, codes = np.unique(y, return_inverse=True)
        share = X.shape[1] ** -0.5 if self.max_features == "sqrt" else self.max_features
        n_drawn = max(1, int(share * X.shape[1] + 1e-9))
        grower = Grower(X, len(self.classes_), max_features=n_drawn, random_cuts=True)
        rows, rng = np.arange(len(X)), make_rng(self.random_state)
        weight = np.ones(len(X)) if sample_weight is None else sample_weight
        self.trees_ = mean_of_trees(
            [grower.grow(rows, codes, weight, draw_seed(rng)) for _ in range(self.n_estimators)]
        )
        return self

    def predict_proba(self, X: Array) -> Array:
        proba = self.trees_(X)
        return proba / proba.sum(axis=1, keepdims=True)

    def predict(self, X: Array) -> Array:
        return self.classes_[self.trees_(X).argmax(axis=1)]


def forest_learner(X: Matrix, n_trees: int = 30, max_features: Any = "sqrt") -> Any:
    return (ExtraTreesClassifier if sparse.issparse(X) else ExtraTrees)(
        n_trees, max_features=max_features
    )


def three_learners(X: Matrix) -> list[Any]:
    return [linear_learner(X), kernel_learner(X), forest_learner(X)]


def five_learners(X: Matrix) -> list[Any]:
    return [*three_learners(X), kernel_learner(X, gamma=1.0), forest_learner(X, max_features=0.7)]
