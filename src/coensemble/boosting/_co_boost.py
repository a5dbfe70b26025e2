"""CoBoost: AdaBoost on two views that label rows for each other."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any

import numpy as np

from coensemble._utils.checks import check_not_negative
from coensemble._utils.errors import InputError
from coensemble._utils.typing import Array, Seed
from coensemble.base import TrainingSet
from coensemble.boosting._loop import Booster
from coensemble.boosting._objective import Objective, Targets, Task, binary_step_rule
from coensemble.meta import make_views, on_views


class _CrossMargin(Objective):
    """`Σ_v Σ λ_i exp(-ỹ F_v)`, where an unlabeled `ỹ` is the sign of the other view's `F`."""

    def __init__(self, task: Task, unlabeled_weight: float, smoothing: float):
        super().__init__(task, n_views=2)
        self.base = task.row_weights(unlabeled_weight)
        self.smoothing = smoothing / task.weight.sum()

    def _signed_mass(self, view: int) -> Array:
        """Return each row's term signed by its label; 0 where the other view is undecided."""
        signs = np.r_[self.task.signs, np.sign(self.margins(1 - view)[self.task.n_labeled :])]
        return signs * self.base * np.exp(-signs * self.margins(view))

    def loss(self) -> float:
        return float(sum(np.abs(self._signed_mass(view)).sum() for view in range(2)))

    def targets(self, view: int) -> Targets:
        self.mass = self._signed_mass(view)
        return self.task.gradient_targets(self.mass)

    def step(self, view: int, predicted: Array) -> float:
        agreement = self.mass * (2 * predicted - 1) / np.abs(self.mass).sum()
        right, wrong = agreement.clip(min=0).sum(), -agreement.clip(max=0).sum()
        return binary_step_rule(right + self.smoothing, wrong + self.smoothing)


@dataclass(eq=False, repr=False)
class CoBoostClassifier(Booster):
    """Two AdaBoosts on two views, each taking the other's guesses as labels.

    Helps when each view is enough on its own and the views err independently. Without unlabeled
    rows it is two independent AdaBoosts. A step lowers its own view's term, but the sum can rise.
    The paper gives each unlabeled row the weight of a labeled one.

    Parameters
    ----------
    estimator : classifier, or a list with one per view, default=None
        The weak learner. None means a stump on a few features drawn at random.
    n_estimators : int, default=50
        The most rounds, each of which adds a member per view.
    views : list of lists or {"random", "mutual_information", "pca", "learned"}
        Column names or positions for each view, or how to split the columns into two: at random
        (the default), by what each tells of the labels, as principal components, or so that
        each half tells the class.
    unlabeled_weight : float, default=0.01
        The weight of all unlabeled rows together, where the labeled ones have 1.
    smoothing : float, default=1.0
        Rows of mean weight that are added to both the right and the wrong side of each step.
    learning_rate : float, default=0.4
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
    Collins and Singer, "Unsupervised models for named entity classification", EMNLP 1999.

    Examples
    --------
    >>> X = [[i / 10, i % 3 / 10] for i in range(20)] + [[9 + i / 10, 5] for i in range(20)]
    >>> y = ["a", None] * 10 + ["b", None] * 10
    >>> CoBoostClassifier(random_state=0).fit(X, y).predict([[1, 0], [9, 5]]).tolist()
    ['a', 'b']
    """

    # Deeper trees soon fit the labels, and then follow their own guesses.
    _default_depth = 1

    estimator: Any = None
    _: KW_ONLY
    n_estimators: int = 50
    views: Any = "random"
    unlabeled_weight: float = 0.01
    smoothing: float = 1.0
    learning_rate: float = 0.4
    sample_ratio: float = 1.0
    n_jobs: int | None = None
    random_state: Seed = None

    def _objectives(self, data: TrainingSet) -> Callable[[Task], Objective]:
        check_not_negative(self, "smoothing")
        return partial(
            _CrossMargin, unlabeled_weight=self.unlabeled_weight, smoothing=self.smoothing
        )

    def _learners(self, data: TrainingSet, rng: np.random.RandomState) -> list[Any]:
        views = make_views(self, data, rng)
        if len(views) != 2:
            raise InputError(f"CoBoost needs exactly two views; got {len(views)}.")
        return on_views(super()._learners(data, rng), views)
