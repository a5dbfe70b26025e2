"""Tanha's Multi-SemiAdaBoost."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any

from sklearn.tree import DecisionTreeClassifier

from coensemble._utils.checks import check_option
from coensemble._utils.typing import Seed
from coensemble.base import TrainingSet
from coensemble.boosting._consistency import Consistency
from coensemble.boosting._loop import Booster
from coensemble.boosting._objective import Objective, Task
from coensemble.boosting._similarity import similarity


@dataclass(eq=False, repr=False)
class MultiSemiAdaBoostClassifier(Booster):
    """Multiclass AdaBoost that also asks similar rows to get similar scores.

    Its loss adds to AdaBoost's a term for unlabeled rows near labeled ones and a term for
    unlabeled rows near each other. Each round, the unlabeled rows whose neighbours most clearly
    favour one class join the labeled ones. Helps when near neighbours share a class. Without
    unlabeled rows it is SAMME.

    The loss is reconstructed from the abstracts and a public port, whose setting is 20 rounds,
    15% of the rows per round and a full similarity matrix; here that is a sparse graph.

    Parameters
    ----------
    estimator : classifier, default=None
        The weak learner. None means a tree with at least three rows in a leaf, which draws its
        features at random. The graph terms keep the steps small, so shallow trees would underfit.
    n_estimators : int, default=50
        The most rounds.
    unlabeled_weight : float, default=1.0
        A factor on the constants of the two unlabeled terms, 1 / n and 1 / (2 u).
    step : {"exact", "published"}, default="exact"
        The published step holds the neighbours' scores fixed, so the loss can rise; the exact
        one minimises the loss.
    n_neighbors : int, default=10
        Similar rows per row; see `coensemble.graph.neighbor_graph`.
    learning_rate : float, default=0.1
        A factor on every step. The paper has 1, at which the first members can freeze the labels.
    sample_ratio : float, default=1.0
        The most unlabeled rows that a member is fitted on, per labeled row.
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
    Tanha, van Someren and Afsarmanesh, "Boosting for multiclass semi-supervised learning",
    Pattern Recognition Letters, 2014.

    Examples
    --------
    >>> X = [[i / 10, i % 3 / 10] for i in range(20)] + [[9 + i / 10, 5] for i in range(20)]
    >>> y = ["a", None] * 10 + ["b", None] * 10
    >>> MultiSemiAdaBoostClassifier(random_state=0).fit(X, y).predict([[1, 0], [9, 5]]).tolist()
    ['a', 'b']
    """

    estimator: Any = None
    _: KW_ONLY
    n_estimators: int = 50
    unlabeled_weight: float = 1.0
    step: str = "exact"
    n_neighbors: int = 10
    learning_rate: float = 0.1
    sample_ratio: float = 1.0
    random_state: Seed = None

    _is_multiclass = True

    def _default_learner(self, n_classes: int) -> Any:
        return DecisionTreeClassifier(min_samples_leaf=3, max_features="sqrt")

    def _objectives(self, data: TrainingSet) -> Callable[[Task], Objective]:
        check_option(self.step, "step", ["exact", "published"])
        return partial(
            Consistency,
            similar=similarity(data, self.n_neighbors),
            labeled=1.0,
            unlabeled=self.unlabeled_weight,
            exact_step=self.step == "exact",
        )
