"""The second step: how much each edge weighs."""

from collections.abc import Callable

import numpy as np
from scipy import optimize, sparse

from coensemble._utils.limits import check_limit
from coensemble._utils.linalg import at_most, by_blocks, softmax
from coensemble._utils.typing import Array, Matrix
from coensemble.graph._construct import Edges, inner_products, nonnegative_minimum

_MAX_OFFSETS = 2_000_000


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


def reconstruction_error(logs: Array, offsets: Array, kept: Array) -> tuple[float, Array]:
    """Return how far nodes are from their neighbours' weighted mean, and the slope of that.

    `offsets` lead from each node to its neighbours, and `logs` are those of the columns' factors.
    """
    squares = offsets**2
    shares = softmax(np.where(kept, -squares @ np.exp(logs), -1e30))
    errors = np.einsum("ij,ijf->if", shares, offsets)
    pulls = shares * np.einsum("if,ijf->ij", errors, errors[:, None] - offsets)
    return float((errors**2).sum()), 2 * np.exp(logs) * np.einsum("ij,ijf->f", pulls, squares)


def adaptive(nodes: Matrix, edges: Edges, decay: float, n_steps: int = 30) -> sparse.csr_array:
    """Weigh edges by a Gaussian with a width for each column (Karasuyama and Mamitsuka, 2013).

    The widths are those with which each node's neighbours, so weighted, best restore it.
    """
    if sparse.issparse(nodes):
        check_limit(np.prod(nodes.shape), _MAX_OFFSETS, "sparse cells for weighting='adaptive'")
        nodes = nodes.toarray()
    width = edges.index.shape[1] * nodes.shape[1]
    start = np.log(max(decay, 1e-12) / max(edges.reach.mean(), 1e-12))
    logs, linked = np.full(nodes.shape[1], start), np.flatnonzero(edges.kept.any(axis=1))
    if n_steps and len(linked):
        rows = linked[at_most(len(linked), min(5000, 1 + _MAX_OFFSETS // width), 0)]
        # In these units the error is about the number of nodes, whatever the scale of the rows.
        offsets = (nodes[edges.index[rows]] - nodes[rows, None]) * np.exp(start / 2)
        logs += optimize.minimize(
            reconstruction_error,
            np.zeros(len(logs)),
            (offsets, edges.kept[rows]),
            "L-BFGS-B",
            True,
            bounds=[(-5, 5)] * len(logs),
            options={"maxiter": n_steps},
        ).x
    squared = by_blocks(
        lambda rows: (nodes[edges.index[rows]] - nodes[rows, None]) ** 2 @ np.exp(logs),
        np.arange(len(nodes)),
        width,
    )
    return _either_direction(edges, np.exp(-np.minimum(squared, max(decay, 20))))


WEIGHTINGS: dict[str, Callable[[Matrix, Edges, float], sparse.csr_array]] = {
    function.__name__: function for function in (local, gaussian, binary, linear, adaptive)
}
