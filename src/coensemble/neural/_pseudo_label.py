"""Pseudo-label."""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real

import torch
from sklearn.utils import check_scalar
from torch import Tensor, nn
from torch.nn import functional

from coensemble.base import TrainingSet
from coensemble.neural._classifier import SETTLED, NeuralClassifier, Supervised
from coensemble.neural._loop import Batch, Data
from coensemble.neural._parts import evaluation_mode


class PseudoLabel(Supervised):
    def __init__(
        self,
        network: nn.Module,
        noise: Callable[[Tensor], Tensor],
        threshold: float,
        align: bool = False,
    ):
        super().__init__(network, noise)
        self.threshold, self.align = threshold, align

    def set_class_shares(self, shares: Tensor, balance: float) -> None:
        super().set_class_shares(shares, balance)
        self.guessed, self.wanted, self.sureness = (nn.Buffer(shares.clone()) for _ in range(3))

    def _aligned(self, proba: Tensor) -> tuple[Tensor, Tensor]:
        """Return probabilities that keep the classes' early shares, and each class's threshold."""
        self.guessed.lerp_(proba.mean(dim=0), 0.02)
        if self.progress < SETTLED:
            self.wanted.copy_(self.guessed)
        proba = functional.normalize(proba * self.wanted / (self.guessed + 1e-6), p=1)
        self.sureness.lerp_(proba.square().sum(dim=0) / (proba.sum(dim=0) + 1e-6), 0.02)
        return proba, self.threshold * self.sureness / self.sureness.max()

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        with evaluation_mode(self.network):
            proba = self.network(batch.u).softmax(dim=1)
        thresholds = torch.full_like(proba[0], self.threshold)
        if self.align:
            proba, thresholds = self._aligned(proba)
        confidence, guesses = proba.max(dim=1)
        loss, scores = self.noisy_pass(batch, batch.u)
        losses = functional.cross_entropy(scores, guesses, reduction="none")
        return loss, (losses * (confidence >= thresholds[guesses])).mean() + self.balance_loss(
            scores
        )


@dataclass(kw_only=True, eq=False, repr=False)
class PseudoLabelClassifier(NeuralClassifier):
    """A network that learns to repeat, under noise, its own guesses on clean rows.

    The unsupervised loss is the log loss against the current guess. Helps when classes are well
    apart; otherwise it can entrench its mistakes.

    Parameters
    ----------
    unlabeled_weight : float, default=1.0
        The weight of that loss.
    threshold : float, default=0.9
        The confidence from which a guess counts. The paper uses every guess.
    align : bool, default=False
        Whether guesses are rescaled to keep each class's early share, and a class that the network
        is less sure of gets a lower threshold. Try it if one class swallows the others.
    **others
        See `coensemble.neural.NeuralClassifier`, which also lists the attributes.

    References
    ----------
    Lee, "Pseudo-label: the simple and efficient semi-supervised learning method for deep neural
    networks", 2013.

    Examples
    --------
    >>> X, y = [[0.0], [0.5], [1.0], [9.0], [9.5], [10.0]], ["a", None, None, None, None, "b"]
    >>> model = PseudoLabelClassifier(n_steps=100, random_state=0)
    >>> model.fit(X, y).transduction_.tolist()
    ['a', 'a', 'a', 'b', 'b', 'b']
    """

    unlabeled_weight: float = 1.0
    threshold: float = 0.9
    align: bool = False

    def _objective(self, rows: Data, data: TrainingSet) -> Supervised:
        check_scalar(self.threshold, "threshold", Real, min_val=0, max_val=1)
        return PseudoLabel(self._network(), self._noise, self.threshold, self.align)
