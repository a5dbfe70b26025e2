"""SemiBoost, and Tanha's multiclass version of it."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any

import numpy as np

from coensemble._utils.checks import check_option
from coensemble._utils.typing import Array, Seed
from coensemble.base import TrainingSet
from coensemble.boosting._consistency import Consistency
from coensemble.boosting._loop import Booster
from coensemble.boosting._objective import Objective, Targets, Task, binary_step_rule
from coensemble.boosting._similarity import Similarity, similarity


class _Inconsistency(Objective):
    """`Σ_UL S_ij exp(-2 y_j F_i) + C Σ_UU S_ij exp(F_i - F_j)`, with `C = l / u`."""

    def __init__(self, task: Task, similar: Similarity):
        super().__init__(task)
        self.among, self.class_similarity = similar.among, similar.class_similarity(task)
        self.half_c = task.n_labeled / max(2 * task.n_unlabeled, 1)
        self._refresh()

    def _refresh(self) -> None:
        """Set `mass[i]` to the paper's `(q_i, p_i)`: the loss that each class would remove."""
        exp_scores = np.exp(np.outer(self.margins()[self.task.n_labeled :], [-1, 1]))
        self.mass = (
            self.class_similarity / exp_scores + self.half_c * (self.among @ exp_scores)
        ) / exp_scores

    def loss(self) -> float:
        return float(self.mass.sum())

    def targets(self, view: int) -> Targets:
        lead = self.mass[:, 1] - self.mass[:, 0]
        return self.task.confident_sample((lead > 0).astype(int), np.abs(lead))

    def step(self, view: int, predicted: Array) -> float:
        h = predicted[self.task.n_labeled :]
        right = self.mass[np.arange(len(h)), h].sum()
        return binary_step_rule(right, self.mass.sum() - right) / 2


@dataclass(eq=False, repr=False)
class SemiBoostClassifier(Booster):
    """Boosting that improves any classifier by making it agree with the similarity of rows.

    The loss covers the unlabeled rows only. Each round, those whose neighbours most disagree
    with the ensemble join the labeled rows. Helps when near neighbours share a class. Without
    unlabeled rows it is the base learner alone.

    The published setting is 10 to 20 rounds, a tenth of the unlabeled rows per round and a full
    similarity matrix; here that is a sparse graph. The multiclass loss is a reconstruction.

    Parameters
    ----------
    estimator : classifier, default=None
        The weak learner. None means a shallow tree that draws its features at random.
    n_estimators : int, default=50
        The most rounds.
    algorithm : {"auto", "binary", "multiclass"}, default="auto"
        Mallapragada's loss, with each class against the rest if there are more than two, or
        Tanha's. "auto" takes the first for two classes and otherwise the second.
    n_neighbors : int, default=10
        Similar rows per row; see `coensemble.graph.neighbor_graph`.
    learning_rate : float, default=0.2
        A factor on every step. The paper has 1, at which the first members can freeze the labels.
    sample_ratio : float, default=0.3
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
    Mallapragada, Jin, Jain and Liu, "SemiBoost: boosting for semi-supervised learning", 2009.
    Tanha, "Ensemble approaches to semi-supervised learning", PhD thesis, Amsterdam, 2013.

    Examples
    --------
    >>> X = [[i / 10, i % 3 / 10] for i in range(20)] + [[9 + i / 10, 5] for i in range(20)]
    >>> y = ["a", None] * 10 + ["b", None] * 10
    >>> SemiBoostClassifier(random_state=0).fit(X, y).predict([[1, 0], [9, 5]]).tolist()
    ['a', 'b']
    """

    estimator: Any = None
    _: KW_ONLY
    n_estimators: int = 50
    algorithm: str = "auto"
    n_neighbors: int = 10
    learning_rate: float = 0.2
    sample_ratio: float = 0.3
    n_jobs: int | None = None
    random_state: Seed = None

    def _objectives(self, data: TrainingSet) -> Callable[[Task], Objective]:
        check_option(self.algorithm, "algorithm", ["auto", "binary", "multiclass"])
        similar = similarity(data, self.n_neighbors)
        if self._is_binary:
            return partial(_Inconsistency, similar=similar)
        return partial(Consistency, similar=similar, labeled=0.0, unlabeled=1.0, exact_step=True)

    @property
    def _is_binary(self) -> bool:
        return self.algorithm == "binary" or (self.algorithm == "auto" and len(self.classes_) == 2)
