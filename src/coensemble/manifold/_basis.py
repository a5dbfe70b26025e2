"""Kernel features together with their roughness along a graph."""

import numpy as np
from scipy import sparse

from coensemble._engines.learners import Nystroem, solve_positive
from coensemble._engines.transforms import Kernel
from coensemble._utils.linalg import blocks
from coensemble._utils.typing import Array
from coensemble.graph import Graph


class SmoothBasis:
    """Nyström features of a graph's nodes, and how rough each is along the edges.

    Neither depends on the labels, so one basis serves every fold of a search.
    """

    def __init__(self, graph: Graph, width: float, n_centers: int, seed: int):
        self.kernel = Nystroem(graph.nodes, width, n_centers, seed)
        self.features = self.kernel.features(graph.nodes, np.float32)
        self.roughness = self.roughness_on(graph)

    def roughness_on(self, graph: Graph) -> Array:
        """Return the quadratic form of half the mean squared change along an edge."""
        laplacian = sparse.csr_array(graph.laplacian, dtype=np.float32)
        roughness = sum(
            self.features[rows].T.astype(np.float64) @ (laplacian[rows] @ self.features)
            for rows in blocks(*self.features.shape)
        )
        return (roughness + np.transpose(roughness)) / (2 * graph.degrees.sum())

    def fit(self, sums: Array, weight: Array, *, ridge: float, smoothness: float) -> Kernel:
        """Fit least squares to the `weight` of each node's labels and their `sums`."""
        mean = sums.sum(axis=0) / weight.sum()
        features, sums, weight = (each[weight > 0] for each in (self.features, sums, weight))
        system = (features.T * weight) @ features + smoothness * weight.sum() * self.roughness
        system[np.diag_indices_from(system)] += ridge
        solution = solve_positive(system, features.T @ (sums - np.outer(weight, mean)))
        return self.kernel.transform(solution, mean)
