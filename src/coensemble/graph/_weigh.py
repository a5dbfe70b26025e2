"""The second step: how much each edge weighs."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from coensemble._utils.typing import Array, Matrix
from coensemble.graph._construct import Edges, inner_products, nonnegative_minimum


def mean_of_directions(edges: Edges, values: Array) -> sparse.csr_array:
    directed = edges.matrix(values / 2)
    return directed + directed.T


def _either_direction(edges: Edges, values: Array) -> sparse.csr_array:
    directed = edges.matrix(values)
    return directed.maximum(directed.T)


def _gaussian_kernel(squared: Array, reach: Array, decay: float) -> Array:
    # The floor keeps an outlier's edges from vanishing.
    return np.exp(-np.minimum(decay * squared / np.maximum(reach, 1e-12), max(decay, 20)))


def local(nodes: Matrix, edges: Edges, decay: float) -> sparse.csr_array:
    """Weigh edges by a Gaussian as wide as the node's distance to its k-th neighbour."""
    return mean_of_directions(edges, _gaussian_kernel(edges.squared, edges.reach[:, None], decay))


def gaussian(nodes: Matrix, edges: Edges, decay: float) -> sparse.csr_array:
    """Weigh edges by a Gaussian as wide as the typical distance to the k-th neighbour."""
    return _either_direction(edges, _gaussian_kernel(edges.squared, edges.reach.mean(), decay))


def binary(nodes: Matrix, edges: Edges, decay: float) -> sparse.csr_array:
    """Give every edge the weight 1."""
    return _either_direction(edges, np.ones(edges.index.shape))


def linear(nodes: Matrix, edges: Edges, decay: float) -> sparse.csr_array:
    """Weigh a node's neighbours by their convex combination nearest to it (Wang and Zhang)."""
    values = np.zeros(edges.index.shape)
    for node in np.flatnonzero(edges.kept.any(axis=1)):
        products = inner_products(nodes, node, edges.index[node, edges.kept[node]])
        offsets = products[1:, 1:] - products[:1, 1:] - products[1:, :1] + products[0, 0]
        # The objective is homogeneous, so the sum can be brought to 1 afterwards.
        weights = nonnegative_minimum(offsets, np.ones(len(offsets)), 0.01)
        values[node, edges.kept[node]] = weights / weights.sum()
    return mean_of_directions(edges, values)


WEIGHTINGS: dict[str, Callable[[Matrix, Edges, float], sparse.csr_array]] = {
    function.__name__: function for function in (local, gaussian, binary, linear)
}
