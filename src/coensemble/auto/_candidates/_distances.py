"""The distances that a candidate can learn from the labels before its learner is fitted."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from coensemble._engines import learners
from coensemble._engines.learners import Labeled
from coensemble._engines.transforms import Chain, Transform
from coensemble.auto._candidates import costs


@dataclass(frozen=True)
class Distance:
    """Maps that are learned one after another, and what that costs."""

    steps: tuple[Callable[[Labeled], Transform], ...]
    #: A map that rotates needs a matrix of features by features, so it gets the main components.
    max_features: int = 10_000
    seconds: Callable[[costs.Size], float] = costs.class_means

    def fit(self, data: Labeled) -> Transform:
        fitted = []
        for step in self.steps:
            fitted.append(step(data))
            data = replace(data, X=fitted[-1](data.X), sources=None)
        return Chain(fitted)


def _gradients(max_features: int, **settings: Any) -> Distance:
    return Distance((partial(learners.gradients, **settings),), max_features, costs.gradients)


_SOFT_SEPARATION = partial(learners.separation, power=0.5)

DISTANCES = {
    "separation": Distance((_SOFT_SEPARATION,)),
    "best_columns": Distance((partial(learners.separation, power=2, keep=20),)),
    "association": Distance((learners.association,)),
    "strong_association": Distance((partial(learners.association, power=2),)),
    "column_gradients": _gradients(10_000, diagonal=True, rounds=4),
    "soft_column_gradients": _gradients(10_000, diagonal=True, rounds=3, power=0.6),
    "gradients": _gradients(100),
    "soft_gradients": _gradients(100, power=0.5),
    "likelihood": Distance((learners.likelihood,), seconds=costs.likelihood),
    "level_means": Distance((learners.level_means,)),
    "within_classes": Distance((partial(learners.within_classes, shrinkage=0.03),), 100),
    "soft_within_classes": Distance((_SOFT_SEPARATION, learners.within_classes), 100),
    "discriminant": Distance((learners.discriminant,), 100),
    "strong_discriminant": Distance(
        (partial(learners.discriminant, shrinkage=0.3, floor=0.03),), 100
    ),
}
