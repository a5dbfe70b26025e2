"""Inference on a graph: from the labels on some nodes to class scores on all of them."""

import numpy as np
from scipy import sparse

from coensemble._typing import Array
from coensemble.forms import Neighbors
from coensemble.graph._build import Graph
from coensemble.graph._solve import solve


def _shares(scores: Array) -> Array:
    """Scores as probabilities; a node that no label reaches gets equal odds."""
    scores = np.maximum(scores, 0) + 1e-6 * scores.mean()
    return scores / scores.sum(axis=1, keepdims=True)


def spread(graph: Graph, mass: Array, *, alpha: float, balance: bool, tol: float) -> Array:
    """Local and global consistency: the limit of `F = alpha * S @ F + (1 - alpha) * mass`.

    With `balance`, every class is scaled to the same total score.
    """
    scores = solve(sparse.eye_array(len(mass)) - alpha * graph.normalized, mass, tol=tol)
    return _shares(scores / scores.sum(axis=0) if balance else scores)


def harmonic(graph: Graph, mass: Array, *, alpha: float, tol: float) -> Array:
    """The class at which a random walk stops, if it survives each step with chance `alpha`.

    A labeled node absorbs the walk with odds of 20 to 1, not always, so that its neighbours
    can soften a wrong label.
    """
    leaving = graph.degrees * (1 / alpha + 20 * mass.sum(axis=1))
    sources = (mass * graph.degrees[:, None]).astype(mass.dtype)
    return _shares(solve(sparse.diags_array(leaving) - graph.weights, sources, tol=tol))


def poisson(graph: Graph, mass: Array, *, alpha: float, tol: float) -> Array:
    """Potentials of sources and sinks at the labels, which stay informative when labels are few."""
    sources = mass / mass.sum(axis=0)
    sources -= sources.mean(axis=1, keepdims=True)
    scores = solve(sparse.diags_array(graph.degrees / alpha) - graph.weights, sources, tol=tol)
    return scores / (scores.std() + 1e-30)


def extend(graph: Graph, values: Array) -> Neighbors:
    """Give a new row the weighted mean of the `values` of the nodes that it would be joined to."""
    return Neighbors(graph.nodes, values, graph.n_neighbors, graph.decay)
