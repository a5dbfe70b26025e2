"""The default network, the noise for tables, and a look inside any network."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor, nn

from coensemble.forms import Chain, Form, Linear, Rectify


class Dropout(nn.Dropout):
    """Dropout with a uniform draw, which on a CPU is several times as fast as a Bernoulli one."""

    def forward(self, x: Tensor) -> Tensor:
        if not self.training or self.p == 0:
            return x
        return x * torch.rand_like(x).ge_(self.p).div_(1 - self.p)


def perceptron(sizes: Sequence[int], dropout: float = 0.0) -> nn.Sequential:
    """Linear layers of these `sizes`, with rectifiers and dropout between them."""
    layers: list[nn.Module] = []
    for n_in, n_out in pairwise(sizes):
        layers += [nn.Linear(n_in, n_out), nn.ReLU(), Dropout(dropout)]
    return nn.Sequential(*layers[:-2])


def as_form(network: nn.Module) -> Form:
    """A `perceptron` as plain arrays, which predict without torch."""
    steps: list[Form] = []
    for layer in network.children():
        if isinstance(layer, nn.Linear):
            steps.append(Linear(layer.weight.numpy(force=True).T, layer.bias.numpy(force=True)))
        elif isinstance(layer, nn.ReLU):
            steps.append(Rectify())
        elif not isinstance(layer, nn.Dropout):
            raise ValueError(f"A {type(layer).__name__} cannot be stored as plain layers.")
    return Chain(steps)


@dataclass(frozen=True)
class TableNoise:
    """Gaussian noise on every cell, and a share of cells swapped for another row's in the batch.

    Swapping keeps values plausible in any column, and so suits flags and skewed numbers.
    """

    gaussian: float = 0.3
    swap: float = 0.1

    def __call__(self, x: Tensor) -> Tensor:
        others = x[torch.randperm(len(x), device=x.device)]
        swapped = torch.lerp(x, others, torch.rand_like(x).lt_(self.swap))
        return swapped.add_(torch.randn_like(x), alpha=self.gaussian)


@contextmanager
def tapping(network: nn.Module) -> Iterator[list[Tensor]]:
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
def unperturbed(network: nn.Module) -> Iterator[None]:
    """Run a network without its dropout, and without gradients."""
    was_training = network.training
    network.eval()
    try:
        with torch.no_grad():
            yield
    finally:
        network.train(was_training)


def disagreement(first: Tensor, second: Tensor) -> Tensor:
    """The mean squared distance between two sets of probabilities."""
    return (first - second).square().sum(dim=1).mean()
