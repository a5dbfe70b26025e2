"""Co-training: classifiers on different views label rows for each other."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from coensemble._utils.linalg import softmax, total
from coensemble._utils.seeds import make_rng
from coensemble._utils.typing import Array, Seed, Table
from coensemble.base import TrainingSet
from coensemble.meta import forest_learner, make_views, on_views
from coensemble.wrapper._choosing import grow_shared_set
from coensemble.wrapper._loop import Assignment, Member, PseudoLabelLoop


@dataclass(eq=False, repr=False)
class CoTrainingClassifier(PseudoLabelLoop):
    """One classifier per view; each adds its most confident rows to a shared training set.

    Helps when each view is enough on its own and the views err independently, such as a page's
    text and the links to it. Views that are split off one table seldom meet that. The members'
    probabilities are multiplied. The paper adds four rows per view for 30 rounds, from a random
    pool of 75, with naive Bayes; here all unlabeled rows compete.

    Parameters
    ----------
    estimator : classifier with `predict_proba`, or a list with one per view, default=None
        None means 30 extremely randomised trees.
    views : list of lists or {"random", "mutual_information", "pca", "learned"}
        Column names or positions for each view, or how to split the columns into two: at random
        (the default), by what each tells of the labels, as principal components, or so that
        each half tells the class.
    n_iter : int, default=1
        The most rounds. More help with views that are really independent, and harm with others.
    growth : float, default=0.2
        Rows added per round, as a share of the labeled rows and in their class shares.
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
    Blum and Mitchell, "Combining labeled and unlabeled data with co-training", COLT 1998.

    Examples
    --------
    >>> X = [[i / 10, i % 3 / 10] for i in range(20)] + [[9 + i / 10, 5] for i in range(20)]
    >>> y = ["a", None] * 10 + ["b", None] * 10
    >>> CoTrainingClassifier(random_state=0).fit(X, y).predict([[1, 0], [9, 5]]).tolist()
    ['a', 'b']
    """

    estimator: Any = None
    _: KW_ONLY
    views: Any = "random"
    n_iter: int = 1
    growth: float = 0.2
    n_jobs: int | None = None
    random_state: Seed = None

    _precomputed = ("proba",)

    def _fit(self, data: TrainingSet) -> None:
        views = make_views(self, data, make_rng(self.random_state))
        learners = on_views(self._given_learners() or [forest_learner(data.X)], views)
        self._train(data, learners, self._assign)

    def _assign(self, members: list[Member]) -> Assignment:
        return grow_shared_set(members, [member.proba for member in members], self.growth)

    def _predict_proba(self, X: Table) -> Array:
        # The floor keeps one view's zero from vetoing the others.
        return softmax(total(np.log(each.predict_proba(X) + 0.01) for each in self.estimators_))
