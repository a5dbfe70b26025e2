"""Pseudo-ensemble agreement."""

from collections.abc import Callable
from dataclasses import dataclass

from torch import Tensor, nn
from torch.nn import functional

from coensemble._utils.checks import check_not_negative
from coensemble.base import TrainingSet
from coensemble.neural._classifier import NeuralClassifier, Supervised
from coensemble.neural._loop import Batch, Data
from coensemble.neural._parts import evaluation_mode, record_activations


class PseudoEnsemble(Supervised):
    def __init__(self, network: nn.Module, noise: Callable[[Tensor], Tensor], hidden_weight: float):
        super().__init__(network, noise)
        self.hidden_weight = hidden_weight

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        with record_activations(self.network) as parent_layers, evaluation_mode(self.network):
            parent = self.network(batch.u).log_softmax(dim=1)
        with record_activations(self.network) as child_layers:
            loss, child = self.noisy_pass(batch, batch.u)
        gap = functional.kl_div(
            child.log_softmax(1), parent, reduction="batchmean", log_target=True
        )
        for clean, noisy in zip(parent_layers[:-1], child_layers[:-1], strict=True):
            turn = 1 - functional.cosine_similarity(clean, noisy[len(batch.x) :])
            gap = gap + self.hidden_weight * turn.mean()
        return loss, gap + self.balance_loss(child)


@dataclass(kw_only=True, eq=False, repr=False)
class PseudoEnsembleClassifier(NeuralClassifier):
    """A network whose perturbed children agree with their unperturbed parent.

    The unsupervised loss is the divergence of a child's probabilities from the parent's, plus the
    change of direction in each hidden layer. Children have both dropout and noised rows.

    Parameters
    ----------
    unlabeled_weight : float, default=3.0
        The weight of that loss.
    hidden_weight : float, default=0.1
        The weight of each hidden layer, where the output has 1.
    **others
        See `coensemble.neural.NeuralClassifier`, which also lists the attributes.

    References
    ----------
    Bachman, Alsharif and Precup, "Learning with pseudo-ensembles", 2014.

    Examples
    --------
    >>> X, y = [[0.0], [0.5], [1.0], [9.0], [9.5], [10.0]], ["a", None, None, None, None, "b"]
    >>> model = PseudoEnsembleClassifier(n_steps=100, random_state=0)
    >>> model.fit(X, y).transduction_.tolist()
    ['a', 'a', 'a', 'b', 'b', 'b']
    """

    unlabeled_weight: float = 3.0
    hidden_weight: float = 0.1

    def _objective(self, rows: Data, data: TrainingSet) -> Supervised:
        check_not_negative(self, "hidden_weight")
        return PseudoEnsemble(self._network(), self._noise, self.hidden_weight)
