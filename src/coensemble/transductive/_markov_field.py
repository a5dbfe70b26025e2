"""The marginals of a discrete Markov random field."""

from dataclasses import dataclass
from numbers import Integral

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from coensemble._utils.checks import check_not_negative, check_positive
from coensemble._utils.seeds import make_rng
from coensemble._utils.typing import Array, Seed
from coensemble.graph import Graph, clamp
from coensemble.transductive._base import TransductiveClassifier


@dataclass(kw_only=True, eq=False, repr=False)
class MarkovFieldClassifier(TransductiveClassifier):
    """Each node's chance of each class, if labelings that cut few edges are the likelier ones.

    The likeliest labeling is the minimum cut; this method averages over all, by Swendsen and Wang's
    sampler, which relabels whole clusters at once. Helps when near neighbours share a class. The
    sampler starts from the harmonic solution, and with a strong coupling it stays near that.

    Parameters
    ----------
    coupling : float, default=25.0
        The log odds against cutting all edges of a typical node. At weaker ones, the largest class
        tends to swallow the others.
    n_sweeps : int, default=250
        Steps of the sampler, of which the first fifth are dropped.
    random_state : int, RandomState or None, default=None
        Seeds the sampler.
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
    Zhu and Ghahramani, "Towards semi-supervised classification with Markov random fields", 2002;
    Getz, Shental and Domany, "Semi-supervised learning: a statistical physics approach", 2005.

    Examples
    --------
    >>> X = [[0.0], [1.0], [2.0], [3.0], [7.0], [8.0], [9.0]]
    >>> y = ["a", None, None, None, None, "b", None]
    >>> model = MarkovFieldClassifier(n_neighbors=2, random_state=0)
    >>> model.fit(X, y).transduction_.tolist()
    ['a', 'a', 'a', 'a', 'b', 'b', 'b']
    """

    coupling: float = 25.0
    n_sweeps: int = 250
    random_state: Seed = None

    def _check_parameters(self) -> None:
        check_not_negative(self, "coupling")
        check_positive(self, "n_sweeps", kind=Integral)

    def _infer(self, graph: Graph, mass: Array, tol: float) -> Array:
        rng, labeled, n_classes = make_rng(self.random_state), mass.any(axis=1), mass.shape[1]
        edges = sparse.triu(graph.weights).tocoo()
        chance = -np.expm1(-self.coupling * edges.data / graph.degrees.mean())
        y = clamp(graph, mass, mass.sum(axis=1), tol=tol).argmax(axis=1)
        given, sums = y[labeled], np.zeros(mass.shape)
        outcomes = np.vstack([np.eye(n_classes), np.full(n_classes, 1 / n_classes)])
        for sweep in range(self.n_sweeps):
            is_bond = (y[edges.row] == y[edges.col]) & (rng.random_sample(len(chance)) < chance)
            bonds = sparse.coo_array(
                (chance[is_bond], (edges.row[is_bond], edges.col[is_bond])), edges.shape
            )
            n_clusters, cluster = csgraph.connected_components(bonds, directed=False)
            held = np.full(n_clusters, -1)
            held[cluster[labeled]] = given
            y = np.where(held < 0, rng.randint(n_classes, size=n_clusters), held)[cluster]
            if sweep >= self.n_sweeps // 5:
                # A free cluster counts for all classes alike, which is less noisy than its draw.
                sums += outcomes[held[cluster]]
        return sums
