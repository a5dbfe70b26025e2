"""The classifiers that wrapper methods use when they are given none."""

from typing import Any

from sklearn.ensemble import ExtraTreesClassifier
from sklearn.kernel_approximation import RBFSampler
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler


def linear_learner(*, center: bool) -> Any:
    return make_pipeline(StandardScaler(with_mean=center), LogisticRegression(C=10, max_iter=1000))


def diverse_learners(n_features: int, *, center: bool) -> list[Any]:
    """A linear model, a smooth and a local kernel model, and two kinds of forest."""
    kernel_models = [
        make_pipeline(
            StandardScaler(with_mean=center),
            RBFSampler(gamma=gamma / n_features, n_components=500),
            LogisticRegression(C=100, max_iter=1000),
        )
        for gamma in (0.25, 1.0)
    ]
    forests = [ExtraTreesClassifier(50, max_features=share) for share in ("sqrt", 0.7)]
    return [linear_learner(center=center), *kernel_models, *forests]
