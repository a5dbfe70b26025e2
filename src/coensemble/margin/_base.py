"""The base class of the margin methods: a linear model of kernel features, and its optimiser."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral

import numpy as np
from scipy import optimize, sparse

from coensemble._engines.learners import Nystroem, kernel_gamma
from coensemble._engines.one_vs_rest import margin_proba
from coensemble._engines.transforms import Chain, Linear, Transform
from coensemble._utils.checks import check_not_negative, check_option, check_positive
from coensemble._utils.linalg import at_most, one_hot, squared_norms
from coensemble._utils.seeds import draw_seed, make_rng
from coensemble._utils.threads import one_thread
from coensemble._utils.typing import Array, Matrix, Seed
from coensemble.base import SemiSupervisedClassifier, TrainingSet
from coensemble.graph import distinct_rows

#: Given the scores of all rows, a loss and its gradient.
Loss = Callable[[Array], tuple[float, Array]]

#: The shares of their full weight at which the unlabeled rows are brought in, stage by stage.
ANNEALING = (0.01, 0.05, 0.25, 1.0)
_MAX_ITERATIONS = 40


@dataclass(frozen=True, eq=False)
class Rows:
    """The features of the distinct rows, labeled ones first, with their classes and weights.

    The weights of the unlabeled rows add up to `unlabeled_weight` times those of the labeled.
    """

    features: Matrix
    y: Array
    weight: Array
    unlabeled_weight: Array
    n_classes: int

    def split(self, scores: Array) -> tuple[Array, Array]:
        return scores[: len(self.y)], scores[len(self.y) :]

    @property
    def shares(self) -> Array:
        return np.bincount(self.y, self.weight) / self.weight.sum()

    def imbalance(self, proba: Array, shares: Array) -> tuple[float, Array]:
        """Return the penalty on the gap between `shares` and mean `proba`, and its gradient.

        Without this term, the cheapest way to keep rows off the boundary is one class for all.
        """
        if not self.unlabeled_weight.any():
            return 0.0, np.zeros_like(proba)
        weight = self.unlabeled_weight / self.unlabeled_weight.sum()
        gap, stiffness = weight @ proba - shares, self.weight.sum() / (shares * (1 - shares))
        return float(stiffness @ gap**2 / 2), np.outer(weight, stiffness * gap)


def minimize_loss(
    features: Matrix, loss: Loss, cost: float, start: Array, n_steps: int = _MAX_ITERATIONS
) -> Array:
    """Minimise half the squared weights plus `cost` times the loss. The last row is the bias."""

    def objective(flat: Array) -> tuple[float, Array]:
        weights, bias = np.vsplit(flat.reshape(start.shape) * scale, [-1])
        value, slope = loss(features @ weights + bias)
        gradient = np.vstack([weights + cost * (slope.T @ features).T, cost * slope.sum(axis=0)])
        return (weights**2).sum() / 2 + cost * value, (gradient * scale).ravel()

    # The features are about uncorrelated, so their sizes make a good preconditioner.
    sizes = np.r_[squared_norms(features.T), features.shape[0]] / features.shape[0]
    scale = (1 + 100 * cost * sizes[:, None]) ** -0.5
    options = {"maxiter": n_steps, "ftol": 1e-7}
    # NumPy and SciPy each have threads of their own, which would wait on each other at every step.
    with one_thread():
        best = optimize.minimize(
            objective, (start / scale).ravel(), jac=True, method="L-BFGS-B", options=options
        )
    return best.x.reshape(start.shape) * scale


def anneal(rows: Rows, loss_at: Callable[[float], Loss], cost: float, n_scores: int) -> Array:
    """Fit the supervised model, then refit it as the weight of the unlabeled rows rises to 1."""
    solution = np.zeros((rows.features.shape[1] + 1, n_scores))
    for stage in (0.0, *ANNEALING) if rows.unlabeled_weight.any() else (0.0, 0.0):
        solution = minimize_loss(rows.features, loss_at(stage), cost, solution)
    return solution


@dataclass(kw_only=True, eq=False, repr=False)
class MarginClassifier(SemiSupervisedClassifier):
    """Base class of methods that keep the boundary of a linear or kernel model clear of rows.

    Parameters
    ----------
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
    """

    C: float = 10.0
    unlabeled_weight: float = 0.5
    kernel: str = "gaussian"
    width: float = 0.8
    n_centers: int = 500
    max_unlabeled: int = 10000
    random_state: Seed = None

    @abstractmethod
    def _solve(self, rows: Rows, rng: np.random.RandomState) -> Array:
        """Return the weights of each score, with its bias in the last row."""

    def _fit(self, data: TrainingSet) -> None:
        check_option(self.kernel, "kernel", ["gaussian", "linear"])
        check_positive(self, "C", "width")
        check_positive(self, "n_centers", "max_unlabeled", kind=Integral)
        check_not_negative(self, "unlabeled_weight")
        rng, scale, n_labeled = make_rng(self.random_state), self._unit_scale(), len(data.y)
        seed = draw_seed(rng)
        self._used = at_most(len(data.unlabeled), self.max_unlabeled, seed)
        used = np.r_[data.labeled, data.unlabeled[self._used]]
        nodes, node_of_row = distinct_rows(scale(data.X[used]))
        weight, mass = data.weight(used), np.zeros((nodes.shape[0], len(data.classes)))
        np.add.at(
            mass, node_of_row[:n_labeled], one_hot(data.y, len(data.classes), weight[:n_labeled])
        )
        labeled, y = np.nonzero(mass)
        free, self._place = np.unique(node_of_row[n_labeled:], return_inverse=True)
        free_weight = np.bincount(self._place, weight[n_labeled:]) / weight[n_labeled:].sum()
        features, to_transform = self._expand(nodes, seed)
        rows = Rows(
            features[np.r_[labeled, free]],
            y,
            mass[labeled, y],
            self.unlabeled_weight * mass.sum() * free_weight,
            len(data.classes),
        )
        solution = self._solve(rows, rng)
        self.margins_ = Chain([scale, to_transform(solution[:-1], solution[-1])])

    def _expand(
        self, nodes: Matrix, seed: int
    ) -> tuple[Matrix, Callable[[Array, Array], Transform]]:
        """Return features of about unit length, and a function from weights to a transform."""
        to_transform: Callable[[Array, Array], Transform]
        if self.kernel == "gaussian":
            kernel = Nystroem(nodes, self.width, self.n_centers, seed)
            features, to_transform = kernel.features(nodes), kernel.transform
        else:
            size = float(np.sqrt(1 / (2 * kernel_gamma(nodes, 1))))
            features, to_transform = nodes / size, lambda w, b: Linear(w / size, b)
        if sparse.issparse(features):
            return features, to_transform
        center = features.mean(axis=0)
        features -= center
        # On their main axes the features are uncorrelated, which speeds up every solver.
        if features.shape[1] <= len(features):
            axes = np.linalg.eigh(features.T @ features)[1]
        else:
            axes = np.linalg.svd(features, full_matrices=False)[2].T
        return features @ axes, lambda w, b: to_transform(axes @ w, b - center @ axes @ w)

    def _predict_proba(self, X: Matrix) -> Array:
        return margin_proba(self.margins_(X))
