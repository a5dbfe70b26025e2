"""Temporal ensembling."""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real

import torch
from sklearn.utils import check_scalar
from torch import Tensor, nn

from coensemble.base import TrainingSet
from coensemble.neural._classifier import NeuralClassifier, Supervised
from coensemble.neural._loop import Batch, Data
from coensemble.neural._parts import disagreement


class TemporalEnsemble(Supervised):
    """Consistency with each row's moving average of predictions, which is `sums / seen`."""

    def __init__(
        self,
        network: nn.Module,
        noise: Callable[[Tensor], Tensor],
        decay: float,
        shape: tuple[int, int],
    ):
        super().__init__(network, noise)
        self.decay = decay
        self.sums, self.seen = nn.Buffer(torch.zeros(shape)), nn.Buffer(torch.zeros(shape[0], 1))

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        loss, scores = self.noisy_pass(batch, batch.u)
        proba, sums, seen = scores.softmax(dim=1), self.sums[batch.rows], self.seen[batch.rows]
        targets = torch.where(seen > 0, sums / seen.clamp(min=1e-9), proba.detach())
        # Of a row that is drawn twice, threads would keep either copy; the mean is the same always.
        twins = (batch.rows[:, None] == batch.rows).to(proba.dtype)
        self.sums[batch.rows] = self.decay * sums + twins @ proba.detach() / twins.sum(1, True)
        self.seen[batch.rows] = self.decay * seen + 1
        return loss, disagreement(proba, targets) + self.balance_loss(scores)


@dataclass(kw_only=True, eq=False, repr=False)
class TemporalEnsemblingClassifier(NeuralClassifier):
    """A network that agrees with a moving average of its earlier answers for each row.

    The unsupervised loss is the squared distance from that average. It needs a single pass per
    step, but each row must come up several times, so raise `n_steps` above some 20,000 rows.

    Parameters
    ----------
    unlabeled_weight : float, default=3.0
        The weight of that loss.
    decay : float, default=0.6
        What is left of a row's average each time that the row comes up.
    **others
        See `coensemble.neural.NeuralClassifier`, which also lists the attributes.

    References
    ----------
    Laine and Aila, "Temporal ensembling for semi-supervised learning", ICLR 2017.

    Examples
    --------
    >>> X, y = [[0.0], [0.5], [1.0], [9.0], [9.5], [10.0]], ["a", None, None, None, None, "b"]
    >>> model = TemporalEnsemblingClassifier(n_steps=100, random_state=0)
    >>> model.fit(X, y).transduction_.tolist()
    ['a', 'a', 'a', 'b', 'b', 'b']
    """

    unlabeled_weight: float = 3.0
    decay: float = 0.6

    def _objective(self, rows: Data, data: TrainingSet) -> Supervised:
        check_scalar(self.decay, "decay", Real, min_val=0, max_val=1)
        shape = (len(rows.X), len(data.classes))
        return TemporalEnsemble(self._network(), self._noise, self.decay, shape)
