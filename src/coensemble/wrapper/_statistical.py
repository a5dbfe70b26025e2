"""Statistical co-learning: two learners trade the regions in which they are reliable."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from coensemble._utils.errors import InputError
from coensemble._utils.linalg import total
from coensemble._utils.statistics import worth
from coensemble._utils.typing import Array, Seed, Table
from coensemble.base import TrainingSet
from coensemble.meta import forest_learner, linear_learner
from coensemble.wrapper._loop import NO_LABEL, Exchange, Member, PseudoLabelLoop, vote


def _cells(model: Any, X: Table) -> Array:
    """The cell of each row: its leaf in a single tree, and otherwise a band of confidence."""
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

    def trust(self, cells: Array) -> Array:
        values, index = np.unique(cells, return_inverse=True)
        lows = np.array([self.by_cell.get(cell, [0.0])[0] for cell in values.tolist()])
        return self.overall + lows[index] + 1e-9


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

    def __init__(
        self,
        estimators: list[Any] | None = None,
        *,
        n_iter: int = 1,
        n_jobs: int | None = None,
        random_state: Seed = None,
    ):
        self.estimators = estimators
        self.n_iter = n_iter
        self.n_jobs = n_jobs
        self.random_state = random_state

    _consults = ("guesses", "held_out")

    def _fit(self, data: TrainingSet) -> None:
        learners = self._given_learners()
        learners = [linear_learner(data.X), forest_learner()] if learners is None else learners
        if len(learners) != 2:
            raise InputError(f"estimators must be two classifiers; got {len(learners)}.")
        members = self._train(data, learners, partial(self._exchange, np.zeros(2)))
        self.estimators_ = [member.model for member in members]
        self._reliability = [_Reliability.of(member) for member in members]

    def _exchange(self, mistakes: Array, members: list[Member]) -> Exchange:
        """`mistakes` holds how many wrong labels each member is estimated to have been given."""
        reliability, pseudo, errors = [_Reliability.of(member) for member in members], [], []
        for k, student in enumerate(members):
            teacher, own = members[1 - k], student.pseudo.copy()
            cells = _cells(teacher.model, teacher.rows.unlabeled)
            size = len(student.rows.data.y) + np.sum(own != NO_LABEL)
            for cell, (low, high) in reliability[1 - k].by_cell.items():
                rows = np.flatnonzero((cells == cell) & (own == NO_LABEL))
                wrong = mistakes[k] + (1 - low) * len(rows)
                pays = worth(size + len(rows), wrong) > worth(size, mistakes[k])
                if high > reliability[k].overall and pays:
                    own[rows], mistakes[k], size = teacher.guesses[rows], wrong, size + len(rows)
            pseudo.append(own)
            errors.append(float(mistakes[k] / max(np.sum(own != NO_LABEL), 1)))
        return Exchange(pseudo, "neither member was reliable enough in any cell", errors)

    def _predict_proba(self, X: Table) -> Array:
        scores = total(
            vote(model, X, self.classes_) * known.trust(_cells(model, X))[:, None]
            for model, known in zip(self.estimators_, self._reliability, strict=True)
        )
        return scores / scores.sum(axis=1, keepdims=True)
