"""The semi-supervised support vector machine."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from coensemble._engines.one_vs_rest import positive_classes, signs
from coensemble._utils.checks import check_option
from coensemble._utils.linalg import squared_norms
from coensemble._utils.seeds import draw_seed
from coensemble._utils.typing import Array
from coensemble.margin._base import ANNEALING, MarginClassifier, Rows, anneal, minimize_loss
from coensemble.margin._mixed_integer import fit_mixed_integer
from coensemble.margin._relaxations import fit_concave_convex, fit_relaxed
from coensemble.margin._switching import alternate, fit_with, labels_of

# The mean variance of the noise on a score, stage by stage.
_BLURS = (10, 3, 1, 0.3, 0.1, 0)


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
    solver : {"gradient", "switching", "continuation", "cccp", "sdp", "milp"}
        The default, "gradient", is Chapelle and Zien's: an unlabeled row costs `exp(-3 f²)`.
        "switching" is Joachims's, with all improving switches made at once. "continuation" blurs
        the first loss and sharpens it by stages (Chapelle, Chi and Zien, 2006). "cccp" solves a
        series of convex bounds (Collobert et al., 2006). "sdp" is a convex relaxation (De Bie and
        Cristianini, 2003). "milp" searches the labelings of at most 50 unlabeled rows, with an L1
        norm (Bennett and Demiriz, 1998).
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
        check_option(
            self.solver, "solver", ["gradient", "switching", "continuation", "cccp", "sdp", "milp"]
        )
        tasks = signs(rows.y, rows.n_classes)
        if self.solver == "switching":
            return np.column_stack([self._switch(rows, given) for given in tasks.T])
        if self.solver == "gradient" or not rows.unlabeled_weight.any():
            return anneal(
                rows, lambda stage: partial(loss, rows, tasks, stage), self.C, tasks.shape[1]
            )
        if self.solver == "sdp":
            return np.column_stack(
                [fit_relaxed(rows, given, self.C, rng)[:, 0] for given in tasks.T]
            )
        if self.solver == "milp":
            found = [fit_mixed_integer(rows, given, self.C, draw_seed(rng)) for given in tasks.T]
            if not all(is_best for _, is_best in found):
                self._record_fallback(
                    "The search of labelings was cut short; the best so far is used."
                )
            return np.column_stack([solution for solution, _ in found])
        start = np.zeros((rows.features.shape[1] + 1, tasks.shape[1]))
        solution = minimize_loss(rows.features, partial(loss, rows, tasks, 0.0), self.C, start)
        if self.solver == "cccp":
            return fit_concave_convex(rows, tasks, self.C, solution)
        sizes = squared_norms(rows.features[len(rows.y) :])[:, None]
        for blur in _BLURS:
            blurred = partial(
                loss, rows, tasks, 1.0, variance=blur * sizes / (sizes.mean() + 1e-12)
            )
            solution = minimize_loss(rows.features, blurred, self.C, solution)
        return solution

    def _switch(self, rows: Rows, given: Array) -> Array:
        solution = fit_with(rows, given, np.zeros(len(rows.unlabeled_weight)), self.C, 0)
        for stage in ANNEALING if rows.unlabeled_weight.any() else ():
            solution = alternate(rows, given, labels_of(rows, given, solution), self.C, stage, 4)[0]
        return solution


def loss(
    rows: Rows, tasks: Array, stage: float, scores: Array, variance: Any = 0.0
) -> tuple[float, Array]:
    """Return the loss and its slope, with the unlabeled scores blurred by this `variance`."""
    labeled, free = rows.split(scores)
    hinge = np.maximum(1 - tasks * labeled, 0) * rows.weight[:, None]
    spread = 1 + 6 * variance
    bump = stage * rows.unlabeled_weight[:, None] * np.exp(-3 * free**2 / spread) / np.sqrt(spread)
    side = np.tanh(2 * free)
    imbalance, imbalance_slope = rows.imbalance(
        (1 + side) / 2, rows.shares[positive_classes(rows.n_classes)]
    )
    value = (hinge * (1 - tasks * labeled)).sum() + bump.sum() + stage * imbalance
    return value, np.vstack(
        [-2 * tasks * hinge, stage * imbalance_slope * (1 - side**2) - 6 * free * bump / spread]
    )
