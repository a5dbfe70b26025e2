"""Semi-supervised MarginBoost."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any

import numpy as np

from coensemble._utils.typing import Array, Seed
from coensemble.base import TrainingSet
from coensemble.boosting._loop import Booster
from coensemble.boosting._objective import Objective, Targets, Task, line_search


class _SquaredMargin(Objective):
    """`Σ_L exp(-y g) + λ Σ_U exp(-g²)`, where `g` is `F` over the sum of the steps."""

    def __init__(self, task: Task, unlabeled_weight: float):
        super().__init__(task)
        self.base, self.g = task.row_weights(unlabeled_weight), np.zeros(len(task.weight))

    def _terms(self, g: Array) -> Array:
        return self.base * np.exp(-g * np.r_[self.task.signs, g[self.task.n_labeled :]])

    def _refresh(self) -> None:
        self.g = (self.votes[0, :, 1] - self.votes[0, :, 0]) / self.total[0]

    def loss(self) -> float:
        return float(self._terms(self.g).sum())

    def targets(self, view: int) -> Targets:
        slopes = np.r_[self.task.signs, 2 * self.g[self.task.n_labeled :]]
        return self.task.gradient_targets(slopes * self._terms(self.g))

    def step(self, view: int, predicted: Array) -> float:
        if self.total[0] == 0:
            return 1.0
        towards = 2 * predicted - 1 - self.g
        share = line_search(lambda share: self._terms(self.g + share * towards).sum(), 0.99)
        return self.total[0] * share / (1 - share)


@dataclass(eq=False, repr=False)
class MarginBoostClassifier(Booster):
    """Boosting of a normalised score whose square is the margin of an unlabeled row.

    Helps when classes are separated by regions of few rows. The normalised score limits how
    hard it fits, so it suits noisy labels better than hard problems.
    The paper needs a semi-supervised weak learner; this variant fits any learner to the signs of
    the gradient. No published defaults were available.

    Parameters
    ----------
    estimator : classifier, default=None
        The weak learner. None means a shallow tree that draws its features at random.
    n_estimators : int, default=50
        The most rounds.
    unlabeled_weight : float, default=0.1
        The weight of all unlabeled rows together, where the labeled ones have 1.
    warm_up : float, default=0.2
        The share of the rounds that see the labeled rows alone, or fewer once a member makes no
        mistake. The paper has none, and then the first, poor members label the other rows.
    sample_ratio : float, default=1.0
        The most unlabeled rows that a member is fitted on, per labeled row.
    n_jobs : int, default=None
        Classes boosted at once, each against the rest; -1 uses every core.
    random_state : int, RandomState or None, default=None
        Seeds all draws, and the learner if it has no seed of its own.

    Attributes
    ----------
    ensembles_, rounds_, termination_condition_
        The members and how they came about; see `coensemble.boosting`.
    classes_, transduction_, label_distributions_ : ndarray
        See `coensemble.base.SemiSupervisedClassifier`.

    References
    ----------
    d'Alché-Buc, Grandvalet and Ambroise, "Semi-supervised MarginBoost", NIPS 2001.

    Examples
    --------
    >>> X = [[i / 10, i % 3 / 10] for i in range(20)] + [[9 + i / 10, 5] for i in range(20)]
    >>> y = ["a", None] * 10 + ["b", None] * 10
    >>> MarginBoostClassifier(random_state=0).fit(X, y).predict([[1, 0], [9, 5]]).tolist()
    ['a', 'b']
    """

    estimator: Any = None
    _: KW_ONLY
    n_estimators: int = 50
    unlabeled_weight: float = 0.1
    warm_up: float = 0.2
    sample_ratio: float = 1.0
    n_jobs: int | None = None
    random_state: Seed = None

    def _objectives(self, data: TrainingSet) -> Callable[[Task], Objective]:
        return partial(_SquaredMargin, unlabeled_weight=self.unlabeled_weight)
