"""AgreementBoost: several boosters that are penalised for disagreeing."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any

import numpy as np

from coensemble._utils.checks import check_option
from coensemble._utils.errors import InputError
from coensemble._utils.typing import Array, Seed
from coensemble.base import TrainingSet
from coensemble.boosting._loop import Booster
from coensemble.boosting._objective import (
    MAX_STEP,
    Objective,
    Targets,
    Task,
    binary_step_rule,
    line_search,
)
from coensemble.meta import make_views, on_views


class _Variance(Objective):
    """`Σ_v Σ_L exp(-y F_v) + η V Σ_U exp(s)`, where `s` is the variance of `F` over the V views."""

    def __init__(self, task: Task, n_views: int, unlabeled_weight: float):
        super().__init__(task, n_views)
        self.labeled, self.unlabeled = np.split(
            task.row_weights(unlabeled_weight), [task.n_labeled]
        )
        self._refresh()

    def _refresh(self) -> None:
        n_labeled = self.task.n_labeled
        F = np.array([self.margins(v) for v in range(len(self.total))])
        self.margin_terms = self.labeled * np.exp(-self.task.signs * F[:, :n_labeled])
        self._refresh_unlabeled(F[:, n_labeled:])

    def _refresh_unlabeled(self, F: Array) -> None:
        self.offsets = F - F.mean(axis=0)
        self.variance_terms = self.unlabeled * np.exp((self.offsets**2).mean(axis=0).clip(max=600))

    def loss(self) -> float:
        return float(self.margin_terms.sum() + len(self.total) * self.variance_terms.sum())

    def targets(self, view: int) -> Targets:
        labeled = self.task.signs * self.margin_terms[view]
        return self.task.gradient_targets(
            np.r_[labeled, -2 * self.offsets[view] * self.variance_terms]
        )

    def _right_and_wrong(self, view: int, predicted: Array) -> tuple[float, float]:
        """Return the loss of the labeled rows that a member gets right, and of the others."""
        is_right, terms = predicted[: self.task.n_labeled] == self.task.y, self.margin_terms[view]
        return terms @ is_right, terms @ ~is_right

    def step(self, view: int, predicted: Array) -> float:
        n_views, n_labeled = len(self.total), self.task.n_labeled
        right, wrong = self._right_and_wrong(view, predicted)
        rates = 2 / n_views * self.offsets[view] * (2 * predicted[n_labeled:] - 1)

        def loss(step: float) -> float:
            growth = np.exp(rates * step + step**2 * (n_views - 1) / n_views**2)
            return (
                right * np.exp(-step)
                + wrong * np.exp(step)
                + n_views * self.variance_terms @ growth
            )

        return line_search(loss, MAX_STEP / 2)


class _BoundedVariance(_Variance):
    """As its base, but each view is drawn to the mean of all, as far as that mean is sure.

    The exponential of the variance soon outweighs the labels, and most where the views are in
    doubt. Here a row's pull is bounded, and the labeled rows alone decide a member's step.
    """

    def _refresh_unlabeled(self, F: Array) -> None:
        consensus = np.tanh(F.mean(axis=0))
        self.pulls = self.unlabeled * consensus**2 * (consensus - np.tanh(F))

    def loss(self) -> float:
        return float(self.margin_terms.sum())

    def targets(self, view: int) -> Targets:
        labeled = self.task.signs * self.margin_terms[view]
        unlabeled = self.loss() / len(self.total) * self.pulls[view]
        return self.task.gradient_targets(np.r_[labeled, unlabeled])

    def step(self, view: int, predicted: Array) -> float:
        return binary_step_rule(*self._right_and_wrong(view, predicted))


@dataclass(eq=False, repr=False)
class AgreementBoostClassifier(Booster):
    """One AdaBoost per view or learner, with a penalty on their variance on unlabeled rows.

    Helps when each view or learner is good enough on its own, since agreement then rules out
    much of what each could overfit. Without unlabeled rows the boosters are independent. The loss
    is a reconstruction.

    Parameters
    ----------
    estimator : classifier, or a list with one per view, default=None
        The weak learner. None means a shallow tree that draws its features at random.
    n_estimators : int, default=50
        The most rounds, each of which adds a member per view.
    views : list of lists, None or {"random", "mutual_information", "pca", "learned"}
        Column names or positions for each view, or how to split the columns into two: at random
        (the default), by what each tells of the labels, as principal components, or so that
        each half tells the class.
        None gives all columns to each of several estimators.
    penalty : {"bounded", "exponential"}, default="bounded"
        "exponential" is the paper's: the exponential of the variance, which needs a weight near
        0.001. "bounded" draws each view to their mean on the rows that the mean is sure of.
    unlabeled_weight : float, default=0.5
        The weight of all unlabeled rows together, where the labeled ones have 1.
    learning_rate : float, default=0.2
        A factor on every step. The paper has 1, at which the first members can freeze the labels.
    warm_up : float, default=0.5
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
    Leskes, "The value of agreement, a new boosting algorithm", COLT 2005.

    Examples
    --------
    >>> X = [[i / 10, i % 3 / 10] for i in range(20)] + [[9 + i / 10, 5] for i in range(20)]
    >>> y = ["a", None] * 10 + ["b", None] * 10
    >>> AgreementBoostClassifier(random_state=0).fit(X, y).predict([[1, 0], [9, 5]]).tolist()
    ['a', 'b']
    """

    estimator: Any = None
    _: KW_ONLY
    n_estimators: int = 50
    views: Any = "random"
    penalty: str = "bounded"
    unlabeled_weight: float = 0.5
    learning_rate: float = 0.2
    warm_up: float = 0.5
    sample_ratio: float = 1.0
    n_jobs: int | None = None
    random_state: Seed = None

    def _objectives(self, data: TrainingSet) -> Callable[[Task], Objective]:
        check_option(self.penalty, "penalty", ["bounded", "exponential"])
        loss = _BoundedVariance if self.penalty == "bounded" else _Variance
        return partial(loss, n_views=self._n_views, unlabeled_weight=self.unlabeled_weight)

    def _learners(self, data: TrainingSet, rng: np.random.RandomState) -> list[Any]:
        learners = super()._learners(data, rng)
        if self.views is not None:
            learners = on_views(learners, make_views(self, data, rng))
        elif len(learners) < 2:
            raise InputError("With views=None, estimator must be a list of at least two.")
        self._n_views = len(learners)
        return learners
