"""Ladder networks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from coensemble._utils.checks import check_option, check_positive
from coensemble.base import TrainingSet
from coensemble.neural._classifier import NeuralClassifier, Supervised
from coensemble.neural._loop import Batch, Data
from coensemble.neural._parts import draw_like


class Encoder(nn.Module):
    """A perceptron with batch normalisation, whose layers can be noised and read."""

    def __init__(self, sizes: Sequence[int]):
        super().__init__()
        self.weights = nn.ModuleList(nn.Linear(*pair, bias=False) for pair in pairwise(sizes))
        self.norms = nn.ModuleList(nn.BatchNorm1d(size, affine=False) for size in sizes[1:])
        self.shifts = nn.ParameterList(torch.zeros(size) for size in sizes[1:])
        self.gain = nn.Parameter(torch.full(sizes[-1:], 2.0))

    def encode(self, x: Tensor, spread: float) -> tuple[Tensor, list[Tensor]]:
        """Return the scores and normalised layers; only a clean pass updates running means."""
        layers = [x]
        for weights, norm, shift in zip(self.weights, self.norms, self.shifts, strict=True):
            z = weights(x)
            z = _normalize(z) + spread * draw_like(z) if spread else norm(z)
            layers.append(z)
            x = (z + shift).relu()
        return self.gain * (z + shift), layers

    def forward(self, x: Tensor) -> Tensor:
        return self.encode(x, 0)[0]


def _normalize(z: Tensor) -> Tensor:
    return functional.batch_norm(z, None, None, training=True)


class Combinator(nn.Module):
    """Denoises a layer: `(z - mean) * gate + mean`, where both follow from the layer above."""

    def __init__(self, size: int):
        super().__init__()
        start = torch.tensor([0.0, 1, 0, 0, 0])[:, None, None].repeat(1, 2, size)
        self.coefficients = nn.Parameter(start.unsqueeze(2))

    def forward(self, z: Tensor, above: Tensor) -> Tensor:
        a = self.coefficients
        mean, gate = torch.addcmul(a[4], a[3], above) + a[0] * (a[1] * above + a[2]).sigmoid()
        return (z - mean) * gate + mean


class Ladder(Supervised):
    """An encoder and decoder whose layers' errors are weighed by `costs`, from the top down."""

    def __init__(
        self,
        sizes: Sequence[int],
        noise: Callable[[Tensor], Tensor],
        spread: float,
        costs: list[float],
    ):
        super().__init__(Encoder(sizes), noise)
        self.spread, self.costs, down = spread, costs, sizes[::-1][: len(costs)]
        self.combinators = nn.ModuleList(Combinator(size) for size in down)
        self.decoders = nn.ModuleList(nn.Linear(*pair, bias=False) for pair in pairwise(down))

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        encoder: Any = self.network
        rows = torch.cat([batch.x, batch.u])
        scores, noisy = encoder.encode(self.noise(rows), self.spread)
        clean, above, cost = encoder.encode(rows, 0)[1], scores.softmax(dim=1), rows.new_zeros(())
        for depth, combinator in enumerate(self.combinators):
            denoised = combinator(noisy[-1 - depth], _normalize(above))
            cost = cost + self.costs[depth] * functional.mse_loss(denoised, clean[-1 - depth])
            above = self.decoders[depth](denoised) if depth < len(self.decoders) else above
        return functional.cross_entropy(scores[: len(batch.x)], batch.y), cost


@dataclass(kw_only=True, eq=False, repr=False)
class LadderClassifier(NeuralClassifier):
    """A network that is also the encoder of a denoising autoencoder, layer by layer.

    Noise enters every layer. A decoder restores each from its noisy self and the layer above, and
    the unsupervised loss is the error of that: at full weight on the input, a tenth on the top
    layer and a hundredth between. The Γ-model restores the top layer alone. It builds its own
    layers, with batch normalisation in place of dropout, and so takes no `module`.

    Parameters
    ----------
    unlabeled_weight : float, default=10.0
        The weight of that loss.
    variant : {"full", "gamma"}, default="full"
        Whether all layers are restored, or the top one.
    layer_noise : float, default=0.3
        The standard deviation of the noise in the hidden layers.
    **others
        See `coensemble.neural.NeuralClassifier`, which also lists the attributes.

    References
    ----------
    Rasmus, Valpola, Honkala, Berglund and Raiko, "Semi-supervised learning with ladder networks",
    2015.

    Examples
    --------
    >>> X, y = [[0.0], [0.5], [1.0], [9.0], [9.5], [10.0]], ["a", None, None, None, None, "b"]
    >>> model = LadderClassifier(n_steps=100, random_state=0)
    >>> model.fit(X, y).transduction_.tolist()
    ['a', 'a', 'a', 'b', 'b', 'b']
    """

    unlabeled_weight: float = 10.0
    variant: str = "full"
    layer_noise: float = 0.3

    def _objective(self, rows: Data, data: TrainingSet) -> Supervised:
        self._refuse_module()
        check_option(self.variant, "variant", ["full", "gamma"])
        check_positive(self, "layer_noise")
        sizes = [*self._shape, *self.hidden_layer_sizes, len(data.classes)]
        costs = [0.1] if self.variant == "gamma" else [0.1, *[0.01] * (len(sizes) - 2), 1.0]
        return Ladder(sizes, self._noise, self.layer_noise, costs)

    _supervised_objective = _objective
