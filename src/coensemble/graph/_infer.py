"""The third step: from the labels on some nodes to class scores on all of them."""

import numpy as np
from scipy import sparse

from coensemble._engines.transforms import Neighbors
from coensemble._utils.typing import Array
from coensemble.graph._build import Graph
from coensemble.graph._solve import solve


def as_shares(scores: Array) -> Array:
    """Normalise scores to probabilities; a node that no label reaches gets equal ones."""
    scores = np.maximum(scores, 0)
    scores += 1e-6 * scores.mean() + 1e-30
    return scores / scores.sum(axis=1, keepdims=True)


def spread(graph: Graph, mass: Array, *, alpha: float, balance: bool, tol: float) -> Array:
    """Return the probabilities of label spreading, `F = alpha * S @ F + (1 - alpha) * mass`.

    With `balance`, every class is scaled to the same total score.
    """
    scores = solve(sparse.eye_array(len(mass)) - alpha * graph.normalized, mass, tol=tol)
    return as_shares(scores / scores.sum(axis=0) if balance else scores)


def harmonic(graph: Graph, mass: Array, *, alpha: float, tol: float) -> Array:
    """Return the chance that a walk stops at each class, if it survives a step with `alpha`.

    A labeled node absorbs the walk with odds of 20 to 1, not always, so that its neighbours
    can soften a wrong label.
    """
    leaving = graph.degrees * (1 / alpha + 20 * mass.sum(axis=1))
    sources = (mass * graph.degrees[:, None]).astype(mass.dtype)
    return as_shares(solve(sparse.diags_array(leaving) - graph.weights, sources, tol=tol))


def poisson(graph: Graph, mass: Array, *, alpha: float, tol: float) -> Array:
    """Return the potentials of Poisson learning, with sources and sinks at the labels."""
    sources = mass / mass.sum(axis=0)
    sources -= sources.mean(axis=1, keepdims=True)
    scores = solve(sparse.diags_array(graph.degrees / alpha) - graph.weights, sources, tol=tol)
    return scores / (scores.std() + 1e-30)


def clamp(graph: Graph, sums: Array, weight: Array, *, tol: float) -> Array:
    """Return the harmonic function, in which a node without labels has its neighbours' mean.

    The others have the mean of their labels, from their `weight` and their weighted `sums`. Nodes
    without a path to a label get 0.
    """
    free = np.flatnonzero(weight == 0)
    result = (sums / np.where(weight > 0, weight, np.inf)[:, None]).astype(sums.dtype)
    if len(free):
        sources = (graph.weights @ result)[free].astype(sums.dtype)
        result[free] = solve(graph.laplacian[free][:, free], sources, tol=tol)
    return result


def absorb(graph: Graph, mass: Array, *, absorption: float, tol: float) -> Array:
    """Return the chance that a walk ends at a label of each class, if every node may absorb it.

    A node holds on to the walk as if by a loop of `absorption` times the mean degree.
    """
    rate = absorption * float(graph.degrees.mean())
    return solve(graph.laplacian + rate * sparse.eye_array(len(mass)), rate * mass, tol=tol)


def walk(graph: Graph, mass: Array, *, n_steps: int) -> Array:
    """Return the label weight that a lazy walk of `n_steps` carries to each node."""
    backward = sparse.csr_array(graph.transitions.T)
    for _ in range(n_steps):
        mass = (mass + backward @ mass) / 2
    return mass


def adsorb(graph: Graph, mass: Array, *, smoothness: float, prior: float, tol: float) -> Array:
    """Return the scores of modified adsorption, in which hubs pass on less."""
    steps = graph.transitions.copy()
    steps.data *= -np.log(np.maximum(steps.data, 1e-300))
    # A label on a node with a single edge would otherwise never be injected.
    entropy = np.maximum(steps.sum(axis=1), 0.1)
    carry = np.log(2) / np.log(2 + np.exp(entropy))
    inject = (1 - carry) * np.sqrt(entropy) * mass.any(axis=1)
    size = np.maximum(carry + inject, 1)
    passed = sparse.diags_array(carry / size / graph.degrees.mean()) @ graph.weights
    passed = smoothness * (passed + passed.T)
    diagonal = inject / size * mass.sum(axis=1) + passed.sum(axis=1) + prior
    sources = (mass * (inject / size)[:, None]).astype(mass.dtype)
    return solve(sparse.diags_array(diagonal) - passed, sources, tol=tol)


def extend(graph: Graph, values: Array) -> Neighbors:
    """Give a new row the weighted mean of the `values` of the nodes that it would be joined to."""
    return Neighbors(graph.nodes, values, graph.n_neighbors, graph.decay)
