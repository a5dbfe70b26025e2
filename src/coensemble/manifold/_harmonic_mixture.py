"""Harmonic mixtures."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.mixture import GaussianMixture

from coensemble._engines.learners import solve_positive
from coensemble._utils.checks import check_positive
from coensemble._utils.linalg import at_most
from coensemble._utils.seeds import draw_seed, make_rng
from coensemble._utils.threads import ignore_warnings
from coensemble._utils.typing import Array, Seed
from coensemble.base import SemiSupervisedClassifier, TrainingSet
from coensemble.graph import Graph, as_shares
from coensemble.meta import OnGraph, label_mass

_MAX_FITTED_ROWS = 20_000


def label_components(graph: Graph, mass: Array, memberships: Array) -> Array:
    """Return the class shares of components that make the nodes' scores smoothest on the graph."""
    is_free, prior = mass.sum(axis=1) == 0, mass.sum(axis=0) / mass.sum()
    if not is_free.any():
        return memberships.T @ mass + 1e-6 * prior
    R = memberships * is_free[:, None]
    labels = mass / np.where(is_free, 1, mass.sum(axis=1))[:, None]
    system = R.T @ (graph.laplacian @ R)
    ridge = 1e-6 * np.trace(system) / len(system) + 1e-12
    # A component that holds labeled nodes alone is tied to no edge, and takes their classes.
    held = as_shares(memberships.T @ mass + 1e-6 * prior)
    return solve_positive(
        system + ridge * np.eye(len(system)), R.T @ (graph.weights @ labels) + ridge * held
    )


@dataclass(kw_only=True, eq=False, repr=False)
class HarmonicMixtureClassifier(OnGraph, SemiSupervisedClassifier):
    """A Gaussian mixture of all rows, whose components get their classes from a graph.

    The graph tells which components belong together, so that they can follow a curved shape. The
    model is small, and a new row needs no search for neighbours. Hurts where a class is finer than
    the components. This is the paper's two-step form: first the mixture, then the graph.

    Parameters
    ----------
    n_components : int, default=None
        The Gaussians, which have diagonal covariances. None is one for every ten rows, up to
        100, and at least three for each class.
    random_state : int, RandomState or None, default=None
        Seeds the mixture.
    n_neighbors, construction, weighting
        How the graph is built; see `coensemble.graph.neighbor_graph`.

    Attributes
    ----------
    mixture_ : sklearn.mixture.GaussianMixture
        The mixture, of rescaled rows.
    component_shares_ : ndarray of shape (n_components, n_classes)
        Each component's class probabilities.
    classes_, transduction_, label_distributions_ : ndarray
        See `coensemble.base.SemiSupervisedClassifier`.

    References
    ----------
    Zhu and Lafferty, "Harmonic mixtures", ICML 2005.

    Examples
    --------
    >>> X = [[0.0], [1.0], [2.0], [3.0], [7.0], [8.0], [9.0]]
    >>> y = ["a", None, None, None, None, "b", None]
    >>> model = HarmonicMixtureClassifier(n_neighbors=2, random_state=0)
    >>> model.fit(X, y).transduction_.tolist()
    ['a', 'a', 'a', 'a', 'b', 'b', 'b']
    """

    n_components: int | None = None
    n_neighbors: int = 10
    construction: Any = "knn"
    weighting: Any = "local"
    random_state: Seed = None

    _accepts_sparse = False

    def _fit(self, data: TrainingSet) -> None:
        if self.n_components is not None:
            check_positive(self, "n_components", kind=Integral)
        graph, seed = self._build_graph(data), draw_seed(make_rng(self.random_state))
        nodes = graph.nodes[at_most(len(graph.nodes), _MAX_FITTED_ROWS, seed)]
        wanted = self.n_components or max(min(100, len(nodes) // 10), 3 * len(data.classes))
        floor = 0.002 * nodes.var(axis=0).mean() + 1e-9
        self.mixture_ = GaussianMixture(
            min(wanted, len(nodes)),
            covariance_type="diag",
            reg_covar=floor,
            max_iter=15,
            random_state=seed,
        )
        with ignore_warnings():
            self.mixture_.fit(nodes if len(nodes) > 1 else np.vstack([nodes, nodes]))
        shares = label_components(
            graph, label_mass(graph, data), self.mixture_.predict_proba(graph.nodes)
        )
        self.component_shares_ = as_shares(shares)

    def _predict_proba(self, X: Array) -> Array:
        return self.mixture_.predict_proba(self._unit_scale()(X)) @ self.component_shares_
