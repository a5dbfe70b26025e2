"""Anchor graph regularisation."""

from dataclasses import dataclass, replace
from numbers import Integral

import numpy as np
from scipy import sparse
from sklearn.cluster import KMeans

from coensemble._engines.learners import solve_positive
from coensemble._engines.transforms import Chain, Neighbors
from coensemble._utils.checks import check_positive
from coensemble._utils.linalg import at_most, one_hot
from coensemble._utils.seeds import draw_seed, make_rng
from coensemble._utils.typing import Array, Matrix, Seed
from coensemble.base import SemiSupervisedClassifier, TrainingSet
from coensemble.graph import distinct_rows

_DECAY = 4.0


@dataclass(kw_only=True, eq=False, repr=False)
class AnchorGraphClassifier(SemiSupervisedClassifier):
    """A graph method whose only unknowns are the classes of a few anchors.

    Every row is a mixture `Z` of its nearest anchors, and rows that share anchors are joined. Time
    is linear in the rows and the model is small, at some cost in accuracy where classes are finer
    than the anchors. Distances are Euclidean.

    The anchors' scores `A` minimise `|Z A - Y|²` on the labeled rows plus `smoothness` times the
    roughness of `Z A` on that graph. Mixtures have Gaussian weights, the simpler of the paper's two
    kinds.

    Parameters
    ----------
    n_anchors : int, default=1000
        The most anchors, which are k-means centres.
    n_neighbors : int, default=8
        Anchors per row.
    smoothness : float, default=0.1
        The weight of the graph term.
    random_state : int, RandomState or None, default=None
        Seeds k-means.

    Attributes
    ----------
    anchors_ : ndarray of shape (n_anchors, n_features)
        The anchors, at unit scale.
    classes_, transduction_, label_distributions_ : ndarray
        See `coensemble.base.SemiSupervisedClassifier`.

    References
    ----------
    Liu, He and Chang, "Large graph construction for scalable semi-supervised learning", ICML 2010.

    Examples
    --------
    >>> X = [[0.0], [1.0], [2.0], [3.0], [7.0], [8.0], [9.0]]
    >>> y = ["a", None, None, None, None, "b", None]
    >>> AnchorGraphClassifier(n_neighbors=3).fit(X, y).transduction_.tolist()
    ['a', 'a', 'a', 'a', 'b', 'b', 'b']
    """

    n_anchors: int = 1000
    n_neighbors: int = 8
    smoothness: float = 0.1
    random_state: Seed = None

    def _fit(self, data: TrainingSet) -> None:
        check_positive(self, "n_anchors", "n_neighbors", kind=Integral)
        check_positive(self, "smoothness")
        scale, n_labeled = self._unit_scale(), len(data.y)
        nodes, node_of_row = distinct_rows(scale(data.X[data.rows]))
        self.anchors_ = self._find_anchors(nodes)
        mixing = Neighbors(self.anchors_, np.zeros(0), self.n_neighbors, _DECAY)
        Z = mixing.weights(nodes)
        overlap = (Z.T @ Z).toarray()
        roughness = overlap - overlap / np.maximum(overlap.sum(axis=0), 1e-12) @ overlap
        labeled = Z[node_of_row[:n_labeled]]
        weighted = labeled.T @ sparse.diags_array(data.weight(data.labeled))
        system = (weighted @ labeled).toarray() + self.smoothness * roughness
        # Anchors that no label reaches would otherwise be free to take any score.
        system[np.diag_indices_from(system)] += 1e-4
        scores = solve_positive(system, weighted @ one_hot(data.y, len(data.classes)))
        self._transform = Chain([scale, replace(mixing, values=scores)])

    def _find_anchors(self, nodes: Matrix) -> Matrix:
        if nodes.shape[0] <= self.n_anchors:
            return nodes
        seed = draw_seed(make_rng(self.random_state))
        sample = nodes[at_most(nodes.shape[0], 30 * self.n_anchors, seed)]
        clusters = KMeans(self.n_anchors, init="random", n_init=1, max_iter=5, random_state=seed)
        centers = clusters.fit(sample).cluster_centers_
        return sparse.csr_array(centers) if sparse.issparse(nodes) else centers

    def _predict_proba(self, X: Matrix) -> Array:
        scores = np.maximum(self._transform(X), 0) + 1e-9
        return scores / scores.sum(axis=1, keepdims=True)
