"""Semi-supervised generative adversarial networks."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from coensemble._utils.checks import check_option
from coensemble.base import TrainingSet
from coensemble.neural._classifier import NeuralClassifier, Supervised
from coensemble.neural._loop import Batch, Data
from coensemble.neural._parts import perceptron, record_activations

_CODES = 16


def _entropy(proba: Tensor) -> Tensor:
    return -(proba * (proba + 1e-9).log()).sum(dim=-1)


def extra_class_loss(real: Tensor, fake: Tensor) -> Tensor:
    """Return the log loss of telling real from fake, where the class "fake" always scores 0."""
    softplus = functional.softplus
    return softplus(-real.logsumexp(dim=1)).mean() + softplus(fake.logsumexp(dim=1)).mean()


def negative_information(scores: Tensor) -> Tensor:
    """Return the rows' mean entropy less that of their mean; low if confident and varied."""
    proba = scores.softmax(dim=1)
    return _entropy(proba).mean() - _entropy(proba.mean(dim=0))


class Adversarial(Supervised):
    """Both players in one loss, each seeing the other as fixed."""

    def __init__(
        self,
        network: nn.Module,
        noise: Callable[[Tensor], Tensor],
        generator: nn.Module,
        variant: str,
    ):
        super().__init__(network, noise)
        self.generator, self.variant = generator, variant

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        made = self.generator(torch.randn(len(batch.u), _CODES, device=batch.u.device))
        made = made.view_as(batch.u)
        with record_activations(self.network) as layers:
            loss, real, fake = self.noisy_pass(batch, batch.u, made.detach())
        fixed = {name: each.detach() for name, each in self.network.named_parameters()}
        with record_activations(self.network) as made_layers:
            judged = torch.func.functional_call(self.network, fixed, self.noise(made))
        if self.variant == "catgan":
            return loss, negative_information(real) - _entropy(
                fake.softmax(1)
            ).mean() + negative_information(judged)
        hidden = max(len(layers) - 2, 0)
        wanted = layers[hidden][len(batch.x) : -len(made)].detach().relu().mean(dim=0)
        mismatch = functional.mse_loss(made_layers[hidden].relu().mean(dim=0), wanted)
        return loss, extra_class_loss(real, fake) + mismatch


@dataclass(kw_only=True, eq=False, repr=False)
class GANClassifier(NeuralClassifier):
    """A classifier that also tells real rows from those of a generator.

    Generated rows fall between the clusters of real ones, and push the boundary there. With an
    extra class for them, the generator matches the mean of the last hidden layer. CatGAN has no
    extra class: it is to be sure of real rows, unsure of generated ones, and to use all classes
    equally, which suits balanced tables only.

    Parameters
    ----------
    unlabeled_weight : float, default=0.3
        The weight of the adversarial loss.
    variant : {"extra-class", "catgan"}, default="extra-class"
        The game that is played.
    **others
        See `coensemble.neural.NeuralClassifier`, which also lists the attributes.

    References
    ----------
    Salimans et al., "Improved techniques for training GANs", 2016; Springenberg, "Unsupervised and
    semi-supervised learning with categorical generative adversarial networks", ICLR 2016.

    Examples
    --------
    >>> X, y = [[0.0], [0.5], [1.0], [9.0], [9.5], [10.0]], ["a", None, None, None, None, "b"]
    >>> model = GANClassifier(n_steps=100, random_state=0)
    >>> model.fit(X, y).transduction_.tolist()
    ['a', 'a', 'a', 'b', 'b', 'b']
    """

    unlabeled_weight: float = 0.3
    variant: str = "extra-class"

    def _objective(self, rows: Data, data: TrainingSet) -> Supervised:
        check_option(self.variant, "variant", ["extra-class", "catgan"])
        generator = perceptron([_CODES, self.hidden_layer_sizes[0], math.prod(self._shape)])
        return Adversarial(self._network(), self._noise, generator, self.variant)
