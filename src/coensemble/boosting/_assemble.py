"""ASSEMBLE: AdaBoost with the ensemble's own labels on the unlabeled rows."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any

import numpy as np

from coensemble._utils.checks import check_option
from coensemble._utils.linalg import margins
from coensemble._utils.typing import Array, Seed
from coensemble.base import TrainingSet
from coensemble.boosting._loop import Booster
from coensemble.boosting._objective import Objective, Targets, Task, step_rule
from coensemble.meta import standardized_rows


class _PseudoMargin(Objective):
    """`Σ λ_i exp(-G_iy)`, where an unlabeled row's class is the ensemble's own."""

    def __init__(self, task: Task, first_labels: Array, unlabeled_weight: float):
        super().__init__(task)
        self.base = self.mass = task.row_weights(unlabeled_weight)
        self.y = np.r_[task.y, first_labels]

    def _refresh(self) -> None:
        # The weights are worked out afresh, since a running product goes stale when a label flips.
        G = self.scores()
        self.y = np.r_[self.task.y, G[self.task.n_labeled :].argmax(axis=1)]
        self.mass = self.base * np.exp(-G[np.arange(len(G)), self.y])

    def loss(self) -> float:
        return float(self.mass.sum())

    def targets(self, view: int) -> Targets:
        return self.task.subsample(self.y, self.mass)

    def step(self, view: int, predicted: Array) -> float:
        is_right = predicted == self.y
        return step_rule(self.mass @ is_right, self.mass @ ~is_right, self.task.n_classes)


class _ConfidentMargin(_PseudoMargin):
    """As its base, but an unlabeled row counts by the ensemble's confidence in its label.

    Exponential weights are largest where the labels are likeliest to be wrong, and soon outweigh
    the given ones. Here each class's unlabeled rows keep a fixed share of the labeled rows' weight,
    and the labeled rows alone decide a member's step.
    """

    def _refresh(self) -> None:
        super()._refresh()
        n, n_classes = self.task.n_labeled, self.task.n_classes
        weight, guesses = self.base[n:] * (margins(self.votes[0, n:]) + 1e-9), self.y[n:]
        wanted = np.bincount(self.task.y, self.base[:n]) * self.base[n:].sum() * self.mass[:n].sum()
        self.mass[n:] = (
            weight * (wanted / (np.bincount(guesses, weight, n_classes) + 1e-300))[guesses]
        )

    def step(self, view: int, predicted: Array) -> float:
        is_right, mass = (
            predicted[: self.task.n_labeled] == self.task.y,
            self.mass[: self.task.n_labeled],
        )
        return step_rule(mass @ is_right, mass @ ~is_right, self.task.n_classes)


@dataclass(eq=False, repr=False)
class AssembleClassifier(Booster):
    """AdaBoost that also widens the margin of unlabeled rows, under their current labels.

    Those labels follow the ensemble, and before that are the nearest labeled row's. Helps when
    classes are separated by regions of few rows. Without unlabeled rows it is SAMME.

    The published setting gives each unlabeled row the weight of a labeled one after the first
    round, and draws each member's rows from both kinds. Here every labeled row is always used.
    For the paper's loss, set `weighting="margin"`, `warm_up=0` and `learning_rate=1`.

    Parameters
    ----------
    estimator : classifier, default=None
        The weak learner. None means a shallow tree that draws its features at random.
    n_estimators : int, default=50
        The most rounds.
    unlabeled_weight : float, default=0.3
        The weight of all unlabeled rows together, where the labeled ones have 1.
    weighting : {"confidence", "margin"}, default="confidence"
        "margin" is the paper's: the less sure the ensemble is of an unlabeled row, the more it
        counts. With "confidence" the sure rows count most, in the class shares of the labels.
    learning_rate : float, default=0.2
        A factor on every step. The paper has 1, at which the first members can freeze the labels.
    warm_up : float, default=0.3
        The share of the rounds that see the labeled rows alone, or fewer once a member makes no
        mistake. The paper has none, and then the first, poor members label the other rows.
    sample_ratio : float, default=1.0
        The most unlabeled rows that a member is fitted on, per labeled row.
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
    Bennett, Demiriz and Maclin, "Exploiting unlabeled data in ensemble methods", KDD 2002.

    Examples
    --------
    >>> X = [[i / 10, i % 3 / 10] for i in range(20)] + [[9 + i / 10, 5] for i in range(20)]
    >>> y = ["a", None] * 10 + ["b", None] * 10
    >>> AssembleClassifier(random_state=0).fit(X, y).predict([[1, 0], [9, 5]]).tolist()
    ['a', 'b']
    """

    estimator: Any = None
    _: KW_ONLY
    n_estimators: int = 50
    unlabeled_weight: float = 0.3
    weighting: str = "confidence"
    learning_rate: float = 0.2
    warm_up: float = 0.3
    sample_ratio: float = 1.0
    random_state: Seed = None

    _is_multiclass = True

    def _objectives(self, data: TrainingSet) -> Callable[[Task], Objective]:
        from coensemble._utils.neighbors import nearest

        X, n_labeled = standardized_rows(data), len(data.y)
        first_labels = data.y[nearest(X[n_labeled:], X[:n_labeled], 1)[0][:, 0]]
        check_option(self.weighting, "weighting", ["confidence", "margin"])
        return partial(
            _PseudoMargin if self.weighting == "margin" else _ConfidentMargin,
            first_labels=first_labels,
            unlabeled_weight=self.unlabeled_weight,
        )
