"""Co-ensembling: the members of an ensemble label rows for each other."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from coensemble._utils.checks import check_option
from coensemble._utils.linalg import one_hot, total
from coensemble._utils.typing import Array, Seed, Table
from coensemble.base import TrainingSet
from coensemble.meta import five_learners, probabilities
from coensemble.wrapper._choosing import adopt_confident, check_limits
from coensemble.wrapper._loop import Assignment, Member, PseudoLabelLoop, vote


@dataclass(eq=False, repr=False)
class CoEnsembleClassifier(PseudoLabelLoop):
    """An ensemble in which each member learns from the rows that all the others agree on.

    Helps when the members are about equally accurate and make different mistakes, mostly with
    more than two classes. Weak members can outvote a strong one, and further iterations make
    the members alike, which is why one is the default.

    The defaults are Algorithm 1 of the thesis in its single-step form. Two points that it leaves
    open are settled as follows: all pseudo-labels of an iteration come from the members as they
    stood at its start, and retained rows stay in the training set of the member that got them.
    A tied vote goes to the first class, and equally confident rows are taken in order.

    Parameters
    ----------
    estimators : list of classifiers or of (name, classifier), default=None
        At least two members. None means logistic regression, two kernel models and two forests.
    threshold : float, default=0.7
        θ: the share of the other members that must agree on a row's class.
    n_iter : int, default=1
        The most iterations (`num_iter` in the thesis). 0 gives the supervised ensemble.
    max_pl : int, default=None
        The most rows that a member is given per iteration, the most confident first.
    retain_pl : bool, default=False
        Whether a member keeps its pseudo-labels for good, or gets fresh ones each iteration.
    voting : {"hard", "soft"}, default="hard"
        Whether members vote with their class or with their probabilities.
    n_jobs : int, default=None
        Members fitted at once; -1 uses every core.
    random_state : int, RandomState or None, default=None
        Seeds the members that have no seed of their own.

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
    van Engelen, "Semi-supervised Ensemble Learning", master's thesis, Leiden, 2018, §3.3.

    Examples
    --------
    >>> X = [[0.0], [0.2], [0.4], [5.0], [5.2], [5.4]]
    >>> y = ["low", None, None, None, None, "high"]
    >>> CoEnsembleClassifier(random_state=0).fit(X, y).transduction_.tolist()
    ['low', 'low', 'low', 'high', 'high', 'high']
    """

    estimators: list[Any] | None = None
    _: KW_ONLY
    threshold: float = 0.7
    n_iter: int = 1
    max_pl: int | None = None
    retain_pl: bool = False
    voting: str = "hard"
    n_jobs: int | None = None
    random_state: Seed = None

    def _fit(self, data: TrainingSet) -> None:
        check_option(self.voting, "voting", ["hard", "soft"])
        check_limits(self.threshold, self.max_pl)
        learners = self._members_or(five_learners(data.X), 2)
        self._precomputed = ("proba" if self.voting == "soft" else "predictions",)
        self._train(data, learners, self._assign)

    def _assign(self, members: list[Member]) -> Assignment:
        n_classes, soft = len(self.classes_), self.voting == "soft"
        votes = [each.proba if soft else one_hot(each.predictions, n_classes) for each in members]
        everyone = total(votes)
        others = [(everyone - own) / (len(members) - 1) for own in votes]
        return adopt_confident(
            members, others, self.threshold, self.retain_pl, lambda _, rows, __: rows[: self.max_pl]
        )

    def _predict_proba(self, X: Table) -> Array:
        soft = self.voting == "soft"
        votes = [
            probabilities(m, X) if soft else vote(m, X, self.classes_) for m in self.estimators_
        ]
        return np.mean(votes, axis=0)
