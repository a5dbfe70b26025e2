"""Kernel ridge and support vector machines."""

import numpy as np
from scipy import linalg
from sklearn.svm import SVC, SVR

from coensemble._engines.learners._labeled import Labeled
from coensemble._engines.transforms import Chain, Kernel, Pairwise, Transform, kernel_matrix
from coensemble._utils.linalg import at_most, blocks, squared_distances, squared_norms
from coensemble._utils.typing import Array, Matrix

#: Up to this many rows every row is a centre. Beyond, cost is linear in the rows.
MAX_EXACT_ROWS = 2500
_FEWEST_CENTERS = 800


def kernel_gamma(X: Matrix, width: float) -> float:
    """The factor that makes the kernel `width` times as wide as the typical row distance."""
    mean = np.asarray(X.mean(axis=0)).ravel()
    typical = 2 * (squared_norms(X).mean() - mean @ mean)
    return float(1 / (width**2 * typical)) if typical > 1e-12 else 1.0


def gram(A: Matrix, B: Matrix, kernel: str, gamma: float) -> Array:
    return kernel_matrix(squared_distances(A, B), kernel, gamma)


def solve_positive(A: Array, B: Array) -> Array:
    """Solve `A @ X = B` for a positive definite `A`, which is overwritten."""
    factor = linalg.cho_factor(A.T, overwrite_a=True, check_finite=False)
    return linalg.cho_solve(factor, B, check_finite=False)


class Nystroem:
    """Features whose inner products approximate a Gaussian kernel, from a sample of `rows`."""

    def __init__(self, rows: Matrix, width: float, n_centers: int, seed: int):
        rows = rows.astype(np.float64)
        self.centers = rows[at_most(rows.shape[0], n_centers, seed)]
        self.gamma = kernel_gamma(rows, width)
        inner = gram(self.centers, self.centers, "gaussian", self.gamma)
        inner[np.diag_indices_from(inner)] += 1e-6
        self.whitening = linalg.lapack.dtrtri(linalg.cholesky(inner, check_finite=False))[0]

    def features(self, X: Matrix, dtype: type = np.float64) -> Array:
        result: Array = np.empty((X.shape[0], len(self.whitening)), dtype=dtype)
        for rows in blocks(*result.shape):
            similarities = gram(X[rows].astype(np.float64), self.centers, "gaussian", self.gamma)
            result[rows] = similarities @ self.whitening
        return result

    def transform(self, weights: Array, bias: Array) -> Kernel:
        """A linear model of the features, as a function of rows."""
        return Kernel(self.centers, self.whitening @ weights, bias, "gaussian", self.gamma)


def kernel_ridge(
    data: Labeled, *, kernel: str = "gaussian", width: float = 1.0, ridge: float = 0.1
) -> Kernel:
    """Least squares with a kernel: the mean of a Gaussian process."""
    X, targets = data.X, data.targets - data.mean_target
    gamma = kernel_gamma(X, width)
    if len(data) <= MAX_EXACT_ROWS:
        centers, system = X, gram(X, X, kernel, gamma)
        system[np.diag_indices_from(system)] += ridge / data.weight
    else:
        # The centres thin out gradually, so that a fold's model resembles the final one.
        n_centers = max(_FEWEST_CENTERS, MAX_EXACT_ROWS**3 // len(data) ** 2)
        centers = X[at_most(len(data), n_centers, data.seed)]
        system = ridge * gram(centers, centers, kernel, gamma)
        projected, root = np.zeros((len(system), targets.shape[1])), np.sqrt(data.weight)[:, None]
        for rows in blocks(len(data), len(system) // 4):
            features = gram(X[rows], centers, kernel, gamma) * root[rows]
            system += features.T @ features
            projected += features.T @ (targets[rows] * root[rows])
        system[np.diag_indices_from(system)] += 1e-11 * np.trace(system) / len(system) + 1e-9
        targets = projected
    weights = solve_positive(system, targets)
    return Kernel(centers.astype(np.float32), weights, data.mean_target, kernel, gamma)


def support_vectors(
    data: Labeled, *, kernel: str = "gaussian", width: float = 1.0, cost: float = 10.0
) -> Transform:
    """One support vector machine for each pair of classes, or one for numbers."""
    data = data.sample(MAX_EXACT_ROWS)
    gamma = kernel_gamma(data.X, width)
    settings = {"C": cost, "kernel": "precomputed", "tol": 1e-2, "max_iter": 100 * len(data) + 9999}
    similarities = gram(data.X, data.X, kernel, gamma)
    if data.values is not None:
        machine = SVR(epsilon=0.1, **settings).fit(similarities, data.values[:, 0], data.weight)
        weights = np.zeros((len(data), 1))
        weights[machine.support_] = machine.dual_coef_.T
        return Kernel(data.X.astype(np.float32), weights, machine.intercept_, kernel, gamma)
    machine = SVC(**settings).fit(similarities, data.y, data.weight)
    # libsvm keeps, for a support vector of one class, a coefficient against each other class.
    owner = data.y[machine.support_]
    first, second = np.triu_indices(data.n_classes, 1)
    weights = np.where(owner[:, None] == first, machine.dual_coef_[second - 1].T, 0)
    weights += np.where(owner[:, None] == second, machine.dual_coef_[first].T, 0)
    # scikit-learn flips the sign for two classes, so that positive means the second.
    sign = -1 if data.n_classes == 2 else 1
    centers = data.X[machine.support_].astype(np.float32)
    margins = Kernel(centers, sign * weights, sign * machine.intercept_, kernel, gamma)
    return Chain([margins, Pairwise(data.n_classes)])
