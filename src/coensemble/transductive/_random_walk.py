"""Random walks: partially absorbing, or of a fixed length."""

from dataclasses import dataclass
from numbers import Integral

from coensemble._utils.checks import check_option, check_positive
from coensemble._utils.typing import Array
from coensemble.graph import Graph, absorb, as_shares, walk
from coensemble.transductive._base import TransductiveClassifier


@dataclass(kw_only=True, eq=False, repr=False)
class RandomWalkClassifier(TransductiveClassifier):
    """The class of the labels that a random walk on the graph connects a row with.

    Helps where label spreading does. A partially absorbing walk may stop at any node, so it stays
    within its cluster and is not drawn to labels on hubs. A Markov walk has a fixed length, which
    sets the scale of the clusters; here each label is certain, where the paper also fits their
    probabilities.

    Parameters
    ----------
    walk : {"absorbing", "markov"}, default="absorbing"
        The kind of walk.
    absorption : float, default=0.1
        The odds that an absorbing walk stops at a node of average degree.
    n_steps : int, default=16
        The length of a Markov walk, which rests in half of its steps.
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
    Wu, Li, So, Wright and Chang, "Learning with partially absorbing random walks", 2012; Szummer
    and Jaakkola, "Partially labeled classification with Markov random walks", 2002.

    Examples
    --------
    >>> X = [[0.0], [1.0], [2.0], [3.0], [7.0], [8.0], [9.0]]
    >>> y = ["a", None, None, None, None, "b", None]
    >>> RandomWalkClassifier(n_neighbors=2).fit(X, y).transduction_.tolist()
    ['a', 'a', 'a', 'a', 'b', 'b', 'b']
    """

    walk: str = "absorbing"
    absorption: float = 0.1
    n_steps: int = 16

    def _check_parameters(self) -> None:
        check_option(self.walk, "walk", ["absorbing", "markov"])
        check_positive(self, "absorption")
        check_positive(self, "n_steps", kind=Integral)

    def _infer(self, graph: Graph, mass: Array, tol: float) -> Array:
        if self.walk == "markov":
            return as_shares(walk(graph, mass, n_steps=self.n_steps))
        return as_shares(absorb(graph, mass, absorption=self.absorption, tol=tol))
