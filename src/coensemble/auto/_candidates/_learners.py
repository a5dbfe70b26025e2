"""The registry of built-in learners. All that the search knows of one is its entry here."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal

from coensemble._engines import learners
from coensemble.auto._candidates import _semi_supervised as semi
from coensemble.auto._candidates import costs

#: The values of a setting: a list to choose from, or a range to sample on a log scale.
Choices = list[Any] | tuple[float, float]


@dataclass(frozen=True)
class Learner:
    """A way to fit a `Transform`, its cost in `seconds`, and the `settings` worth tuning."""

    fit: Callable[..., Any]
    seconds: Callable[..., float]
    settings: dict[str, Choices] = field(default_factory=dict)
    #: What `fit` takes after the labeled rows: nothing, a `Pool` with its graphs, or unlabeled
    #: rows that it will label for itself.
    needs: Literal["labels", "graph", "unlabeled"] = "labels"
    #: The kinds of target that it works for.
    predicts: tuple[str, ...] = ("classes",)
    #: A wider view is reduced to this many principal components.
    max_features: int = 10_000
    #: Above these sizes it would cost more than the rest of the search together.
    max_outputs: int = 10**9
    max_nodes: int = 10**9
    #: Pseudo-labels are added only up to about this many training rows, if it has such a limit.
    max_rows: int | None = None
    #: If given, tuning tries these scalings and no other preparation.
    scalings: list[str] | None = None
    #: The only scaling that it can work on, if there is just one.
    only_scaling: str | None = None
    #: How many proposals of one batch may be of this learner.
    per_batch: int = 1


_EVERY_KIND = ("classes", "numbers", "tags")
_EITHER = partial(Learner, predicts=("classes", "numbers"))
_ANY = partial(Learner, predicts=_EVERY_KIND)
_KERNEL_METHOD = partial(_EITHER, seconds=costs.kernel, max_rows=learners.MAX_EXACT_ROWS)
_TREES = partial(_EITHER, scalings=["standard", "levels", "rows"])
_ON_GRAPH = partial(
    Learner, seconds=costs.propagation, needs="graph", max_features=100, max_nodes=25_000
)
_SELF_LABELING = partial(Learner, needs="unlabeled", max_features=100)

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
    # It is cheap and has the most to tune.
    "kernel_ridge": _KERNEL_METHOD(
        learners.kernel_ridge,
        settings=_KERNEL | {"ridge": (0.001, 3.0)},
        per_batch=2,
        predicts=_EVERY_KIND,
    ),
    "svm": _KERNEL_METHOD(
        learners.support_vectors, settings=_KERNEL | {"cost": (0.5, 500.0)}, max_outputs=30
    ),
    "logistic": Learner(learners.logistic, costs.linear, {"cost": (0.01, 100.0)}),
    "keywords": Learner(
        learners.keywords, costs.keywords, predicts=("classes", "tags"), only_scaling="sparse"
    ),
    "ridge": _ANY(learners.ridge, costs.least_squares, {"cost": (0.01, 100.0)}),
    "gaussian_process": _ANY(learners.gaussian_process, costs.gaussian_process),
    "ordinal": Learner(learners.ordinal, costs.ordinal),
    "gaussians": Learner(learners.gaussians, costs.gaussians, _GAUSSIANS, max_features=100),
    "neighbors": _ANY(learners.neighbors, costs.linear, {"k": [3, 5, 10, 15, 30]}),
    "forest": _TREES(
        learners.forest,
        costs.forest,
        {"extra": [True, False], "features": (0.4, 0.9), "leaf": [1, 2, 4]},
        predicts=_EVERY_KIND,
    ),
    "boosting": _TREES(
        learners.boosting,
        costs.boosting,
        {"leaves": [3, 4, 8, 16, 32], "leaf": [3, 5, 10, 20], "features": (0.2, 1.0)},
    ),
    "network": _ANY(
        learners.network, costs.linear, {"depth": [1, 2], "decay": (0.001, 1.0)}, max_features=100
    ),
    "spreading": _ON_GRAPH(semi.spreading, settings=_GRAPH | _ALPHA | {"balance": [True, False]}),
    "harmonic": _ON_GRAPH(semi.harmonic, settings=_GRAPH, predicts=_EVERY_KIND),
    "poisson": _ON_GRAPH(semi.poisson, settings=_GRAPH | _ALPHA),
    "laplacian_ridge": _ON_GRAPH(
        semi.laplacian_ridge,
        settings={"width": [0.5, 0.7, 1.0], "smoothness": (1.0, 100.0), "ridge": (0.001, 0.1)},
        predicts=("classes", "numbers"),
    ),
    "mixture": _SELF_LABELING(
        learners.gaussians,
        partial(costs.gaussians, iterates=True),
        _GAUSSIANS | {"heat": [1.0, 2.0]},
        max_features=80,
    ),
    # These three have no settings to tune, so they are never proposed: they are slow, and no
    # default search may depend on whether torch is there.
    "low_density": _SELF_LABELING(semi.low_density, costs.kernel),
    "co_forest": _SELF_LABELING(semi.co_forest, costs.forest, max_features=10_000),
    "neural": _SELF_LABELING(semi.neural, costs.linear, max_features=300),
    "self_training": _SELF_LABELING(
        semi.self_training,
        costs.linear,
        {"cost": (0.01, 10.0), "threshold": (0.6, 0.99), "retain_pl": [True, False]},
    ),
}
