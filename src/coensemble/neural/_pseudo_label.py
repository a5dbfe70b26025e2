"""Pseudo-label."""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real

from sklearn.utils import check_scalar
from torch import Tensor, nn
from torch.nn import functional

from coensemble.base import TrainingSet
from coensemble.neural._classifier import NeuralClassifier, Supervised
from coensemble.neural._loop import Batch, Data
from coensemble.neural._parts import evaluation_mode


class PseudoLabel(Supervised):
    def __init__(self, network: nn.Module, noise: Callable[[Tensor], Tensor], threshold: float):
        super().__init__(network, noise)
        self.threshold = threshold

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        with evaluation_mode(self.network):
            confidence, guesses = self.network(batch.u).softmax(dim=1).max(dim=1)
        loss, scores = self.noisy_pass(batch, batch.u)
        losses = functional.cross_entropy(scores, guesses, reduction="none")
        return loss, (losses * (confidence >= self.threshold)).mean() + self.balance_loss(scores)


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

    def _objective(self, rows: Data, data: TrainingSet) -> Supervised:
        check_scalar(self.threshold, "threshold", Real, min_val=0, max_val=1)
        return PseudoLabel(self._network(), self._noise, self.threshold)
