"""Graph convolutional networks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn
from torch.nn import functional

from coensemble._utils.errors import InputError
from coensemble._utils.linalg import dense, softmax
from coensemble._utils.typing import Array, Matrix
from coensemble.base import TrainingSet
from coensemble.graph import Graph, extend
from coensemble.meta import OnGraph, training_graph
from coensemble.neural._classifier import NeuralClassifier, Supervised
from coensemble.neural._loop import Batch, Data
from coensemble.neural._parts import evaluation_mode


def convolution(graph: Graph, loop: float) -> sparse.csr_array:
    """Return the symmetrically normalised weights, with a `loop` added on each node."""
    weights = graph.weights + sparse.diags_array(np.full(len(graph.degrees), float(loop)))
    scale = sparse.diags_array(weights.sum(axis=1) ** -0.5)
    return sparse.csr_array(scale @ weights @ scale, dtype=np.float32)


def _to_torch(matrix: Matrix, device: torch.device) -> Tensor:
    entries = matrix.tocoo()
    places = torch.as_tensor(np.array(entries.coords), dtype=torch.int64)
    tensor = torch.sparse_coo_tensor(places, entries.data, matrix.shape, check_invariants=True)
    return tensor.coalesce().to(device)


class GraphConvolution(Supervised):
    """`A @ network(A @ X)`. Training needs only the nodes that are next to a labeled one."""

    def __init__(
        self,
        network: nn.Module,
        noise: Callable[[Tensor], Tensor],
        graph: Graph,
        A: Matrix,
        n_labeled: int,
        device: torch.device,
        penalty: float,
    ):
        super().__init__(network, noise)
        self.graph, self.A, self.mixed, self.penalty = graph, A, A @ graph.nodes, penalty
        to_labeled = A[graph.node_of_row[:n_labeled]]
        needed = np.unique(to_labeled.indices)
        self.inputs = torch.as_tensor(self.mixed[needed], device=device)
        self.to_labeled = _to_torch(to_labeled[:, needed], device)

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        scores = self.to_labeled @ self.network(self.noise(self.inputs))
        loss = functional.cross_entropy(scores[batch.labeled], batch.y)
        size = next(self.network.parameters()).square().sum()
        return loss + self.penalty * size, torch.zeros_like(loss)

    def node_scores(self) -> Array:
        with evaluation_mode(self.network):
            own = self.network(torch.as_tensor(self.mixed, device=self.inputs.device))
        return self.A @ own.cpu().double().numpy()


@dataclass(kw_only=True, eq=False, repr=False)
class GraphConvolutionClassifier(OnGraph, NeuralClassifier):
    """A network in which each node's features are mixed with its neighbours', twice.

    For network data in which linked nodes tend to share a class: pass the links as `graph` to
    `fit`. Without one, a neighbour graph is built. The scores are `A @ network(A @ X)`, where `A`
    is the normalised graph with loops; with one hidden layer, that is the paper's model. There is
    no unsupervised loss, and `unlabeled_weight=0` leaves the graph out. A new row gets the mean of
    its nearest nodes.

    Parameters
    ----------
    n_neighbors : int, default=10
        Edges that start from each row, if `fit` is given no `graph`.
    hidden_layer_sizes : sequence of int, default=(64,)
        The hidden layers between the two mixings.
    dropout : float, default=0.5
        The share of hidden units that are dropped.
    n_steps : int, default=200
        Steps, each over all labeled nodes and their neighbours.
    learning_rate : float, default=0.01
        The rate of AdamW.
    penalty : float, default=0.01
        The factor on the first layer's squared weights, which is added to the loss.
    **others
        See `coensemble.neural.NeuralClassifier`, which also lists the attributes.

    References
    ----------
    Kipf and Welling, "Semi-supervised classification with graph convolutional networks", ICLR 2017.

    Examples
    --------
    >>> X, y = [[0.0], [0.5], [1.0], [9.0], [9.5], [10.0]], ["a", None, None, None, None, "b"]
    >>> model = GraphConvolutionClassifier(n_steps=100, random_state=0, n_neighbors=2)
    >>> model.fit(X, y).transduction_.tolist()
    ['a', 'a', 'a', 'b', 'b', 'b']
    """

    n_neighbors: int = 10
    hidden_layer_sizes: Sequence[int] = (64,)
    dropout: float = 0.5
    n_steps: int = 200
    learning_rate: float = 0.01
    penalty: float = 0.01

    def _objective(self, rows: Data, data: TrainingSet) -> Supervised:
        if len(self._shape) > 1:
            raise InputError(f"X has rows of the shape {self._shape}, but must be a table.")
        graph = training_graph(rows.X.numpy(force=True), data, self.n_neighbors)
        A = convolution(graph, graph.weights.max() or 1.0)
        noise = nn.Identity() if self.noise is None else self.noise
        return GraphConvolution(
            self._network(), noise, graph, A, len(data.y), self.device_, self.penalty
        )

    def _held_out_scores(self, objective: Any, data: TrainingSet, held: Array) -> Array:
        if not self.unlabeled_weight:
            return super()._held_out_scores(objective, data, held)
        return objective.node_scores()[objective.graph.node_of_row[-len(held) :]]

    def _keep(self, objective: Any, data: TrainingSet) -> None:
        if self.unlabeled_weight:
            proba, graph = softmax(objective.node_scores()), objective.graph
            self._near, self._proba = extend(graph, proba), proba[graph.node_of_row[len(data.y) :]]
        super()._keep(objective, data)

    def _transduce(self, data: TrainingSet) -> Array:
        if not self.unlabeled_weight:
            return super()._transduce(data)
        return self._proba[: len(data.unlabeled)]

    def _predict_proba(self, X: Matrix) -> Array:
        if not self.unlabeled_weight:
            return super()._predict_proba(X)
        return self._near(dense(self._scale(X)))
