"""Minimum cuts, plain and randomised."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from scipy import sparse

from coensemble._engines.one_vs_rest import one_vs_rest_proba, positive_classes
from coensemble._utils.checks import check_not_negative, check_positive
from coensemble._utils.seeds import make_rng
from coensemble._utils.typing import Array, Seed
from coensemble.base import TrainingSet
from coensemble.graph import Graph, as_shares, clamp, min_cut
from coensemble.meta import fit_clone, probabilities, seeded_clone
from coensemble.transductive._base import TransductiveClassifier

# The harmonic solution counts as this much of a cut.
_TIE_BREAK = 0.5
# Each side of a cut must hold at least this much of the share that it has of the labels.
_SLACK = 0.75


@dataclass(kw_only=True, eq=False, repr=False)
class MinCutClassifier(TransductiveClassifier):
    """The lightest set of edges that parts the labels of a class from all others.

    Helps when classes are joined by few edges. With few labels the lightest cut often just snips
    off the labeled nodes, so prefer the harmonic or the Poisson method then.

    Probabilities are the shares of cuts of randomly perturbed graphs. As in the paper, a cut that
    is lopsided is discarded: here, if one side has under three quarters of its share of the labels.
    The harmonic solution, which is the same problem with real numbers, breaks ties and stands in
    where no cut is left.

    Parameters
    ----------
    n_cuts : int, default=5
        Cuts per class. 1 is the plain minimum cut, which is neither perturbed nor discarded.
    noise : float, default=0.5
        The standard deviation of the noise on the logarithm of each edge's weight.
    estimator : classifier with `predict_proba`, default=None
        If given, it is fitted to the labels, and each node leans towards its answer (Pang and Lee,
        2004).
    prior_weight : float, default=1.0
        The weight of that leaning, where all edges of a typical node have 1.
    random_state : int, RandomState or None, default=None
        Seeds that noise.
    n_neighbors, construction, weighting, inductive
        See `coensemble.transductive.TransductiveClassifier`.

    Attributes
    ----------
    n_kept_cuts_ : ndarray of shape (n_classes,), or (1,) for two classes
        The cuts of each class that were not discarded. At 0, the class has the harmonic solution,
        and `fallbacks_` says so.
    graph_ : coensemble.graph.Graph
        The graph of the labeled rows followed by the unlabeled ones.
    classes_, transduction_, label_distributions_ : ndarray
        See `coensemble.base.SemiSupervisedClassifier`.

    References
    ----------
    Blum and Chawla, "Learning from labeled and unlabeled data using graph mincuts", 2001; Blum,
    Lafferty, Rwebangira and Reddy, "Semi-supervised learning using randomized mincuts", 2004.

    Examples
    --------
    >>> X = [[0.0], [1.0], [2.0], [3.0], [7.0], [8.0], [9.0]]
    >>> y = ["a", None, None, None, None, "b", None]
    >>> MinCutClassifier(n_neighbors=2, n_cuts=1).fit(X, y).transduction_.tolist()
    ['a', 'a', 'a', 'a', 'b', 'b', 'b']
    """

    n_cuts: int = 5
    noise: float = 0.5
    estimator: Any = None
    prior_weight: float = 1.0
    random_state: Seed = None

    def _check_parameters(self) -> None:
        check_positive(self, "n_cuts", kind=Integral)
        check_not_negative(self, "noise", "prior_weight")

    def _infer_for(self, data: TrainingSet, graph: Graph, mass: Array, tol: float) -> Array:
        leanings = np.zeros(mass.shape)
        if self.estimator is not None:
            learner = seeded_clone(self.estimator, make_rng(self.random_state))
            self.estimator_ = fit_clone(
                learner, data.X[data.labeled], data.y, data.given_weight(data.labeled)
            )
            leanings[graph.node_of_row] = probabilities(self.estimator_, data.X[data.rows])
        return self._infer(graph, mass, tol, self.prior_weight * graph.degrees.mean() * leanings)

    def _infer(self, graph: Graph, mass: Array, tol: float, leanings: Any = None) -> Array:
        is_labeled, rng = mass.sum(axis=1) > 0, make_rng(self.random_state)
        soft = as_shares(clamp(graph, mass, mass.sum(axis=1), tol=tol))
        tasks = positive_classes(mass.shape[1])
        votes, self.n_kept_cuts_ = _TIE_BREAK * soft[:, tasks], np.zeros(len(tasks), dtype=int)
        upper = sparse.triu(graph.weights, format="csr")
        for _ in range(self.n_cuts if not is_labeled.all() else 0):
            noisy = upper.copy()
            noisy.data *= rng.lognormal(0, self.noise * (self.n_cuts > 1), upper.nnz)
            noisy = noisy + noisy.T
            for task, k in enumerate(tasks):
                sources = is_labeled & (mass.argmax(axis=1) == k)
                pulls = np.c_[leanings[:, k], leanings.sum(axis=1) - leanings[:, k]]
                side = min_cut(noisy, sources, is_labeled & ~sources, pulls)
                found, expected = side[~is_labeled].mean(), sources.sum() / is_labeled.sum()
                if self.n_cuts == 1 or _SLACK * expected <= found <= 1 - _SLACK * (1 - expected):
                    votes[:, task] += side
                    self.n_kept_cuts_[task] += 1
        if not (is_labeled.all() or self.n_kept_cuts_.all()):
            names = self.classes_[tasks][self.n_kept_cuts_ == 0].tolist()
            self._record_fallback(
                f"Every cut of the classes {names} left one side too small, so the harmonic "
                "solution was used for them. Label more rows, or set n_cuts=1 to keep any cut."
            )
        return one_vs_rest_proba(votes / (self.n_kept_cuts_ + _TIE_BREAK))
