"""Planetoid, in its inductive form."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import torch
from torch import Tensor, nn
from torch.nn import functional

from coensemble.base import TrainingSet
from coensemble.meta import OnGraph
from coensemble.neural._classifier import NeuralClassifier, Supervised
from coensemble.neural._embedding import neighbors_of_rows
from coensemble.neural._loop import Batch, Data, train
from coensemble.neural._parts import Dropout

_NEGATIVES, _MAX_HOPS = 5, 3
# A context vector is in few batches, so it has to learn this much faster than the layers.
_SPEED = 10
# The share of the pairs that come from the labels.
_LABEL_PAIRS = 0.1


class Heads(nn.Module):
    """An embedding of the features, and three classifiers: of the features, of it, and of both."""

    def __init__(self, n_features: int, n_units: int, n_classes: int, dropout: float):
        super().__init__()
        self.embed, self.drop = (
            nn.Sequential(nn.Linear(n_features, n_units), nn.ReLU()),
            Dropout(dropout),
        )
        widths = (n_features, n_units, n_features + n_units)
        self.heads = nn.ModuleList(nn.Linear(width, n_classes) for width in widths)

    def all_scores(self, x: Tensor) -> list[Tensor]:
        embedded = self.drop(self.embed(x))
        inputs = (x, embedded, torch.cat([x, embedded], dim=1))
        return [head(each) for head, each in zip(self.heads, inputs, strict=True)]

    def forward(self, x: Tensor) -> Tensor:
        return self.all_scores(x)[-1]


class Context(Supervised):
    """The labels' loss, and that of telling from a row's embedding which rows are near it."""

    network: Heads

    def __init__(
        self, network: Heads, noise: Callable[[Tensor], Tensor], neighbors: Tensor, n_units: int
    ):
        super().__init__(network, noise)
        self.neighbors, self.vectors = neighbors, nn.Parameter(torch.zeros(len(neighbors), n_units))
        self.uses_labels = True

    def walk(self, rows: Tensor) -> Tensor:
        """Return where random walks of one to three steps from these rows end."""
        n_hops = torch.randint_like(rows, _MAX_HOPS)
        for hop in range(_MAX_HOPS):
            step = self.neighbors[rows, torch.randint_like(rows, self.neighbors.shape[1])]
            rows = torch.where(hop <= n_hops, step, rows)
        return rows

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        own, labeled = self.network.embed(torch.cat([batch.u, batch.x])).split(
            [len(batch.u), len(batch.x)]
        )
        drawn = torch.randint(len(self.vectors), (len(own), _NEGATIVES), device=own.device)
        others = functional.embedding(
            torch.cat([self.walk(batch.rows)[:, None], drawn], dim=1), self.vectors
        )
        scores = _SPEED * (others * own[:, None]).sum(dim=2)
        by_graph = functional.softplus(torch.cat([-scores[:, :1], scores[:, 1:]], dim=1)).mean()
        signs = 1 - 2.0 * (batch.y == batch.y.roll(1))
        partners = functional.embedding(batch.labeled.roll(1), self.vectors)
        by_label = functional.softplus(signs * _SPEED * (partners * labeled).sum(dim=1)).mean()
        losses = [
            functional.cross_entropy(each, batch.y)
            for each in self.network.all_scores(self.noise(batch.x))
        ]
        return torch.stack(losses).sum() * self.uses_labels, torch.lerp(
            by_graph, by_label, _LABEL_PAIRS
        )


@dataclass(kw_only=True, eq=False, repr=False)
class PlanetoidClassifier(OnGraph, NeuralClassifier):
    """A network whose embedding of a row predicts both its class and its surroundings in a graph.

    The embedding first learns the surroundings alone, for half of `n_steps`. Helps when linked rows
    share a class. Unlike graph convolution, it needs no edges for a new row. It builds its own
    layers, with as many units as the last of `hidden_layer_sizes`, and so takes no `module`.

    Parameters
    ----------
    unlabeled_weight : float, default=1.0
        The weight of the loss on the surroundings. 0 gives the plain supervised network.
    n_neighbors : int, default=10
        Edges that start from each row, if `fit` is given no `graph`.
    **others
        See `coensemble.neural.NeuralClassifier`, which also lists the attributes.

    References
    ----------
    Yang, Cohen and Salakhutdinov, "Revisiting semi-supervised learning with graph embeddings",
    ICML 2016.

    Examples
    --------
    >>> X, y = [[0.0], [0.5], [1.0], [9.0], [9.5], [10.0]], ["a", None, None, None, None, "b"]
    >>> model = PlanetoidClassifier(n_steps=100, random_state=0, n_neighbors=2)
    >>> model.fit(X, y).transduction_.tolist()
    ['a', 'a', 'a', 'b', 'b', 'b']
    """

    unlabeled_weight: float = 1.0
    n_neighbors: int = 10

    def _objective(self, rows: Data, data: TrainingSet) -> Supervised:
        self._refuse_module()
        n_units, neighbors = (
            self.hidden_layer_sizes[-1],
            neighbors_of_rows(rows, data, self.n_neighbors),
        )
        network = Heads(rows.X.shape[1], n_units, len(self.classes_), self.dropout)
        objective = Context(network, self._noise, neighbors, n_units)
        objective.uses_labels = False
        schedule = replace(self._schedule(), n_steps=-(-self.n_steps // 2))
        self.pretraining_history_ = train(objective, rows, schedule)
        objective.uses_labels = True
        return objective
