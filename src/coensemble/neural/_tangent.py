"""The manifold tangent classifier."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise
from numbers import Integral

import torch
from torch import Tensor, nn
from torch.nn import functional

from coensemble._utils.checks import check_positive
from coensemble._utils.linalg import at_most
from coensemble.base import TrainingSet
from coensemble.neural._autoencoder import without_labels
from coensemble.neural._classifier import NeuralClassifier, Supervised
from coensemble.neural._loop import Batch, Data, Objective, train
from coensemble.neural._parts import disagreement, draw_like, perceptron

# The weight of both penalties on the encoder's slope, and the length of a step along the data.
_CONTRACTION, _STEP = 0.1, 0.1
_MAX_ROWS, _MAX_NUMBERS, _BLOCK_ROWS = 10_000, 50_000_000, 100


class Contractive(Objective):
    """Reconstruction, with penalties on the encoder's Jacobian and on how quickly that changes."""

    def __init__(self, encoder: nn.Module, decoder: nn.Module):
        super().__init__()
        self.encoder, self.decoder = encoder, decoder

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        rows = torch.cat([batch.u, batch.u + _STEP * draw_like(batch.u)]).requires_grad_()
        codes = self.encoder(rows)
        own = codes[: len(batch.u)]
        [slopes] = torch.autograd.grad(
            codes, rows, draw_like(own).sign().repeat(2, 1), create_graph=True
        )
        here, there = slopes.chunk(2)
        penalty = here.square().mean() + (here - there).square().mean()
        loss = functional.mse_loss(self.decoder(own), batch.u) + _CONTRACTION * penalty
        return torch.zeros_like(loss), loss


def find_tangents(encoder: nn.Module, X: Tensor, n_tangents: int) -> Tensor:
    """Return for each row the directions to which the encoder is most sensitive."""
    found = []
    for rows in X.split(_BLOCK_ROWS):
        slopes = torch.func.vmap(torch.func.jacrev(encoder))(rows).detach()
        found.append(
            torch.svd_lowrank(slopes, min(n_tangents + 4, *slopes.shape[1:]))[2][
                ..., :n_tangents
            ].mT
        )
    return torch.cat(found)


class TangentPropagation(Supervised):
    def __init__(
        self, network: nn.Module, noise: Callable[[Tensor], Tensor], X: Tensor, tangents: Tensor
    ):
        super().__init__(network, noise)
        self.X, self.tangents = X, tangents

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        [loss], n_tangents = self.noisy_pass(batch), self.tangents.shape[1]
        rows = torch.randint_like(batch.rows, len(self.X))
        moved = self.X[rows] + _STEP * self.tangents[rows, torch.randint_like(rows, n_tangents)]
        here, there = self.network(torch.cat([self.X[rows], moved])).softmax(dim=1).chunk(2)
        return loss, n_tangents * disagreement(here, there) / _STEP**2


@dataclass(kw_only=True, eq=False, repr=False)
class ManifoldTangentClassifier(NeuralClassifier):
    """A network whose answer does not change along the directions in which the rows vary.

    A contractive autoencoder of all rows finds those directions at each row. Its encoder then gets
    an output layer and is fine-tuned, with a penalty on the slope along them. Helps when each class
    is a smooth shape of few dimensions. It builds its own layers, of tanh units without dropout,
    and so takes no `module`.

    Parameters
    ----------
    unlabeled_weight : float, default=0.1
        The weight of that penalty. 0 gives the plain supervised network.
    n_tangents : int, default=10
        The directions at each row; at most half the columns.
    **others
        See `coensemble.neural.NeuralClassifier`, which also lists the attributes.

    References
    ----------
    Rifai, Dauphin, Vincent, Bengio and Muller, "The manifold tangent classifier", NIPS 2011.

    Examples
    --------
    >>> X, y = [[0.0], [0.5], [1.0], [9.0], [9.5], [10.0]], ["a", None, None, None, None, "b"]
    >>> model = ManifoldTangentClassifier(n_steps=100, random_state=0)
    >>> model.fit(X, y).transduction_.tolist()
    ['a', 'a', 'a', 'b', 'b', 'b']
    """

    unlabeled_weight: float = 0.1
    n_tangents: int = 10

    def _objective(self, rows: Data, data: TrainingSet) -> Supervised:
        self._refuse_module()
        check_positive(self, "n_tangents", kind=Integral)
        sizes = [rows.X.shape[1], *self.hidden_layer_sizes]
        encoder = nn.Sequential(
            *(part for pair in pairwise(sizes) for part in (nn.Linear(*pair), nn.Tanh()))
        )
        schedule = replace(self._schedule(), n_steps=-(-self.n_steps // 2))
        objective = Contractive(encoder, perceptron(sizes[::-1]))
        self.pretraining_history_ = train(objective, without_labels(rows.X, rows.weight), schedule)
        n_tangents = min(self.n_tangents, -(-sizes[0] // 2), *sizes[1:])
        X = rows.X[at_most(len(rows.X), min(_MAX_ROWS, _MAX_NUMBERS // (n_tangents * sizes[0])), 0)]
        network = nn.Sequential(encoder, nn.Linear(sizes[-1], len(self.classes_)))
        return TangentPropagation(network, self._noise, X, find_tangents(encoder, X, n_tangents))
