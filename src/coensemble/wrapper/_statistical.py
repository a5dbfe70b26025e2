"""Statistical co-learning: two learners trade the regions in which they are reliable."""

from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any

import numpy as np

from coensemble._utils.errors import InputError
from coensemble._utils.linalg import total
from coensemble._utils.typing import Array, Seed, Table
from coensemble.base import TrainingSet
from coensemble.meta import forest_learner, linear_learner
from coensemble.wrapper._choosing import adopt_if_useful, error_rates
from coensemble.wrapper._loop import NO_LABEL, Assignment, Member, PseudoLabelLoop, vote


def _cells(model: Any, X: Table) -> Array:
    """Return each row's cell: its leaf in a single tree, or else a band of confidence."""
    if hasattr(model, "tree_") and hasattr(model, "apply"):
        return model.apply(X)
    if hasattr(model, "predict_proba"):
        return np.digitize(model.predict_proba(X).max(axis=1), [0.6, 0.85])
    return np.zeros(X.shape[0], dtype=int)


@dataclass(frozen=True, eq=False)
class _Reliability:
    """The lower bound of a member's accuracy, and both bounds in each of its cells."""

    overall: float
    by_cell: dict[int, list[float]]

    @classmethod
    def of(cls, member: Member) -> "_Reliability":
        cells = _cells(member.model, member.rows.labeled)
        by_cell = {int(cell): member.accuracy_interval(cells == cell) for cell in np.unique(cells)}
        return cls(member.accuracy_interval()[0], by_cell)

    def lower_bound(self, cells: Array) -> Array:
        values, index = np.unique(cells, return_inverse=True)
        lows = np.array([self.by_cell.get(cell, [0.0])[0] for cell in values.tolist()])
        return self.overall + lows[index] + 1e-9


@dataclass(eq=False, repr=False)
class StatisticalCoLearningClassifier(PseudoLabelLoop):
    """Two different learners, each labelling for the other the cells in which it is reliable.

    A cell is a leaf of a tree, or else one of three bands of confidence. A learner hands over a
    cell if its accuracy there may exceed the other's overall, and the noise rule agrees. Where
    the two disagree on a new row, the one with the higher lower bounds wins. Helps when the
    learners are good in different regions. The paper pairs two kinds of decision tree and uses
    ten folds; this is a reconstruction with five.

    Parameters
    ----------
    estimators : list of two classifiers, default=None
        None means logistic regression and a forest.
    n_iter : int, default=1
        The most rounds. Each cross-validates the members that changed.
    n_jobs : int, default=None
        Members fitted at once; -1 uses every core.
    random_state : int, RandomState or None, default=None
        Seeds all draws, and the learners that have no seed of their own.

    Attributes
    ----------
    estimators_ : list of classifiers
        The fitted members.
    rounds_, n_iter_, termination_condition_
        What happened; see `coensemble.wrapper`.
    classes_, transduction_, label_distributions_ : ndarray
        See `coensemble.base.SemiSupervisedClassifier`.

    References
    ----------
    Goldman and Zhou, "Enhancing supervised learning with unlabeled data", ICML 2000.

    Examples
    --------
    >>> X = [[i / 10, i % 3 / 10] for i in range(20)] + [[9 + i / 10, 5] for i in range(20)]
    >>> y = ["a", None] * 10 + ["b", None] * 10
    >>> StatisticalCoLearningClassifier(random_state=0).fit(X, y).predict([[1, 0], [9, 5]]).tolist()
    ['a', 'b']
    """

    estimators: list[Any] | None = None
    _: KW_ONLY
    n_iter: int = 1
    n_jobs: int | None = None
    random_state: Seed = None

    _precomputed = ("predictions", "held_out")

    def _fit(self, data: TrainingSet) -> None:
        learners = self._given_learners()
        learners = (
            [linear_learner(data.X), forest_learner(data.X)] if learners is None else learners
        )
        if len(learners) != 2:
            raise InputError(f"estimators must be two classifiers; got {len(learners)}.")
        members = self._train(data, learners, partial(self._assign, np.zeros(2)))
        self._reliability = [_Reliability.of(member) for member in members]

    def _assign(self, mistakes: Array, members: list[Member]) -> Assignment:
        """Label the other member's reliable cells, and update the estimated `mistakes`."""
        reliability = [_Reliability.of(member) for member in members]
        pseudo, n_labeled = (
            [member.pseudo.copy() for member in members],
            len(members[0].rows.data.y),
        )
        for k, (own, teacher) in enumerate(zip(pseudo, members[::-1], strict=True)):
            cells, labels = _cells(teacher.model, teacher.rows.unlabeled), teacher.predictions
            for cell, (low, high) in reliability[1 - k].by_cell.items():
                if high > reliability[k].overall:
                    rows = np.flatnonzero((cells == cell) & (own == NO_LABEL))
                    mistakes[k] = adopt_if_useful(
                        own, rows, labels, n_labeled, mistakes[k], 1 - low
                    )
        reason = "neither member was reliable enough in any cell"
        return Assignment(pseudo, reason, error_rates(pseudo, mistakes))

    def _predict_proba(self, X: Table) -> Array:
        scores = total(
            vote(model, X, self.classes_) * known.lower_bound(_cells(model, X))[:, None]
            for model, known in zip(self.estimators_, self._reliability, strict=True)
        )
        return scores / scores.sum(axis=1, keepdims=True)
