"""Semi-supervised variational autoencoders."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral

import torch
from torch import Tensor, nn

from coensemble._utils.checks import check_positive
from coensemble.base import TrainingSet
from coensemble.neural._autoencoder import without_labels
from coensemble.neural._classifier import NeuralClassifier, Supervised
from coensemble.neural._loop import Batch, Data, Objective, train
from coensemble.neural._parts import perceptron

_FIRST_CODES = 32


class Variational(Objective):
    """Gaussian codes and rows, both conditional on a class if there are any: M1, or M2's bound."""

    def __init__(self, n_features: int, n_hidden: int, n_codes: int, n_classes: int = 0):
        super().__init__()
        self.encoder = perceptron([n_features + n_classes, n_hidden, 2 * n_codes])
        self.decoder = perceptron([n_codes + n_classes, n_hidden, n_features])
        self.log_spread = nn.Parameter(torch.zeros(n_features))

    def negative_elbo(self, x: Tensor, classes: Tensor) -> Tensor:
        """Return each row's negative lower bound, without the constant of the Gaussian."""
        mean, log_variance = self.encoder(torch.cat([x, classes], dim=-1)).chunk(2, dim=-1)
        log_variance = log_variance.clamp(-8, 4)
        codes = mean + torch.randn_like(mean) * (log_variance / 2).exp()
        # A column that can be restored exactly would otherwise drive the bound to infinity.
        log_spread = self.log_spread.clamp(min=-1)
        errors = (self.decoder(torch.cat([codes, classes], dim=-1)) - x) * (-log_spread).exp()
        divergence = (mean.square() + log_variance.exp() - 1 - log_variance).sum(dim=-1)
        return (errors.square().sum(dim=-1) + divergence) / 2 + log_spread.sum()

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        loss = self.negative_elbo(batch.u, batch.u[:, :0]).mean()
        return torch.zeros_like(loss), loss


class Means(nn.Module):
    """The mean code of each row under a fitted, frozen M1."""

    def __init__(self, model: Variational):
        super().__init__()
        self.encoder = model.encoder.requires_grad_(False)

    def forward(self, x: Tensor) -> Tensor:
        return self.encoder(x).chunk(2, dim=-1)[0]


class SemiSupervisedVAE(Supervised):
    """The M2 model on the output of `features`, with its bound over the root of their width."""

    def __init__(
        self,
        network: nn.Module,
        noise: Callable[[Tensor], Tensor],
        features: nn.Module,
        model: Variational,
    ):
        super().__init__(nn.Sequential(features, network), noise)
        self.features, self.model = features, model

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        # Summing over the classes multiplies the work, so fewer rows take part.
        u = batch.u[: max(8, 3 * len(batch.u) // len(self.shares))]
        loss, scores = self.noisy_pass(batch, u)
        x, u, flags = self.features(batch.x), self.features(u), torch.eye(scores.shape[1]).to(u)
        known = self.model.negative_elbo(x.flatten(1), flags[batch.y]).mean()
        shape = (len(u), len(flags), -1)
        each = self.model.negative_elbo(u.flatten(1)[:, None].expand(shape), flags.expand(shape))
        log_proba = scores.log_softmax(dim=1)
        unknown = (log_proba.exp() * (each + log_proba - self.shares.log())).sum(dim=1).mean()
        return loss, (known + unknown) / math.sqrt(x[0].numel())


@dataclass(kw_only=True, eq=False, repr=False)
class VAEClassifier(NeuralClassifier):
    """A classifier that infers the class variable of a generative model of the rows (M2).

    A row is generated from a class and a Gaussian code. The unsupervised loss is the negative
    variational bound, summed over the classes for a row without a label. Helps when the class
    explains much of how rows vary.

    Parameters
    ----------
    unlabeled_weight : float, default=1.0
        The weight of that loss.
    n_components : int, default=2
        The size of the code. A large one explains a row without its class, which then is lost.
    stacked : bool, default=False
        Whether an unsupervised autoencoder (M1) is fitted first, and all else works on its codes,
        of which there are 32. That takes no `module`.
    **others
        See `coensemble.neural.NeuralClassifier`, which also lists the attributes.

    References
    ----------
    Kingma, Rezende, Mohamed and Welling, "Semi-supervised learning with deep generative models",
    2014.

    Examples
    --------
    >>> X, y = [[0.0], [0.5], [1.0], [9.0], [9.5], [10.0]], ["a", None, None, None, None, "b"]
    >>> model = VAEClassifier(n_steps=100, random_state=0)
    >>> model.fit(X, y).transduction_.tolist()
    ['a', 'a', 'a', 'b', 'b', 'b']
    """

    unlabeled_weight: float = 1.0
    n_components: int = 2
    stacked: bool = False

    def _objective(self, rows: Data, data: TrainingSet) -> Supervised:
        check_positive(self, "n_components", kind=Integral)
        features: nn.Module = nn.Identity()
        width, n_hidden = math.prod(self._shape), self.hidden_layer_sizes[0]
        if self.stacked:
            self._refuse_module()
            first = Variational(width, n_hidden, _FIRST_CODES)
            train(first, without_labels(rows.X, rows.weight), self._schedule())
            features, width = Means(first), _FIRST_CODES
        model = Variational(width, n_hidden, self.n_components, len(data.classes))
        return SemiSupervisedVAE(self._network(width), self._noise, features, model)
