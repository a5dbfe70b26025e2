"""SERBoost: boosting with expectation regularisation."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression

from coensemble._utils.seeds import make_rng
from coensemble._utils.typing import Array, Seed
from coensemble.base import TrainingSet, take
from coensemble.boosting._loop import Booster
from coensemble.boosting._objective import MAX_STEP, Objective, Targets, Task, line_search
from coensemble.meta import fit_clone, probabilities, seeded_clone, standardized_rows


class _Expectation(Objective):
    """`Σ_L exp(-y F) + λ Σ_U exp(-z F) cosh F`, where `z` is twice the prior, less 1."""

    def __init__(self, task: Task, prior: Array, unlabeled_weight: float):
        super().__init__(task)
        self.base = task.row_weights(unlabeled_weight)
        z = 2 * prior[:, 1 if task.positive is None else task.positive] - 1
        # Every row's term is the mean of two exponentials of F, at these rates.
        self.rates = np.array([np.r_[-task.signs, 1 - z], np.r_[-task.signs, -1 - z]])
        self.terms = np.array([self.base, self.base]) / 2

    def _refresh(self) -> None:
        self.terms = self.base / 2 * np.exp(self.rates * self.margins())

    def loss(self) -> float:
        return float(self.terms.sum())

    def targets(self, view: int) -> Targets:
        return self.task.gradient_targets(-(self.rates * self.terms).sum(axis=0))

    def step(self, view: int, predicted: Array) -> float:
        rates, terms = (self.rates * (2 * predicted - 1)).ravel(), self.terms.ravel()
        return line_search(lambda step: terms @ np.exp(rates * step), MAX_STEP / 2)


@dataclass(eq=False, repr=False)
class SERBoostClassifier(Booster):
    """AdaBoost whose scores on the unlabeled rows should match the probabilities of a prior.

    Helps when the prior knows something that the weak learners miss, and hurts when it is wrong.
    Without unlabeled rows it is AdaBoost. The loss is a reconstruction.

    Parameters
    ----------
    estimator : classifier, default=None
        The weak learner. None means a shallow tree that draws its features at random.
    n_estimators : int, default=50
        The most rounds.
    prior : classifier with `predict_proba`, default=None
        Fitted on the labeled rows. None means logistic regression on standardised columns.
    unlabeled_weight : float, default=0.1
        The weight of all unlabeled rows together, where the labeled ones have 1.
    learning_rate : float, default=0.2
        A factor on every step. The paper has 1, at which the first members can freeze the labels.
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
    Saffari, Grabner and Bischof, "SERBoost: semi-supervised boosting with expectation
    regularization", ECCV 2008.

    Examples
    --------
    >>> X = [[i / 10, i % 3 / 10] for i in range(20)] + [[9 + i / 10, 5] for i in range(20)]
    >>> y = ["a", None] * 10 + ["b", None] * 10
    >>> SERBoostClassifier(random_state=0).fit(X, y).predict([[1, 0], [9, 5]]).tolist()
    ['a', 'b']
    """

    estimator: Any = None
    _: KW_ONLY
    n_estimators: int = 50
    prior: Any = None
    unlabeled_weight: float = 0.1
    learning_rate: float = 0.2
    sample_ratio: float = 1.0
    n_jobs: int | None = None
    random_state: Seed = None

    def _objectives(self, data: TrainingSet) -> Callable[[Task], Objective]:
        return partial(
            _Expectation, prior=self._prior(data), unlabeled_weight=self.unlabeled_weight
        )

    def _prior(self, data: TrainingSet) -> Array:
        if len(data.unlabeled) == 0:
            return np.zeros((0, len(data.classes)))
        if self.prior is None:
            X, learner = standardized_rows(data), LogisticRegression(C=10, max_iter=1000)
        else:
            X = take(data.X, data.rows)
            learner = seeded_clone(self.prior, make_rng(self.random_state))
        labeled, unlabeled = np.split(np.arange(len(data.rows)), [len(data.y)])
        model = fit_clone(learner, take(X, labeled), data.y, data.given_weight(data.labeled))
        return probabilities(model, take(X, unlabeled))
