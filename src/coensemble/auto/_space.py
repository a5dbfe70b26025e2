"""What the search can choose from: learners, learned distances, and their settings."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal

from coensemble._engines import learners
from coensemble._engines.learners import Labeled
from coensemble._engines.transforms import Transform
from coensemble.auto import _semi_supervised as semi

#: The values of a setting: a list to choose from, or a range to sample on a log scale.
Choices = list[Any] | tuple[float, float]


@dataclass(frozen=True)
class Learner:
    """A way to fit, and the settings that are worth trying.

    `needs` says what `fit` takes after the labeled rows: nothing, a `Pool` with its graphs, or
    unlabeled rows that it will label for itself. `predicts` says for which targets it works.
    """

    fit: Callable[..., Any]
    settings: dict[str, Choices] = field(default_factory=dict)
    needs: Literal["labels", "graph", "unlabeled"] = "labels"
    max_features: int = 10_000
    predicts: tuple[str, ...] = ("classes",)


_EITHER = partial(Learner, predicts=("classes", "numbers"))
_KERNEL: dict[str, Choices] = {"kernel": ["gaussian", "laplace"], "width": (0.3, 3.0)}
_GRAPH: dict[str, Choices] = {"k": [5, 7, 10, 15, 20], "decay": [4.0, 7.0, 12.0]}
_GAUSSIANS: dict[str, Choices] = {
    "components": [1, 2, 3],
    "covariance": ["full", "tied", "diagonal"],
    "pooling": (0.05, 1.0),
    "shrinkage": (0.001, 0.5),
}
_ALPHA: dict[str, Choices] = {"alpha": [0.8, 0.9, 0.95, 0.99, 0.999]}

LEARNERS = {
    "kernel_ridge": _EITHER(learners.kernel_ridge, _KERNEL | {"ridge": (0.001, 3.0)}),
    "svm": _EITHER(learners.support_vectors, _KERNEL | {"cost": (0.5, 500.0)}),
    "logistic": Learner(learners.logistic, {"cost": (0.01, 100.0)}),
    "ridge": Learner(learners.ridge, {"cost": (0.01, 100.0)}, predicts=("numbers",)),
    "gaussians": Learner(learners.gaussians, _GAUSSIANS, max_features=100),
    "neighbors": _EITHER(learners.neighbors, {"k": [3, 5, 10, 15, 30]}),
    "forest": _EITHER(
        learners.forest, {"extra": [True, False], "features": (0.4, 0.9), "leaf": [1, 2, 4]}
    ),
    "boosting": _EITHER(
        learners.boosting,
        {"leaves": [3, 4, 8, 16, 32], "leaf": [3, 5, 10, 20], "features": (0.2, 1.0)},
    ),
    "network": _EITHER(
        learners.network, {"depth": [1, 2], "decay": (0.001, 1.0)}, max_features=100
    ),
    "spreading": Learner(
        semi.spreading, _GRAPH | _ALPHA | {"balance": [True, False]}, "graph", max_features=100
    ),
    "harmonic": _EITHER(semi.harmonic, _GRAPH, "graph", max_features=100),
    "poisson": Learner(semi.poisson, _GRAPH | _ALPHA, "graph", max_features=100),
    "laplacian_ridge": _EITHER(
        semi.laplacian_ridge,
        {"width": [0.5, 0.7, 1.0], "smoothness": (1.0, 100.0), "ridge": (0.001, 0.1)},
        "graph",
        max_features=100,
    ),
    "mixture": Learner(
        learners.gaussians, _GAUSSIANS | {"heat": [1.0, 2.0]}, "unlabeled", max_features=80
    ),
    # These have no settings to tune, so they are never proposed: they are slow, and no default
    # search may depend on whether torch is there.
    "low_density": Learner(semi.low_density, needs="unlabeled", max_features=100),
    "co_forest": Learner(semi.co_forest, needs="unlabeled"),
    "neural": Learner(semi.neural, needs="unlabeled", max_features=300),
    "self_training": Learner(
        semi.self_training,
        {"cost": (0.01, 10.0), "threshold": (0.6, 0.99), "retain_pl": [True, False]},
        "unlabeled",
        max_features=100,
    ),
}


@dataclass(frozen=True)
class Distance:
    """Maps that are learned from the labels, one after another, before the learner is fitted."""

    steps: tuple[Callable[[Labeled], Transform], ...]
    #: A map that rotates needs a matrix of features by features, so it gets the main components.
    max_features: int = 10_000


_SOFT_SEPARATION = partial(learners.separation, power=0.5)

DISTANCES = {
    "separation": Distance((_SOFT_SEPARATION,)),
    "best_columns": Distance((partial(learners.separation, power=2, keep=20),)),
    "association": Distance((learners.association,)),
    "strong_association": Distance((partial(learners.association, power=2),)),
    "column_gradients": Distance((partial(learners.gradients, diagonal=True, rounds=4),)),
    "soft_column_gradients": Distance(
        (partial(learners.gradients, diagonal=True, rounds=3, power=0.6),)
    ),
    "gradients": Distance((learners.gradients,), 100),
    "soft_gradients": Distance((partial(learners.gradients, power=0.5),), 100),
    "within_classes": Distance((partial(learners.within_classes, shrinkage=0.03),), 100),
    "soft_within_classes": Distance((_SOFT_SEPARATION, learners.within_classes), 100),
    "discriminant": Distance((learners.discriminant,), 100),
    "strong_discriminant": Distance(
        (partial(learners.discriminant, shrinkage=0.3, floor=0.03),), 100
    ),
}
