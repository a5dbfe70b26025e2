"""Mean Teacher."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from numbers import Real
from typing import Self

import torch
from sklearn.utils import check_scalar
from torch import Tensor, nn

from coensemble.base import TrainingSet
from coensemble.neural._classifier import NeuralClassifier, Supervised
from coensemble.neural._loop import Batch, Data
from coensemble.neural._parts import disagreement


class MeanTeacher(Supervised):
    def __init__(self, network: nn.Module, noise: Callable[[Tensor], Tensor], decay: float):
        super().__init__(network, noise)
        self.teacher, self.decay = deepcopy(network).requires_grad_(False), decay
        self._pairs = list(zip(self.teacher.parameters(), network.parameters(), strict=True))
        self._has_buffers = any(True for _ in network.buffers())

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.teacher.eval()
        return self

    @property
    def predictor(self) -> nn.Module:
        return self.teacher

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        targets = self.teacher(batch.u).softmax(dim=1)
        loss, scores = self.noisy_pass(batch, batch.u)
        return loss, disagreement(scores.softmax(dim=1), targets) + self.balance_loss(scores)

    @torch.no_grad()
    def after_step(self, step: int) -> None:
        # At first the teacher forgets fast, or it would still remember its random start.
        rate = max(1 - self.decay, 10 / (step + 10))
        for mean, new in self._pairs:
            mean.lerp_(new, rate)
        if self._has_buffers:
            for kept, latest in zip(self.teacher.buffers(), self.network.buffers(), strict=True):
                kept.copy_(latest)


@dataclass(kw_only=True, eq=False, repr=False)
class MeanTeacherClassifier(NeuralClassifier):
    """A network that agrees with a teacher whose weights are a moving average of its own.

    The unsupervised loss is the squared distance between their probabilities, and the teacher is
    the fitted model. Here it sees clean rows; the paper perturbs both.

    Parameters
    ----------
    unlabeled_weight : float, default=3.0
        The weight of that loss.
    decay : float, default=0.97
        What is left of the teacher's weights after each step.
    **others
        See `coensemble.neural.NeuralClassifier`, which also lists the attributes.

    References
    ----------
    Tarvainen and Valpola, "Mean teachers are better role models", 2017.

    Examples
    --------
    >>> X, y = [[0.0], [0.5], [1.0], [9.0], [9.5], [10.0]], ["a", None, None, None, None, "b"]
    >>> model = MeanTeacherClassifier(n_steps=100, random_state=0)
    >>> model.fit(X, y).transduction_.tolist()
    ['a', 'a', 'a', 'b', 'b', 'b']
    """

    unlabeled_weight: float = 3.0
    decay: float = 0.97

    def _objective(self, rows: Data, data: TrainingSet) -> Supervised:
        check_scalar(self.decay, "decay", Real, min_val=0, max_val=1)
        return MeanTeacher(self._network(), self._noise, self.decay)
