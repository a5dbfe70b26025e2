"""The Π-model."""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral

import torch
from sklearn.utils import check_scalar
from torch import Tensor, nn

from coensemble.base import TrainingSet
from coensemble.neural._classifier import NeuralClassifier, Supervised
from coensemble.neural._loop import Batch, Data
from coensemble.neural._parts import disagreement


class PiModel(Supervised):
    def __init__(self, network: nn.Module, noise: Callable[[Tensor], Tensor], n_passes: int = 2):
        super().__init__(network, noise)
        self.n_passes = n_passes

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        loss, first, others = self.noisy_pass(
            batch, batch.u, torch.cat([batch.u] * (self.n_passes - 1))
        )
        gap = disagreement(
            first.softmax(dim=1).repeat(self.n_passes - 1, 1), others.detach().softmax(dim=1)
        )
        return loss, gap + self.balance_loss(first)


@dataclass(kw_only=True, eq=False, repr=False)
class PiModelClassifier(NeuralClassifier):
    """A network that gives the same answer for two noised copies of a row.

    The unsupervised loss is the squared distance between the two probability vectors. Helps when
    the noise does not change a row's class, and boundaries lie where rows are few. Here only one
    copy has a gradient: with both, as in the paper, the boundary can turn away from the labels.

    Parameters
    ----------
    unlabeled_weight : float, default=1.0
        The weight of that loss.
    n_passes : int, default=2
        Noised copies of each row. The first is compared with each of the others (Sajjadi,
        Javanmardi and Tasdizen, 2016).
    **others
        See `coensemble.neural.NeuralClassifier`, which also lists the attributes.

    References
    ----------
    Laine and Aila, "Temporal ensembling for semi-supervised learning", ICLR 2017.

    Examples
    --------
    >>> X, y = [[0.0], [0.5], [1.0], [9.0], [9.5], [10.0]], ["a", None, None, None, None, "b"]
    >>> model = PiModelClassifier(n_steps=100, random_state=0)
    >>> model.fit(X, y).transduction_.tolist()
    ['a', 'a', 'a', 'b', 'b', 'b']
    """

    unlabeled_weight: float = 1.0
    n_passes: int = 2

    def _objective(self, rows: Data, data: TrainingSet) -> Supervised:
        check_scalar(self.n_passes, "n_passes", Integral, min_val=2)
        return PiModel(self._network(), self._noise, self.n_passes)
