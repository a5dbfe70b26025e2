"""The base class of the manifold methods."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

from coensemble._utils.checks import check_not_negative, check_positive
from coensemble._utils.seeds import draw_seed, make_rng
from coensemble._utils.typing import Seed
from coensemble.graph import Graph
from coensemble.manifold._basis import SmoothBasis
from coensemble.meta import OnGraph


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
