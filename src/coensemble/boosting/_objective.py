"""A boosting task, its loss, and the row weights and steps that follow from the loss."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize_scalar

from coensemble._utils.statistics import weighted_sample
from coensemble._utils.typing import Array

#: A member that makes no mistake would get an infinite weight.
MAX_STEP = 10.0
# Beyond this, exponentials of scores and their products overflow.
_MAX_SCORE = 300.0


@dataclass(frozen=True, eq=False)
class Task:
    """One boosting problem. Rows count the labeled ones first, and the unlabeled ones after."""

    y: Array
    weight: Array
    n_classes: int
    #: The most unlabeled rows that one member is fitted on.
    sample_size: int
    rng: np.random.RandomState
    #: The class that is 1 here, if this task is one class against the rest.
    positive: int | None = None

    @property
    def n_labeled(self) -> int:
        return len(self.y)

    @property
    def n_unlabeled(self) -> int:
        return len(self.weight) - len(self.y)

    @property
    def signs(self) -> Array:
        return 2.0 * self.y - 1

    def row_weights(self, unlabeled_weight: float) -> Array:
        """Return weights that sum to 1 on the labeled rows and `unlabeled_weight` on the rest."""
        labeled, rest = np.split(self.weight, [self.n_labeled])
        return np.r_[labeled / labeled.sum(), unlabeled_weight * rest / max(rest.sum(), 1e-300)]

    def subsample(self, y: Array, weight: Array) -> "Targets":
        """Return all labeled rows, and a sample of the unlabeled that carries all their weight.

        Fitting on every unlabeled row would cost far more, for much the same member.
        """
        n, rest = self.n_labeled, weight[self.n_labeled :]
        rows, share = np.flatnonzero(rest), 1.0
        if len(rows) > self.sample_size:
            # Evenly spaced points on the running total draw each row in proportion to its weight.
            bounds, share = np.cumsum(rest), rest.sum() / self.sample_size
            points = (np.arange(self.sample_size) + self.rng.uniform()) * share
            drawn = np.minimum(np.searchsorted(bounds, points), len(rest) - 1)
            rest = np.bincount(drawn)
            rows = np.flatnonzero(rest)
        every = np.r_[np.arange(n), n + rows]
        return Targets(every, y[every], np.r_[weight[:n], share * rest[rows]])

    def gradient_targets(self, gradient: Array) -> "Targets":
        """Return two-class targets: the signs of the negative `gradient`, weighted by size."""
        return self.subsample((gradient > 0).astype(int), np.abs(gradient))

    def confident_sample(self, labels: Array, confidence: Array) -> "Targets":
        """Return all labeled rows and unlabeled ones drawn by `confidence`, with their weights."""
        drawn = weighted_sample(confidence, self.sample_size, self.rng)
        rows = np.r_[np.arange(self.n_labeled), self.n_labeled + drawn]
        return Targets(rows, np.r_[self.y, labels[drawn]], self.weight[rows])


@dataclass(frozen=True, eq=False)
class Targets:
    """The rows, classes and weights that the next member is fitted to."""

    rows: Array
    y: Array
    weight: Array


class Objective(ABC):
    """A loss of the ensemble's scores. `votes[v, i, k]` sums the steps of view v's votes for k."""

    def __init__(self, task: Task, n_views: int = 1):
        self.task = task
        self.votes = np.zeros((n_views, len(task.weight), task.n_classes))
        self.total = np.zeros(n_views)

    @abstractmethod
    def targets(self, view: int) -> Targets: ...

    @abstractmethod
    def step(self, view: int, predicted: Array) -> float:
        """Return the weight of a member with these predictions; 0 or less if it does not help."""

    @abstractmethod
    def loss(self) -> float: ...

    def add(self, view: int, predicted: Array, step: float) -> None:
        self.votes[view, np.arange(len(predicted)), predicted] += step
        self.total[view] += step
        self._refresh()

    def _refresh(self) -> None:  # noqa: B027
        """Recompute whatever depends on the votes."""

    def scores(self) -> Array:
        """Return G, the multiclass scores: the votes less their mean."""
        return (self.votes[0] - self.total[0] / self.task.n_classes).clip(-_MAX_SCORE, _MAX_SCORE)

    def margins(self, view: int = 0) -> Array:
        """Return F, the two-class scores: the votes for class 1 less those for class 0."""
        return (self.votes[view, :, 1] - self.votes[view, :, 0]).clip(-_MAX_SCORE, _MAX_SCORE)


def step_rule(right: float, wrong: float, n_classes: int) -> float:
    """Return the step that minimises an exponential loss of G, from a member's weighted hits."""
    if right <= 0:
        return 0.0
    return min(np.log((n_classes - 1) * right) - np.log(max(wrong, 1e-300)), MAX_STEP)


def binary_step_rule(right: float, wrong: float) -> float:
    """Return the step that minimises an exponential loss of F, which moves twice as far as G."""
    return step_rule(right, wrong, 2) / 2


def line_search(loss: Callable[[float], float], largest: float = MAX_STEP) -> float:
    """Return the best step of a loss with one minimum, or 0 if none lowers it."""
    with np.errstate(over="ignore", invalid="ignore"):
        best = minimize_scalar(loss, bounds=(0, largest), method="bounded", options={"xatol": 1e-3})
    return float(best.x) if best.fun < loss(0) else 0.0
