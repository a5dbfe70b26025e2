"""The default network, the noise for tables, and hooks that record activations."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from coensemble._engines.transforms import Chain, Linear, Rectify, Transform
from coensemble._utils.errors import InputError

_POOL_SIZE = 2**18


@lru_cache(maxsize=16)
def _noise_pool(chance: float | None, device: torch.device, dtype: torch.dtype) -> Tensor:
    rng = np.random.default_rng(0)
    numbers = rng.standard_normal(_POOL_SIZE) if chance is None else rng.random(_POOL_SIZE) < chance
    return torch.tensor(numbers, device=device, dtype=dtype)


def draw_like(x: Tensor, chance: float | None = None) -> Tensor:
    """Return read-only noise shaped like `x`: standard normal, or Bernoulli with this `chance`.

    Fresh numbers would take a fifth of a step, so a small batch gets a random window of a pool.
    """
    if x.numel() > _POOL_SIZE // 4:
        return torch.randn_like(x) if chance is None else torch.rand_like(x).lt_(chance)
    start = int(torch.randint(_POOL_SIZE - x.numel(), ()))
    return _noise_pool(chance, x.device, x.dtype)[start : start + x.numel()].view(x.shape)


class Dropout(nn.Dropout):
    """Dropout by `draw_like`."""

    def forward(self, x: Tensor) -> Tensor:
        if not self.training or self.p == 0:
            return x
        return x * (draw_like(x, 1 - self.p) / (1 - self.p))


def perceptron(sizes: Sequence[int], dropout: float = 0.0) -> nn.Sequential:
    """Build linear layers of these `sizes`, with rectifiers and dropout between them."""
    layers: list[nn.Module] = []
    for n_in, n_out in pairwise(sizes):
        layers += [nn.Linear(n_in, n_out), nn.ReLU(), Dropout(dropout)]
    return nn.Sequential(*layers[:-2])


def as_transform(network: nn.Module) -> Transform:
    """Convert a `perceptron` to plain arrays, which predict without torch."""
    steps: list[Transform] = []
    for layer in network.modules():
        if isinstance(layer, nn.Linear):
            steps.append(Linear(layer.weight.numpy(force=True).T, layer.bias.numpy(force=True)))
        elif isinstance(layer, nn.ReLU):
            steps.append(Rectify())
        elif not isinstance(layer, nn.Dropout | nn.Identity | nn.Sequential):
            raise InputError(f"A {type(layer).__name__} cannot be stored as plain layers.")
    return Chain(steps)


@dataclass(frozen=True)
class TableNoise:
    """Gaussian noise on every cell, and a share of cells swapped for another row's in the batch.

    Swapping keeps values plausible in any column, and so suits flags and skewed numbers.
    """

    gaussian: float = 0.3
    swap: float = 0.1

    def __call__(self, x: Tensor) -> Tensor:
        others = x.index_select(0, torch.randperm(len(x), device=x.device))
        swapped = torch.lerp(x, others, draw_like(x, self.swap))
        return swapped.add_(draw_like(x), alpha=self.gaussian)


@contextmanager
def record_activations(network: nn.Module) -> Iterator[list[Tensor]]:
    """Collect the output of each linear or convolutional layer that runs, one row per sample."""
    outputs: list[Tensor] = []
    hooks = [
        # A rectifier may overwrite the output in place.
        layer.register_forward_hook(lambda _, __, out: outputs.append(out.flatten(1).clone()))
        for layer in network.modules()
        if isinstance(layer, nn.Linear | nn.Conv1d | nn.Conv2d | nn.Conv3d)
    ]
    try:
        yield outputs
    finally:
        for hook in hooks:
            hook.remove()


@contextmanager
def evaluation_mode(network: nn.Module) -> Iterator[None]:
    """Run a network without its dropout, and without gradients."""
    was_training = network.training
    network.eval()
    try:
        with torch.no_grad():
            yield
    finally:
        network.train(was_training)


def disagreement(first: Tensor, second: Tensor) -> Tensor:
    """Return the mean squared distance between two sets of probabilities."""
    return (first - second).square().sum(dim=1).mean()
