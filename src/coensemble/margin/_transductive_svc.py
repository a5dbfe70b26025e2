"""The semi-supervised support vector machine."""

from functools import partial

import numpy as np

from coensemble._checks import check_option
from coensemble._typing import Array, Seed
from coensemble.margin._base import ANNEALING, MarginClassifier, Rows, anneal
from coensemble.margin._switching import alternate, fit_with, labels_of
from coensemble.meta import positive_classes, signs


class TransductiveSVC(MarginClassifier):
    """A support vector machine whose margin also stays clear of the unlabeled rows (S3VM).

    Helps when classes are parted by a gap of low density, as in text and Gaussian clusters. Hurts
    when the widest gap is not between the classes.

    Each class is told from the rest, with the squared hinge loss. The unlabeled rows are brought in
    by stages. The papers force the class shares of the labeled rows on them; here the shares may
    stray as far as sampling explains. Kernel models are built on a sample of the rows.

    Parameters
    ----------
    solver : {"gradient", "switching"}, default="gradient"
        "gradient" is Chapelle and Zien's, with the loss `exp(-3 f²)` on an unlabeled row.
        "switching" is Joachims's, with all improving switches made at once.
    C : float, default=10.0
        The cost of a margin error.
    unlabeled_weight : float, default=0.5
        The weight of all unlabeled rows together, where the labeled ones have 1.
    kernel : {"gaussian", "linear"}, default="gaussian"
        Distances are Euclidean, so put a scaler in front of columns with different units.
    width : float, default=0.8
        Width of the Gaussian kernel, as a share of the typical distance between two rows.
    n_centers : int, default=500
        The most rows that the model is built on.
    max_unlabeled : int, default=10000
        The most unlabeled rows to learn from; the others are predicted.
    random_state : int, RandomState or None, default=None
        Seeds the choice of those rows and of the centres.

    Attributes
    ----------
    classes_, transduction_, label_distributions_ : ndarray
        See `coensemble.base.SemiSupervisedClassifier`.

    References
    ----------
    Joachims, "Transductive inference for text classification using support vector machines", ICML
    1999; Chapelle and Zien, "Semi-supervised classification by low density separation", 2005.

    Examples
    --------
    >>> X = [[0.0], [1.0], [2.0], [3.0], [7.0], [8.0], [9.0]]
    >>> y = ["a", None, None, None, None, "b", None]
    >>> TransductiveSVC().fit(X, y).transduction_.tolist()
    ['a', 'a', 'a', 'a', 'b', 'b', 'b']
    """

    def __init__(
        self,
        *,
        solver: str = "gradient",
        C: float = 10.0,
        unlabeled_weight: float = 0.5,
        kernel: str = "gaussian",
        width: float = 0.8,
        n_centers: int = 500,
        max_unlabeled: int = 10000,
        random_state: Seed = None,
    ):
        self.solver = solver
        self.C = C
        self.unlabeled_weight = unlabeled_weight
        self.kernel = kernel
        self.width = width
        self.n_centers = n_centers
        self.max_unlabeled = max_unlabeled
        self.random_state = random_state

    def _solve(self, rows: Rows, rng: np.random.RandomState) -> Array:
        check_option(self.solver, "solver", ["gradient", "switching"])
        tasks = signs(rows.y, rows.n_classes)
        if self.solver == "switching":
            return np.column_stack([self._switch(rows, given) for given in tasks.T])
        return anneal(rows, lambda stage: partial(loss, rows, tasks, stage), self.C, tasks.shape[1])

    def _switch(self, rows: Rows, given: Array) -> Array:
        solution = fit_with(rows, given, np.zeros(len(rows.unlabeled_weight)), self.C, 0)
        for stage in ANNEALING if rows.unlabeled_weight.any() else ():
            solution = alternate(rows, given, labels_of(rows, given, solution), self.C, stage, 4)[0]
        return solution


def loss(rows: Rows, tasks: Array, stage: float, scores: Array) -> tuple[float, Array]:
    labeled, free = rows.split(scores)
    short = np.maximum(1 - tasks * labeled, 0) * rows.weight[:, None]
    bump = stage * rows.unlabeled_weight[:, None] * np.exp(-3 * free**2)
    side = np.tanh(2 * free)
    uneven, push = rows.imbalance((1 + side) / 2, rows.shares[positive_classes(rows.n_classes)])
    value = (short * (1 - tasks * labeled)).sum() + bump.sum() + stage * uneven
    return value, np.vstack([-2 * tasks * short, stage * push * (1 - side**2) - 6 * free * bump])
