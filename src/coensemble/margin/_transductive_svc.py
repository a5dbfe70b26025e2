"""The semi-supervised support vector machine."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from coensemble._engines.one_vs_rest import positive_classes, signs
from coensemble._utils.checks import check_option
from coensemble._utils.typing import Array
from coensemble.margin._base import ANNEALING, MarginClassifier, Rows, anneal
from coensemble.margin._switching import alternate, fit_with, labels_of


@dataclass(kw_only=True, eq=False, repr=False)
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
    **others
        See `coensemble.margin.MarginClassifier`, which also lists the attributes.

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

    solver: str = "gradient"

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
    hinge = np.maximum(1 - tasks * labeled, 0) * rows.weight[:, None]
    bump = stage * rows.unlabeled_weight[:, None] * np.exp(-3 * free**2)
    side = np.tanh(2 * free)
    imbalance, imbalance_slope = rows.imbalance(
        (1 + side) / 2, rows.shares[positive_classes(rows.n_classes)]
    )
    value = (hinge * (1 - tasks * labeled)).sum() + bump.sum() + stage * imbalance
    return value, np.vstack(
        [-2 * tasks * hinge, stage * imbalance_slope * (1 - side**2) - 6 * free * bump]
    )
