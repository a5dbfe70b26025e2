"""Transforms that score classes: linear, kernel, Gaussian and neighbour models."""

from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from coensemble._engines.transforms._base import Transform
from coensemble._utils.linalg import by_blocks, dense, squared_distances, squared_norms
from coensemble._utils.typing import Array, Matrix


class Linear(Transform):
    """`X @ weights + bias`: a linear model, a projection, or a layer of a network."""

    weights: Array
    bias: Array

    def __call__(self, X: Matrix) -> Array:
        return dense(X @ self.weights) + self.bias


def kernel_matrix(squared: Array, kernel: str, gamma: float) -> Array:
    """Turn squared distances into similarities, in place."""
    squared *= gamma
    if kernel != "gaussian":
        np.sqrt(squared, out=squared)
    if kernel == "matern":
        return (1 + squared) * np.exp(-squared)
    return np.exp(np.negative(squared, out=squared), out=squared)


class Kernel(Transform):
    """A weighted sum of "gaussian", "laplace" or "matern" bumps around `centers`."""

    centers: Matrix
    weights: Array
    bias: Array
    kernel: str
    gamma: float

    @cached_property
    def _centers_and_norms(self) -> tuple[Matrix, Array]:
        centers = self.centers.astype(np.float64)
        return centers, squared_norms(centers)

    def __call__(self, X: Matrix) -> Array:
        centers, norms = self._centers_and_norms

        def score(rows: Matrix) -> Array:
            squared = squared_distances(rows, centers, norms)
            return kernel_matrix(squared, self.kernel, self.gamma) @ self.weights + self.bias

        return by_blocks(score, X, centers.shape[0])


class Similarities(Transform):
    """A row's similarity to each of the `centers`, by a kernel of `Kernel` or a "linear" one."""

    centers: Matrix
    kernel: str
    gamma: float

    def __call__(self, X: Matrix) -> Array:
        centers = self.centers.astype(np.float64)
        if self.kernel == "linear":
            return self.gamma * dense(X @ centers.T)
        return kernel_matrix(squared_distances(X, centers), self.kernel, self.gamma)


class Pairwise(Transform):
    """Class scores from one margin per pair of classes: each class's smallest margin."""

    n_classes: int

    def __call__(self, X: Array) -> Array:
        first, second = np.triu_indices(self.n_classes, 1)
        return np.column_stack(
            [
                np.hstack([X[:, first == k], -X[:, second == k]]).min(axis=1)
                for k in range(self.n_classes)
            ]
        )


class Gaussian(Transform):
    """The log joint density of a row and each class, for classes that are Gaussian mixtures.

    `means` has shape (classes, components, features). `whiteners` holds one matrix per class,
    or a single one that all classes share; one vector instead of a matrix is a diagonal.
    """

    means: Array
    whiteners: Array
    log_weights: Array

    def components(self, X: Array) -> Array:
        """Log joint densities of shape (rows, classes, components)."""
        n_classes, n_components, n_features = self.means.shape
        centers = self.means.reshape(len(self.whiteners), -1, n_features)
        whiten = np.matmul if self.whiteners.ndim == 3 else np.multiply
        squared = [
            squared_distances(whiten(X, whitener), whiten(means, whitener))
            for whitener, means in zip(self.whiteners, centers, strict=True)
        ]
        return self.log_weights - np.hstack(squared).reshape(-1, n_classes, n_components) / 2

    def __call__(self, X: Array) -> Array:
        return np.logaddexp.reduce(self.components(X), axis=2)


class Neighbors(Transform):
    """The mean of the `values` of the `k` nearest `rows`, the nearer ones counting for more."""

    rows: Matrix
    values: Array
    k: int
    decay: float

    @cached_property
    def _index(self) -> Any:
        from coensemble._utils.neighbors import Index, snap

        return Index(snap(self.rows))

    def _near(self, X: Matrix) -> tuple[Array, Array]:
        from coensemble._utils.neighbors import local_weights, snap

        index, squared = self._index.search(snap(X), self.k)
        weights = local_weights(squared, self.decay)
        return index, weights / weights.sum(axis=1, keepdims=True)

    def weights(self, X: Matrix) -> sparse.csr_array:
        """How much each of the `rows` counts for each row of `X`."""
        index, weights = self._near(X)
        starts = np.arange(0, index.size + 1, index.shape[1])
        shape = (len(index), self.rows.shape[0])
        return sparse.csr_array((weights.ravel(), index.ravel(), starts), shape)

    def __call__(self, X: Matrix) -> Array:
        # For a few rows, building the sparse matrix would take longer than the product.
        if X.shape[0] * self.k < 200:
            index, weights = self._near(X)
            return (weights[:, None] @ self.values[index])[:, 0]
        return self.weights(X) @ self.values
