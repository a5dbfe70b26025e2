"""Tanha's ensemble co-training: several different learners, and the noise rule."""

from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any

import numpy as np

from coensemble._utils.linalg import one_hot, total
from coensemble._utils.statistics import NoiseRule
from coensemble._utils.typing import Array, Seed, Table
from coensemble.base import TrainingSet
from coensemble.meta import probabilities, three_learners
from coensemble.wrapper._choosing import check_limits, replace_with, sort_descending
from coensemble.wrapper._loop import Assignment, Member, PseudoLabelLoop


@dataclass(eq=False, repr=False)
class EnsembleCoTrainingClassifier(PseudoLabelLoop):
    """Different learners, each taught the rows on which a confident majority of the others agree.

    A member takes new rows only if they are more than its last ones and hold fewer mistakes, as
    estimated out of fold on the labeled rows. Helps when the learners are about equally good and
    differ in kind. The paper's error estimate and defaults were not available, so this is a
    reconstruction from its idea.

    Parameters
    ----------
    estimators : list of classifiers with `predict_proba`, default=None
        At least three. None means logistic regression, a kernel model and a forest.
    threshold : float, default=0.75
        The mean probability that the other members must give their majority's class.
    n_iter : int, default=3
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
    Tanha, van Someren and Afsarmanesh, "Disagreement-based co-training", ICTAI 2011.

    Examples
    --------
    >>> X = [[i / 10, i % 3 / 10] for i in range(20)] + [[9 + i / 10, 5] for i in range(20)]
    >>> y = ["a", None] * 10 + ["b", None] * 10
    >>> EnsembleCoTrainingClassifier(random_state=0).fit(X, y).predict([[1, 0], [9, 5]]).tolist()
    ['a', 'b']
    """

    estimators: list[Any] | None = None
    _: KW_ONLY
    threshold: float = 0.75
    n_iter: int = 3
    n_jobs: int | None = None
    random_state: Seed = None

    _precomputed = ("proba", "held_out")

    def _fit(self, data: TrainingSet) -> None:
        check_limits(self.threshold, None)
        learners = self._members_or(three_learners(data.X), 3)
        assign = partial(self._assign, [NoiseRule() for _ in learners])
        self._train(data, learners, assign)

    def _majority(self, probas: list[Array]) -> tuple[Array, Array]:
        """Return the rows with a confident majority, most confident first, and all labels."""
        votes = total(one_hot(each.argmax(axis=1), each.shape[1]) for each in probas)
        labels, everyone = votes.argmax(axis=1), np.arange(len(votes))
        confidence = total(each[everyone, labels] for each in probas) / len(probas)
        is_sure = (confidence >= self.threshold) & (confidence > 0)
        rows = np.flatnonzero((2 * votes[everyone, labels] > len(probas)) & is_sure)
        return sort_descending(rows, confidence[rows]), labels

    def _assign(self, rules: list[NoiseRule], members: list[Member]) -> Assignment:
        y, pseudo = members[0].rows.data.y, []
        for member, rule in zip(members, rules, strict=True):
            others = [each for each in members if each is not member]
            checked, checks = self._majority([each.held_out for each in others])
            error = np.mean(checks[checked] != y[checked]) if len(checked) else 1.0
            offered, labels = self._majority([each.proba for each in others])
            taken = offered[: rule.admit(float(error), len(offered))]
            pseudo.append(replace_with(member, taken, labels))
        reason = f"majorities seldom reached threshold={self.threshold:.3g}, or were often wrong"
        return Assignment(pseudo, reason, [rule.error for rule in rules])

    def _predict_proba(self, X: Table) -> Array:
        return np.mean([probabilities(each, X) for each in self.estimators_], axis=0)
