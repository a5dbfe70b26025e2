"""Sparse neighbour graphs, and inference on them."""

from coensemble.graph._build import Graph, distinct_rows, neighbor_graph
from coensemble.graph._infer import extend, harmonic, poisson, spread
from coensemble.graph._solve import solve

__all__ = [
    "Graph",
    "distinct_rows",
    "extend",
    "harmonic",
    "neighbor_graph",
    "poisson",
    "solve",
    "spread",
]
