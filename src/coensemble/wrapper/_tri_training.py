"""Tri-training: two classifiers that agree teach the third."""

from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any

import numpy as np

from coensemble._utils.errors import InputError
from coensemble._utils.seeds import make_rng
from coensemble._utils.statistics import NoiseRule
from coensemble._utils.typing import Array, Seed, Table
from coensemble.base import TrainingSet
from coensemble.meta import bootstrap_with_every_class, forest_learner
from coensemble.wrapper._choosing import replace_with
from coensemble.wrapper._loop import Assignment, Member, PseudoLabelLoop, predict_codes, vote


@dataclass(eq=False, repr=False)
class TriTrainingClassifier(PseudoLabelLoop):
    """Three classifiers, each of which learns from the rows on which the other two agree.

    It needs neither views nor probabilities. A member takes new rows only if, by the error of the
    other two on the labeled rows, they are more than its last ones and hold fewer mistakes.
    Helps unstable learners, partly just because the members start on bootstrap samples and end on
    all labels. The paper uses single trees, networks and naive Bayes. One departure: a class that
    a bootstrap sample misses is added to it.

    Parameters
    ----------
    estimator : classifier, or a list of three, default=None
        None means 10 extremely randomised trees.
    n_iter : int, default=20
        The most rounds; the noise rule usually stops them sooner.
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
    Zhou and Li, "Tri-training: exploiting unlabeled data using three classifiers", 2005.

    Examples
    --------
    >>> X = [[i / 10, i % 3 / 10] for i in range(20)] + [[9 + i / 10, 5] for i in range(20)]
    >>> y = ["a", None] * 10 + ["b", None] * 10
    >>> TriTrainingClassifier(random_state=0).fit(X, y).predict([[1, 0], [9, 5]]).tolist()
    ['a', 'b']
    """

    estimator: Any = None
    _: KW_ONLY
    n_iter: int = 20
    n_jobs: int | None = None
    random_state: Seed = None

    _precomputed = ("predictions",)

    def _fit(self, data: TrainingSet) -> None:
        learners = self._given_learners() or [forest_learner(data.X, 10)]
        if len(learners) not in (1, 3):
            raise InputError(f"estimator must be one classifier or three; got {len(learners)}.")
        rng = make_rng(self.random_state)
        assign = partial(self._assign, [NoiseRule() for _ in range(3)], rng)
        samples = [bootstrap_with_every_class(data.y, rng) for _ in range(3)]
        self._train(data, (learners * 3)[:3], assign, samples)

    def _assign(
        self, rules: list[NoiseRule], rng: np.random.RandomState, members: list[Member]
    ) -> Assignment:
        rows = members[0].rows
        checks = [predict_codes(member.model, rows.labeled, self.classes_) for member in members]
        pseudo = []
        for k, rule in enumerate(rules):
            agreed = checks[k - 1] == checks[k - 2]
            error = np.mean(checks[k - 1][agreed] != rows.data.y[agreed]) if agreed.any() else 1.0
            offered = np.flatnonzero(members[k - 1].predictions == members[k - 2].predictions)
            taken = rng.permutation(offered)[: rule.admit(float(error), len(offered))]
            pseudo.append(replace_with(members[k], taken, members[k - 1].predictions))
        reason = "where two members agreed on a labeled row, they were wrong too often"
        return Assignment(pseudo, reason, [rule.error for rule in rules])

    def _predict_proba(self, X: Table) -> Array:
        return np.mean([vote(each, X, self.classes_) for each in self.estimators_], axis=0)
