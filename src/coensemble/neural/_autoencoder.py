"""Denoising and contractive autoencoders."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Self

import numpy as np
import torch
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data
from torch import Tensor, nn
from torch.nn import functional

from coensemble._utils.checks import check_not_negative, check_positive
from coensemble._utils.seeds import draw_seed, make_rng
from coensemble._utils.typing import Array, Matrix, Table
from coensemble.neural._base import Network
from coensemble.neural._loop import Batch, Data, Objective, limited_threads, seeded, train
from coensemble.neural._parts import perceptron


class Reconstruction(Objective):
    """The squared error of restoring noised rows, plus `contraction` times the encoder's slope."""

    def __init__(
        self,
        encoder: nn.Module,
        decoder: nn.Module,
        noise: Callable[[Tensor], Tensor],
        contraction: float = 0.0,
    ):
        super().__init__()
        self.encoder, self.decoder = encoder, decoder
        self.noise, self.contraction = noise, contraction

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        noisy = self.noise(batch.u).detach().requires_grad_(self.contraction > 0)
        codes = self.encoder(noisy)
        loss = functional.mse_loss(self.decoder(codes), batch.u.flatten(1))
        if self.contraction:
            # The slope along random signs has the Jacobian's squared norm as its expectation.
            signs = torch.randn_like(codes).sign()
            [slope] = torch.autograd.grad(codes, noisy, signs, create_graph=True)
            loss = loss + self.contraction * slope.square().mean()
        return torch.zeros_like(loss), loss


def without_labels(X: Tensor, weight: Array | None = None) -> Data:
    nothing = torch.zeros(0, dtype=torch.int64, device=X.device)
    return Data(X, nothing, np.ones(len(X)) if weight is None else weight)


@dataclass(kw_only=True, eq=False, repr=False)
class Autoencoder(Network, ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Features from which a network can restore a noised row.

    It needs no labels, so `FeatureExtractionClassifier` can fit it on all rows. Helps when columns
    are related to each other in ways that also tell the classes apart.

    Parameters
    ----------
    n_components : int, default=32
        The number of features, each between -1 and 1.
    contraction : float, default=0.0
        The weight of the squared Jacobian of the features. For a purely contractive autoencoder,
        set this and `noise=TableNoise(0, 0)`.
    **others
        See `coensemble.neural.NeuralClassifier`. There is one hidden layer by default.

    Attributes
    ----------
    encoder_, decoder_ : torch.nn.Module
        The two halves, for standardised rows.
    history_ : list of dict
        The losses, every 50 steps.

    References
    ----------
    Vincent, Larochelle, Bengio and Manzagol, "Extracting and composing robust features with
    denoising autoencoders", 2008; Rifai et al., "Contractive auto-encoders", 2011.

    Examples
    --------
    >>> Autoencoder(n_components=1, n_steps=50).fit_transform([[0, 0], [1, 1], [2, 2]]).shape
    (3, 1)
    """

    n_components: int = 32
    contraction: float = 0.0
    hidden_layer_sizes: Sequence[int] = (128,)

    def fit(self, X: Table, y: Any = None) -> Self:
        """Learn from the rows of `X`; `y` is ignored."""
        schedule = self._schedule()
        check_positive(self, "n_components", kind=Integral)
        check_not_negative(self, "contraction")
        rows = self._prepare_input(self._check_X(X, reset=True))
        sizes = [rows.shape[1], *self.hidden_layer_sizes, self.n_components]
        with (
            limited_threads(self.n_jobs),
            seeded(draw_seed(make_rng(self.random_state)), self.device_),
        ):
            halves = nn.Sequential(perceptron(sizes), nn.Tanh()), perceptron(sizes[::-1])
            objective = Reconstruction(*halves, self._noise, self.contraction)
            self.history_ = train(objective, without_labels(rows), schedule)
        self.encoder_, self.decoder_ = (half.cpu().double() for half in halves)
        self._n_features_out = self.n_components
        return self

    def transform(self, X: Table) -> Array:
        """Return the features of each row of `X`."""
        check_is_fitted(self)
        return self._apply(self.encoder_, self._check_X(X, reset=False))

    def _check_X(self, X: Table, *, reset: bool) -> Matrix:
        return validate_data(self, X, reset=reset, accept_sparse="csr", dtype=np.float64)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
