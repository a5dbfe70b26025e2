"""Modified adsorption."""

from dataclasses import dataclass

from coensemble._utils.checks import check_positive
from coensemble._utils.typing import Array
from coensemble.graph import Graph, adsorb, as_shares
from coensemble.transductive._base import TransductiveClassifier


@dataclass(kw_only=True, eq=False, repr=False)
class AdsorptionClassifier(TransductiveClassifier):
    """Label propagation that distrusts hubs and can overrule a wrong label.

    A walk is more likely to be abandoned at a node whose edges are many and even. That helps on
    networks with hubs, and changes little on a neighbour graph.

    The scores minimise the squared error on the labels, plus `smoothness` times the squared change
    along the damped edges, plus `prior` times their squared size. Edge weights are divided by the
    mean degree first. The paper's dummy class does not change the others, and is left out.

    Parameters
    ----------
    smoothness : float, default=0.3
        The weight of the graph term (μ₂).
    prior : float, default=0.01
        The pull of every score towards zero (μ₃).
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
    Talukdar and Crammer, "New regularized algorithms for transductive learning", 2009.

    Examples
    --------
    >>> X = [[0.0], [1.0], [2.0], [3.0], [7.0], [8.0], [9.0]]
    >>> y = ["a", None, None, None, None, "b", None]
    >>> AdsorptionClassifier(n_neighbors=2).fit(X, y).transduction_.tolist()
    ['a', 'a', 'a', 'a', 'b', 'b', 'b']
    """

    smoothness: float = 0.3
    prior: float = 0.01

    def _check_parameters(self) -> None:
        check_positive(self, "smoothness", "prior")

    def _infer(self, graph: Graph, mass: Array, tol: float) -> Array:
        return as_shares(adsorb(graph, mass, smoothness=self.smoothness, prior=self.prior, tol=tol))
