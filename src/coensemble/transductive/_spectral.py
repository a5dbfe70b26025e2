"""The spectral graph transducer."""

from dataclasses import dataclass
from numbers import Integral

import numpy as np
from scipy import optimize, sparse
from scipy.sparse import csgraph
from scipy.sparse.linalg import LinearOperator, eigsh

from coensemble._engines.one_vs_rest import margin_proba, positive_classes
from coensemble._utils.checks import check_positive
from coensemble._utils.typing import Array
from coensemble.graph import Graph, as_shares
from coensemble.transductive._base import TransductiveClassifier

_MAX_DENSE_NODES = 400


def smooth_vectors(graph: Graph, n_vectors: int) -> Array:
    """Return orthonormal, centred vectors over the nodes, the smoothest along the edges first."""
    n_nodes, root = len(graph.degrees), np.sqrt(graph.degrees)
    n_vectors = min(n_vectors, n_nodes - 1)
    n_parts, part = csgraph.connected_components(graph.weights, directed=False)
    # Each connected part has the eigenvalue 1, and Lanczos's method misses repeated ones.
    sizes = np.sqrt(np.bincount(part, graph.degrees))
    parts = sparse.csr_array((root / sizes[part], (np.arange(n_nodes), part)))
    vectors = parts[:, np.argsort(-sizes, kind="stable")[: min(n_parts - 1, n_vectors)]].toarray()

    def deflated(x: Array) -> Array:
        return graph.normalized @ x - 3 * (parts @ (parts.T @ x))

    if (n_more := n_vectors - vectors.shape[1]) > 0:
        if n_nodes <= max(_MAX_DENSE_NODES, 2 * n_more + 1):
            more = np.linalg.eigh(deflated(np.eye(n_nodes)))[1]
        else:
            operator = LinearOperator((n_nodes, n_nodes), deflated, dtype=float)
            more = eigsh(operator, n_more, which="LA", v0=np.cos(np.arange(n_nodes)), tol=1e-4)[1]
        vectors = np.hstack([vectors, more[:, ::-1][:, :n_more]])
    vectors = vectors / root[:, None]
    return np.linalg.qr(vectors - vectors.mean(axis=0))[0]


def minimize_on_sphere(G: Array, b: Array, squared_norm: float) -> Array:
    """Return the `w` of this squared norm that minimises `w @ G @ w - 2 * b @ w`."""
    values, axes = np.linalg.eigh(G)
    along, gaps = axes.T @ b, values - values[0]

    def excess(shift: float) -> float:
        return float(((along / (gaps + shift)) ** 2).sum() - squared_norm)

    high = 2 * np.linalg.norm(b) / np.sqrt(squared_norm) + 1e-9
    shift = (
        optimize.brentq(excess, 1e-12 * high, high) if excess(1e-12 * high) > 0 else 1e-12 * high
    )
    w = along / (gaps + shift)
    # If b is perpendicular to the first axis, the norm is filled up along that.
    w[0] = np.copysign(np.sqrt(max(squared_norm - w[1:] @ w[1:], 0)), w[0])
    return axes @ w


@dataclass(kw_only=True, eq=False, repr=False)
class SpectralGraphClassifier(TransductiveClassifier):
    """A cut of the graph that is light for the sizes of its two sides, and agrees with the labels.

    Unlike a minimum cut, it cannot just snip off the labeled nodes. Helps when classes are clusters
    of the graph and labels are very few. The cut is relaxed to real numbers, in the span of the
    smoothest eigenvectors. Each class is told from the rest.

    Parameters
    ----------
    cost : float, default=3200.0
        The weight of the labels against that of the cut.
    n_components : int, default=80
        The number of eigenvectors.
    n_neighbors, construction, weighting, inductive
        See `coensemble.transductive.TransductiveClassifier`.

    Attributes
    ----------
    graph_ : coensemble.graph.Graph
        The graph of the labeled rows followed by the unlabeled ones.
    classes_, transduction_, label_distributions_ : ndarray
        See `coensemble.base.SemiSupervisedClassifier`.

    References
    ----------
    Joachims, "Transductive learning via spectral graph partitioning", ICML 2003.

    Examples
    --------
    >>> X = [[0.0], [1.0], [2.0], [3.0], [7.0], [8.0], [9.0]]
    >>> y = ["a", None, None, None, None, "b", None]
    >>> model = SpectralGraphClassifier(n_neighbors=2)
    >>> model.fit(X, y).transduction_.tolist()
    ['a', 'a', 'a', 'a', 'b', 'b', 'b']
    """

    cost: float = 3200.0
    n_components: int = 80

    def _check_parameters(self) -> None:
        check_positive(self, "cost")
        check_positive(self, "n_components", kind=Integral)

    def _infer(self, graph: Graph, mass: Array, tol: float) -> Array:
        if len(mass) == 1:
            return as_shares(mass)
        V, margins = smooth_vectors(graph, self.n_components), []
        for k in positive_classes(mass.shape[1]):
            sides = np.c_[mass[:, k], mass.sum(axis=1) - mass[:, k]].astype(float)
            totals = sides.sum(axis=0)
            targets = np.sqrt(totals[::-1] / totals) * [1, -1]
            costs = self.cost * sides * totals.sum() / (2 * totals)
            G = np.diag(np.arange(1.0, V.shape[1] + 1) ** 2) + (V.T * costs.sum(axis=1)) @ V
            scores = V @ minimize_on_sphere(G, V.T @ (costs @ targets), len(V))
            margins.append((scores - targets.mean()) / (np.ptp(targets) / 2))
        return margin_proba(np.column_stack(margins))
