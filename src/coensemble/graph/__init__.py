"""Sparse graphs in three steps that combine freely: construction, weighting and inference."""

from coensemble.graph._build import Graph, distinct_rows, given_graph, neighbor_graph, read_edges
from coensemble.graph._construct import CONSTRUCTIONS, Edges
from coensemble.graph._cut import min_cut
from coensemble.graph._infer import (
    absorb,
    adsorb,
    as_shares,
    clamp,
    extend,
    harmonic,
    poisson,
    spread,
    walk,
)
from coensemble.graph._search import nearest_others
from coensemble.graph._solve import solve
from coensemble.graph._weigh import WEIGHTINGS

__all__ = [
    "CONSTRUCTIONS",
    "WEIGHTINGS",
    "Edges",
    "Graph",
    "absorb",
    "adsorb",
    "as_shares",
    "clamp",
    "distinct_rows",
    "extend",
    "given_graph",
    "harmonic",
    "min_cut",
    "nearest_others",
    "neighbor_graph",
    "poisson",
    "read_edges",
    "solve",
    "spread",
    "walk",
]
