"""Democratic co-learning: the majority teaches whoever dissents."""

from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any

import numpy as np

from coensemble._utils.linalg import one_hot, total
from coensemble._utils.typing import Array, Seed, Table
from coensemble.base import TrainingSet
from coensemble.meta import three_learners
from coensemble.wrapper._choosing import adopt_if_useful, error_rates
from coensemble.wrapper._loop import NO_LABEL, Assignment, Member, PseudoLabelLoop, vote


@dataclass(eq=False, repr=False)
class DemocraticCoLearningClassifier(PseudoLabelLoop):
    """Different learners, each taught the rows on which it dissents from the majority.

    A member keeps such rows for good if the noise rule says that they add more than their
    mistakes take away. Helps when the learners differ in kind; identical ones never dissent.
    The published learners are a tree, naive Bayes and three nearest neighbours. Accuracy is
    measured out of fold here, since on its own training rows a tree is always right.

    Parameters
    ----------
    estimators : list of classifiers, default=None
        At least three. None means logistic regression, a kernel model and a forest.
    n_iter : int, default=2
        The most rounds. Each cross-validates the members that changed.
    n_jobs : int, default=None
        Members fitted at once; -1 uses every core.
    random_state : int, RandomState or None, default=None
        Seeds all draws, and the learners that have no seed of their own.

    Attributes
    ----------
    estimators_ : list of classifiers
        The fitted members.
    weights_ : ndarray
        The middle of each member's accuracy interval. Members at 0.5 or less do not vote.
    rounds_, n_iter_, termination_condition_
        What happened; see `coensemble.wrapper`.
    classes_, transduction_, label_distributions_ : ndarray
        See `coensemble.base.SemiSupervisedClassifier`.

    References
    ----------
    Zhou and Goldman, "Democratic co-learning", ICTAI 2004.

    Examples
    --------
    >>> X = [[i / 10, i % 3 / 10] for i in range(20)] + [[9 + i / 10, 5] for i in range(20)]
    >>> y = ["a", None] * 10 + ["b", None] * 10
    >>> DemocraticCoLearningClassifier(random_state=0).fit(X, y).predict([[1, 0], [9, 5]]).tolist()
    ['a', 'b']
    """

    estimators: list[Any] | None = None
    _: KW_ONLY
    n_iter: int = 2
    n_jobs: int | None = None
    random_state: Seed = None

    _precomputed = ("predictions", "held_out")

    def _fit(self, data: TrainingSet) -> None:
        learners = self._members_or(three_learners(data.X), 3)
        members = self._train(data, learners, partial(self._assign, np.zeros(len(learners))))
        self.weights_ = np.array([np.mean(member.accuracy_interval()) for member in members])
        if self.weights_.max() <= 0.5:
            self._record_fallback("No member's accuracy is above 0.5, so all of them vote.")

    def _assign(self, mistakes: Array, members: list[Member]) -> Assignment:
        """Label the rows where a member dissents, and update its estimated `mistakes`."""
        intervals = np.array([member.accuracy_interval() for member in members])
        votes = [one_hot(member.predictions, len(self.classes_)) for member in members]
        weighted = total(w * each for w, each in zip(intervals.mean(axis=1), votes, strict=True))
        labels, counts = weighted.argmax(axis=1), total(votes)
        is_agreed = counts[np.arange(len(labels)), labels] > np.sort(counts, axis=1)[:, -2]
        pseudo = [member.pseudo.copy() for member in members]
        n_labeled, error = len(members[0].rows.data.y), 1 - intervals[:, 0].mean()
        for k, own in enumerate(pseudo):
            rows = np.flatnonzero(
                is_agreed & (members[k].predictions != labels) & (own == NO_LABEL)
            )
            mistakes[k] = adopt_if_useful(own, rows, labels, n_labeled, mistakes[k], error)
        reason = "no member dissented, or the majority was too unreliable"
        return Assignment(pseudo, reason, error_rates(pseudo, mistakes))

    def _predict_proba(self, X: Table) -> Array:
        is_trusted = (self.weights_ > 0.5) | (self.weights_.max() <= 0.5)
        trusted = np.flatnonzero(is_trusted)
        votes = np.array([vote(self.estimators_[k], X, self.classes_) for k in trusted])
        voters = votes.sum(axis=0)
        mean_weight = np.tensordot(self.weights_[trusted], votes, 1) / np.maximum(voters, 1)
        scores = (voters + 0.5) / (voters + 1) * mean_weight
        return scores / scores.sum(axis=1, keepdims=True)
