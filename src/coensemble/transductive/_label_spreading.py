"""Label spreading: local and global consistency."""

from dataclasses import dataclass
from numbers import Real

from sklearn.utils import check_scalar

from coensemble._utils.typing import Array
from coensemble.graph import Graph, spread
from coensemble.transductive._base import TransductiveClassifier


@dataclass(kw_only=True, eq=False, repr=False)
class LabelSpreadingClassifier(TransductiveClassifier):
    """Labels that diffuse over a neighbour graph of all rows.

    Helps when classes form clusters or bands that near neighbours stay within. Hurts when most
    columns are noise, because neighbours are then arbitrary.

    The scores solve `(I - alpha * S) F = Y` on a sparse graph, where the paper has a full one.

    Parameters
    ----------
    alpha : float, default=0.9
        How far labels travel, between 0 and 1. The paper uses 0.99.
    balance : bool, default=False
        Whether to give every class the same total score. This helps if the classes are about
        equally common but their labels are not, and harms otherwise.
    n_neighbors, construction, weighting
        How the graph is built; see `coensemble.graph.neighbor_graph`.

    Attributes
    ----------
    graph_ : coensemble.graph.Graph
        The graph of the labeled rows followed by the unlabeled ones.
    classes_, transduction_, label_distributions_ : ndarray
        See `coensemble.base.SemiSupervisedClassifier`.

    References
    ----------
    Zhou, Bousquet, Lal, Weston and Schölkopf, "Learning with local and global consistency", 2004.

    Examples
    --------
    >>> X = [[0.0], [1.0], [2.0], [3.0], [7.0], [8.0], [9.0]]
    >>> y = ["a", None, None, None, None, "b", None]
    >>> LabelSpreadingClassifier(n_neighbors=2).fit(X, y).transduction_.tolist()
    ['a', 'a', 'a', 'a', 'b', 'b', 'b']
    """

    alpha: float = 0.9
    balance: bool = False

    def _check_parameters(self) -> None:
        check_scalar(self.alpha, "alpha", Real, min_val=0, max_val=1, include_boundaries="neither")

    def _infer(self, graph: Graph, mass: Array, tol: float) -> Array:
        return spread(graph, mass, alpha=self.alpha, balance=self.balance, tol=tol)
