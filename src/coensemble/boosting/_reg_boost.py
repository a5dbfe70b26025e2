"""RegBoost: boosting with local smoothness, weighted by density."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from coensemble._utils.typing import Array, Seed
from coensemble.base import TrainingSet
from coensemble.boosting._loop import Booster
from coensemble.boosting._objective import Objective, Targets, Task, binary_step_rule
from coensemble.boosting._similarity import Similarity, similarity


class _LocalSmoothness(Objective):
    """`Σ_L exp(-y F) / l + λ / u Σ_U b_i / |N_i| Σ_j S_ij exp(-ŷ_j F_i)`, over neighbours `j`."""

    def __init__(self, task: Task, neighbors: sparse.csr_array, unlabeled_weight: float):
        super().__init__(task)
        self.base, self.neighbors = task.row_weights(unlabeled_weight), neighbors
        # The first member sees the labeled rows alone, and supplies the first ŷ.
        self.mass = np.zeros((len(self.base), 2))
        self.mass[np.arange(task.n_labeled), task.y] = self.base[: task.n_labeled]

    def _refresh(self) -> None:
        F, n_labeled = self.margins(), self.task.n_labeled
        labels = np.eye(2)[np.r_[self.task.y, F[n_labeled:] > 0]]
        support = np.r_[labels[:n_labeled], self.neighbors @ labels]
        self.mass = self.base[:, None] * support * np.exp(np.outer(F, [1, -1]))

    def loss(self) -> float:
        return float(self.mass.sum())

    def targets(self, view: int) -> Targets:
        return self.task.gradient_targets(self.mass[:, 1] - self.mass[:, 0])

    def step(self, view: int, predicted: Array) -> float:
        rows = np.arange(len(predicted))
        return binary_step_rule(
            self.mass[rows, predicted].sum(), self.mass[rows, 1 - predicted].sum()
        )


def _weighted_neighbors(similar: Similarity) -> sparse.csr_array:
    """Return `b_i / |N_i| S_ij` for each unlabeled row `i`, where `b` grows with density."""
    neighbors = sparse.hstack([similar.to_labeled, similar.among], format="csr")
    if len(similar.radii) == 0:
        return neighbors
    density = np.exp(-((similar.radii / (np.median(similar.radii) + 1e-12)) ** 2))
    density = (density - density.min() + 1e-12) / (np.ptp(density) + 1e-12)
    sizes = np.maximum(np.diff(neighbors.indptr), 1)
    return sparse.diags_array(np.sin(np.pi / 2 * density) / sizes) @ neighbors


@dataclass(eq=False, repr=False)
class RegBoostClassifier(Booster):
    """AdaBoost in which an unlabeled row should take its neighbours' labels, where rows are dense.

    Helps when near neighbours share a class and boundaries lie where rows are few. Without
    unlabeled rows it is AdaBoost. This is the 2011 form, reconstructed, on a sparse graph; the
    density comes from each row's distance to its farthest neighbour.

    Parameters
    ----------
    estimator : classifier, default=None
        The weak learner. None means a stump on a few features drawn at random.
    n_estimators : int, default=50
        The most rounds.
    unlabeled_weight : float, default=0.1
        The weight of the smoothness term; the paper has 1.
    n_neighbors : int, default=10
        Similar rows per row; see `coensemble.graph.neighbor_graph`.
    learning_rate : float, default=0.5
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
    Chen and Wang, "Semi-supervised learning via regularized boosting working on multiple
    semi-supervised assumptions", 2011.

    Examples
    --------
    >>> X = [[i / 10, i % 3 / 10] for i in range(20)] + [[9 + i / 10, 5] for i in range(20)]
    >>> y = ["a", None] * 10 + ["b", None] * 10
    >>> RegBoostClassifier(random_state=0).fit(X, y).predict([[1, 0], [9, 5]]).tolist()
    ['a', 'b']
    """

    # Deeper trees soon fit the labels, and then follow their own guesses.
    _default_depth = 1

    estimator: Any = None
    _: KW_ONLY
    n_estimators: int = 50
    unlabeled_weight: float = 0.1
    n_neighbors: int = 10
    learning_rate: float = 0.5
    sample_ratio: float = 1.0
    n_jobs: int | None = None
    random_state: Seed = None

    def _objectives(self, data: TrainingSet) -> Callable[[Task], Objective]:
        neighbors = _weighted_neighbors(similarity(data, self.n_neighbors))
        return partial(
            _LocalSmoothness, neighbors=neighbors, unlabeled_weight=self.unlabeled_weight
        )
