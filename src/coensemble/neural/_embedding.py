"""Semi-supervised embedding: a graph term in a network."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn
from torch.nn import functional

from coensemble._utils.checks import check_not_negative, check_option
from coensemble._utils.typing import Array
from coensemble.base import TrainingSet
from coensemble.graph import Graph
from coensemble.meta import OnGraph, training_graph, weigh_by_labels
from coensemble.neural._classifier import NeuralClassifier, Supervised
from coensemble.neural._loop import Batch, Data
from coensemble.neural._parts import disagreement, record_activations

_N_DRAWN = 8


def contrastive_loss(own: Tensor, near: Tensor, far: Tensor, margin: float) -> Tensor:
    """Return the contrastive loss, which pulls `near` in and pushes `far` beyond `margin`."""
    apart = ((own - far).square().sum(dim=1) + 1e-9).sqrt()
    return disagreement(own, near) + (margin - apart).relu().square().mean()


def draw_neighbors(graph: Graph, rng: np.random.Generator) -> Array:
    """Draw some neighbours of each row, by the weights of the edges."""
    weights = sparse.csr_array(graph.weights + 1e-9 * sparse.eye_array(len(graph.degrees)))
    bounds = np.r_[0, np.cumsum(weights.data)]
    low, high = bounds[weights.indptr[:-1], None], bounds[weights.indptr[1:], None]
    places = np.searchsorted(bounds, low + rng.random((len(low), _N_DRAWN)) * (high - low)) - 1
    places = np.clip(places, weights.indptr[:-1, None], weights.indptr[1:, None] - 1)
    row_of_node = np.unique(graph.node_of_row, return_index=True)[1]
    return row_of_node[weights.indices[places]][graph.node_of_row]


def neighbors_of_rows(rows: Data, data: TrainingSet, k: int) -> Tensor:
    """Draw some neighbours of each row, from the user's graph or else from the nearest `k`."""
    X = rows.X.flatten(1).numpy(force=True)
    if data.edges is None:
        X = weigh_by_labels(X, data).astype(np.float32)
    rng = np.random.default_rng(int(torch.randint(2**31, ())))
    return torch.as_tensor(draw_neighbors(training_graph(X, data, k), rng), device=rows.X.device)


class Embedding(Supervised):
    def __init__(
        self,
        network: nn.Module,
        noise: Callable[[Tensor], Tensor],
        X: Tensor,
        neighbors: Tensor,
        layer: str,
        margin: float,
    ):
        super().__init__(network, noise)
        self.X, self.neighbors, self.layer, self.margin = X, neighbors, layer, margin

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        choice = torch.randint_like(batch.rows, self.neighbors.shape[1])
        near = self.X[self.neighbors[batch.rows, choice]]
        with record_activations(self.network) as layers:
            loss, *scores = self.noisy_pass(batch, batch.u, near)
        if self.layer == "output":
            own, other = (each.softmax(dim=1) for each in scores)
        else:
            own, other = functional.normalize(layers[-2][len(batch.x) :]).chunk(2)
        return loss, contrastive_loss(
            own, other, other.roll(1, dims=0), self.margin
        ) + self.balance_loss(scores[0])


@dataclass(kw_only=True, eq=False, repr=False)
class EmbeddingRegularizedClassifier(OnGraph, NeuralClassifier):
    """A network that maps neighbours in a graph to nearby points, and non-neighbours apart.

    The unsupervised loss is the squared distance between the two ends of an edge, plus the squared
    shortfall of a random pair's distance from `margin`. Helps when near neighbours share a class.

    Parameters
    ----------
    unlabeled_weight : float, default=0.5
        The weight of that loss.
    layer : {"output", "hidden"}, default="output"
        Whether the points are the probabilities, or the last hidden layer at unit length.
    margin : float, default=0.5
        The distance that non-neighbours should keep.
    n_neighbors : int, default=10
        Edges that start from each row, if `fit` is given no `graph`. Columns count in the distance
        by how much they tell about the labels.
    **others
        See `coensemble.neural.NeuralClassifier`, which also lists the attributes.

    References
    ----------
    Weston, Ratle and Collobert, "Deep learning via semi-supervised embedding", ICML 2008.

    Examples
    --------
    >>> X, y = [[0.0], [0.5], [1.0], [9.0], [9.5], [10.0]], ["a", None, None, None, None, "b"]
    >>> model = EmbeddingRegularizedClassifier(n_steps=100, random_state=0, n_neighbors=2)
    >>> model.fit(X, y).transduction_.tolist()
    ['a', 'a', 'a', 'b', 'b', 'b']
    """

    unlabeled_weight: float = 0.5
    layer: str = "output"
    margin: float = 0.5
    n_neighbors: int = 10

    def _objective(self, rows: Data, data: TrainingSet) -> Supervised:
        check_option(self.layer, "layer", ["output", "hidden"])
        check_not_negative(self, "margin")
        neighbors = neighbors_of_rows(rows, data, self.n_neighbors)
        return Embedding(self._network(), self._noise, rows.X, neighbors, self.layer, self.margin)
