"""RASCO: co-training on random subspaces."""

from dataclasses import KW_ONLY, dataclass
from functools import partial
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.utils import check_scalar

from coensemble._utils.checks import check_option, check_positive
from coensemble._utils.linalg import total
from coensemble._utils.seeds import make_rng
from coensemble._utils.typing import Array, Seed, Table
from coensemble.base import TrainingSet
from coensemble.meta import Columns, forest_learner, on_views
from coensemble.wrapper._choosing import draw_for_each, grow_shared_set
from coensemble.wrapper._loop import Assignment, Member, PseudoLabelLoop


@dataclass(eq=False, repr=False)
class RascoClassifier(PseudoLabelLoop):
    """Classifiers on random subsets of the columns, whose mean probabilities label rows for all.

    Helps when many columns repeat the same information, so that any half of them will do. Hurts
    when a few columns matter and most subsets miss them. The published setting is 30 single trees
    and 10 rounds, with `selection="confident"` and a small `growth`.

    Parameters
    ----------
    estimator : classifier with `predict_proba`, default=None
        None means 5 extremely randomised trees.
    n_estimators : int, default=10
        Number of subsets.
    max_features : float, default=0.5
        The share of the columns in each subset.
    n_iter : int, default=1
        The most rounds.
    growth : float, default=1.0
        Rows added per round, as a share of the labeled rows and in their class shares.
    selection : {"balanced", "confident"}, default="balanced"
        "confident" is the paper's rule: the surest rows join one set for all members, for good.
        With "balanced", each member gets a fresh random sample of its own in every round.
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
    Wang, Luo and Zeng, "A random subspace method for co-training", IJCNN 2008.

    Examples
    --------
    >>> X = [[i / 10, i % 3 / 10] for i in range(20)] + [[9 + i / 10, 5] for i in range(20)]
    >>> y = ["a", None] * 10 + ["b", None] * 10
    >>> RascoClassifier(random_state=0).fit(X, y).predict([[1, 0], [9, 5]]).tolist()
    ['a', 'b']
    """

    estimator: Any = None
    _: KW_ONLY
    n_estimators: int = 10
    max_features: float = 0.5
    n_iter: int = 1
    growth: float = 1.0
    selection: str = "balanced"
    n_jobs: int | None = None
    random_state: Seed = None

    _precomputed = ("proba",)

    def _fit(self, data: TrainingSet) -> None:
        check_option(self.selection, "selection", ["balanced", "confident"])
        check_positive(self, "n_estimators", kind=Integral)
        check_scalar(self.max_features, "max_features", Real, min_val=0, max_val=1)
        rng, n_features = make_rng(self.random_state), data.X.shape[1]
        size = max(1, int(self.max_features * n_features))
        subsets = [np.sort(rng.permutation(n_features)[:size]) for _ in range(self.n_estimators)]
        learners = on_views(
            self._given_learners() or [forest_learner(data.X, 5)], [*map(Columns, subsets)]
        )
        self._train(data, learners, partial(self._assign, make_rng(self.random_state)))

    def _assign(self, rng: np.random.RandomState, members: list[Member]) -> Assignment:
        proba = total(member.proba for member in members)
        if self.selection == "balanced":
            return draw_for_each(members, proba, self.growth, rng)
        return grow_shared_set(members, [proba], self.growth)

    def _predict_proba(self, X: Table) -> Array:
        return total(each.predict_proba(X) for each in self.estimators_) / len(self.estimators_)
