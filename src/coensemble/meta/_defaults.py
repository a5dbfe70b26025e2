"""The classifiers that methods use when they are given none."""

from typing import Any

from scipy import sparse
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.kernel_approximation import RBFSampler
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from coensemble._utils.typing import Matrix


def _scaled(X: Matrix, *steps: Any) -> Any:
    return make_pipeline(StandardScaler(with_mean=not sparse.issparse(X)), *steps)


def linear_learner(X: Matrix) -> Any:
    return _scaled(X, LogisticRegression(C=10, max_iter=1000))


def kernel_learner(X: Matrix, gamma: float = 0.25) -> Any:
    features = RBFSampler(gamma=gamma / X.shape[1], n_components=300)
    return _scaled(X, features, LogisticRegression(C=100, max_iter=1000))


def forest_learner(n_trees: int = 30, max_features: Any = "sqrt") -> Any:
    return ExtraTreesClassifier(n_trees, max_features=max_features)


def three_learners(X: Matrix) -> list[Any]:
    return [linear_learner(X), kernel_learner(X), forest_learner()]


def five_learners(X: Matrix) -> list[Any]:
    return [*three_learners(X), kernel_learner(X, gamma=1.0), forest_learner(max_features=0.7)]
