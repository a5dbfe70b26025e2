"""The Π-model."""

from dataclasses import dataclass

from torch import Tensor

from coensemble.base import TrainingSet
from coensemble.neural._classifier import NeuralClassifier, Supervised
from coensemble.neural._loop import Batch, Data
from coensemble.neural._parts import disagreement


class PiModel(Supervised):
    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        loss, first, second = self.noisy_pass(batch, batch.u, batch.u)
        gap = disagreement(first.softmax(dim=1), second.detach().softmax(dim=1))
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

    def _objective(self, rows: Data, data: TrainingSet) -> Supervised:
        return PiModel(self._network(), self._noise)
