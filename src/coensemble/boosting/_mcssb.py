"""MCSSB: multiclass semi-supervised boosting."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from coensemble._utils.checks import check_positive
from coensemble._utils.linalg import by_blocks, softmax
from coensemble._utils.typing import Array, Seed
from coensemble.base import TrainingSet
from coensemble.boosting._loop import Booster
from coensemble.boosting._objective import Objective, Targets, Task
from coensemble.boosting._similarity import Similarity, similarity


class _Disagreement(Objective):
    """`Σ_UU S_ij / (b_i · b_j) + C Σ_UL S_ij / b_i,y_j`, where `b` is the softmax of `G`."""

    def __init__(self, task: Task, similar: Similarity, labeled_weight: float):
        super().__init__(task)
        self.class_similarity = labeled_weight * similar.class_similarity(task)
        self.pairs = sparse.triu(similar.among, format="coo")
        self.state = self.trial = self._evaluate(self.scores()[task.n_labeled :])

    def _evaluate(self, G: Array) -> tuple[float, Array, Array]:
        """Return the loss, `b`, and `b_i · b_j` for each unordered pair."""
        b = softmax(G) + 1e-100
        ends = np.c_[self.pairs.row, self.pairs.col]
        overlap = by_blocks(
            lambda e: np.einsum("ij,ij->i", b.take(e[:, 0], 0), b.take(e[:, 1], 0)),
            ends,
            b.shape[1],
        )
        return (
            float(2 * (self.pairs.data / overlap).sum() + (self.class_similarity / b).sum()),
            b,
            overlap,
        )

    def gradient(self) -> Array:
        """Return the negative gradient of the loss by `G` on the unlabeled rows."""
        _, b, overlap = self.state
        pairs = sparse.coo_array(
            (self.pairs.data / overlap**2, self.pairs.coords), self.pairs.shape
        )
        toward = 2 * b * (pairs @ b + pairs.T @ b) + self.class_similarity / b
        return toward - b * toward.sum(axis=1, keepdims=True)

    def _refresh(self) -> None:
        self.state = self.trial

    def loss(self) -> float:
        return self.state[0]

    def targets(self, view: int) -> Targets:
        self.slope = self.gradient()
        return self.task.confident_sample(self.slope.argmax(axis=1), self.slope.max(axis=1))

    def step(self, view: int, predicted: Array) -> float:
        G, h = self.scores()[self.task.n_labeled :], predicted[self.task.n_labeled :]
        if self.slope[np.arange(len(h)), h].sum() <= 0:
            return 0.0
        for step in 0.5 ** np.arange(12):
            self.trial = self._evaluate(G + step * np.eye(self.task.n_classes)[h])
            if self.trial[0] < self.loss():
                return float(step)
        return 0.0


@dataclass(eq=False, repr=False)
class MCSSBClassifier(Booster):
    """Multiclass boosting that makes similar rows likely to draw the same class.

    The loss covers the unlabeled rows only, so without them it is the base learner alone.
    Helps when near neighbours share a class. This is a reconstruction on a sparse graph, and its
    step is halved from 1 until the loss falls. The paper is recalled to use `labeled_weight=1e4`
    and a fifth as many unlabeled rows per round as there are labels.

    Parameters
    ----------
    estimator : classifier, default=None
        The weak learner. None means a shallow tree that draws its features at random.
    n_estimators : int, default=50
        The most rounds.
    labeled_weight : float, default=100.0
        C: the weight of similarity to a labeled row, against that between unlabeled ones.
    n_neighbors : int, default=10
        Similar rows per row; see `coensemble.graph.neighbor_graph`.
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
    Valizadegan, Jin and Jain, "Semi-supervised boosting for multi-class classification", 2008.

    Examples
    --------
    >>> X = [[i / 10, i % 3 / 10] for i in range(20)] + [[9 + i / 10, 5] for i in range(20)]
    >>> y = ["a", None] * 10 + ["b", None] * 10
    >>> MCSSBClassifier(random_state=0).fit(X, y).predict([[1, 0], [9, 5]]).tolist()
    ['a', 'b']
    """

    estimator: Any = None
    _: KW_ONLY
    n_estimators: int = 50
    labeled_weight: float = 100.0
    n_neighbors: int = 10
    sample_ratio: float = 1.0
    random_state: Seed = None

    _is_multiclass = True

    def _objectives(self, data: TrainingSet) -> Callable[[Task], Objective]:
        check_positive(self, "labeled_weight")
        similar = similarity(data, self.n_neighbors)
        return partial(_Disagreement, similar=similar, labeled_weight=self.labeled_weight)
