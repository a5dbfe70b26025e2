"""The base class of the manifold methods."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np

from coensemble._engines.transforms import Average, Chain, Scale, Transform
from coensemble._utils.checks import check_not_negative, check_positive
from coensemble._utils.seeds import draw_seed, make_rng
from coensemble._utils.typing import Seed
from coensemble.base import TrainingSet
from coensemble.graph import Graph, neighbor_graph
from coensemble.manifold._basis import SmoothBasis
from coensemble.meta import OnGraph, make_views


@dataclass(kw_only=True, eq=False, repr=False)
class ManifoldRegularized(OnGraph):
    """A kernel model that changes little along the edges of a graph."""

    smoothness: float = 1.0
    width: float = 0.8
    n_centers: int = 700
    n_neighbors: Any = 10
    construction: Any = "knn"
    weighting: Any = "local"
    random_state: Seed = None

    def _check_parameters(self, *positive: str) -> None:
        check_not_negative(self, "smoothness")
        check_positive(self, "width", *positive)
        check_positive(self, "n_centers", kind=Integral)

    def _basis_on(self, graph: Graph) -> SmoothBasis:
        seed = draw_seed(make_rng(self.random_state))
        return SmoothBasis(graph, self.width, self.n_centers, seed)

    def _fit_on_views(
        self, data: TrainingSet, fit: Callable[[list[Graph]], Transform]
    ) -> Transform:
        """Return the mean of the models that `fit` makes of the graphs of each view, if any.

        There is a graph for each of `n_neighbors`. Views have their own features on shared nodes,
        and all get the mean of their edges.
        """
        graphs = [self._build_graph(data, k) for k in np.ravel(self.n_neighbors)]
        self.graph_, scale = graphs[0], self._unit_scale()
        if getattr(self, "views", None) is None:
            return Chain([scale, fit(graphs)])
        X = data.X[data.rows[np.unique(self.graph_.node_of_row, return_index=True)[1]]]
        maps: list[Any] = [
            Chain([view, Scale(np.zeros(1), np.full(view(X[:1]).shape[1], scale.factor[0]))])  # type: ignore[list-item]
            for view in make_views(self, data, make_rng(self.random_state))
        ]
        how = {"construction": self.construction, "weighting": self.weighting, "merge": False}
        for j, graph in enumerate(graphs if data.edges is None else []):
            weights = (neighbor_graph(view(X), graph.n_neighbors, **how).weights for view in maps)
            graphs[j] = replace(graph, weights=sum(weights) / len(maps))
        self.graph_ = graphs[0]
        models: list[Transform] = [
            Chain([view, fit([replace(g, nodes=view(X)) for g in graphs])]) for view in maps
        ]
        return Average(models, np.full(len(maps), 1 / len(maps)))
