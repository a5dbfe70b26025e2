"""Unsupervised pre-training, layer by layer."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import torch
from torch import Tensor, nn

from coensemble._utils.checks import check_option
from coensemble.base import TrainingSet
from coensemble.neural._autoencoder import Reconstruction, without_labels
from coensemble.neural._classifier import NeuralClassifier, Supervised
from coensemble.neural._loop import Batch, Data, Objective, train
from coensemble.neural._parts import TableNoise

# A wide layer can undo mild noise by copying its input, and would learn nothing from that.
_CORRUPTION = TableNoise(gaussian=0.5, swap=0.4)


class Boltzmann(Objective):
    """One step of contrastive divergence, for Gaussian visible and rectified hidden units.

    The loss is the energy of the data less that of its reconstruction, with the states held fixed.
    """

    def __init__(self, layer: nn.Linear):
        super().__init__()
        self.layer, self.visible_bias = layer, nn.Parameter(torch.zeros(layer.in_features))

    def energy(self, visible: Tensor, hidden: Tensor) -> Tensor:
        own = (visible - self.visible_bias).square().sum(dim=1) + hidden.square().sum(dim=1)
        return (own / 2 - (self.layer(visible) * hidden).sum(dim=1)).mean()

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        with torch.no_grad():
            drive = self.layer(batch.u)
            drawn = (drive + torch.randn_like(drive) * drive.sigmoid().sqrt()).relu()
            restored = drawn @ self.layer.weight + self.visible_bias
            restored_hidden = self.layer(restored).relu()
        loss = self.energy(batch.u, drive.relu()) - self.energy(restored, restored_hidden)
        return torch.zeros_like(loss), loss


class FineTuning(Supervised):
    """A Gaussian prior around the hidden layers' present weights, which fades as labels grow."""

    def __init__(self, network: nn.Module, noise: Callable[[Tensor], Tensor], n_labeled: int):
        super().__init__(network, noise)
        self.pairs = [(each, each.detach().clone()) for each in network.parameters()][:-2]
        self.n_labeled = n_labeled

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        [loss] = self.noisy_pass(batch)
        moved = torch.stack([(now - then).square().sum() for now, then in self.pairs])
        return loss, moved.sum() / self.n_labeled


@dataclass(kw_only=True, eq=False, repr=False)
class PretrainedClassifier(NeuralClassifier):
    """A network whose layers first learn to model all rows, and are then fine-tuned.

    Each hidden layer in turn is trained on the output of the one below, for half of `n_steps`. The
    labels then train the whole network. Unlike in the papers, a penalty holds the hidden layers
    near their pre-trained weights, which fine-tuning would otherwise erase. Helps when the main
    structure of the rows is what tells the classes apart. It builds its own layers, and so takes no
    `module`.

    Parameters
    ----------
    unlabeled_weight : float, default=0.5
        The weight of that penalty, which is divided by the number of labels. 0 skips the
        pre-training too.
    pretraining : {"autoencoder", "rbm"}, default="autoencoder"
        Denoising autoencoders, or restricted Boltzmann machines with rectified units.
    **others
        See `coensemble.neural.NeuralClassifier`, which also lists the attributes.

    References
    ----------
    Hinton, Osindero and Teh, "A fast learning algorithm for deep belief nets", 2006; Vincent et
    al., "Stacked denoising autoencoders", JMLR 2010.

    Examples
    --------
    >>> X, y = [[0.0], [0.5], [1.0], [9.0], [9.5], [10.0]], ["a", None, None, None, None, "b"]
    >>> model = PretrainedClassifier(n_steps=100, random_state=0)
    >>> model.fit(X, y).transduction_.tolist()
    ['a', 'a', 'a', 'b', 'b', 'b']
    """

    unlabeled_weight: float = 0.5
    pretraining: str = "autoencoder"

    def _objective(self, rows: Data, data: TrainingSet) -> Supervised:
        self._refuse_module()
        check_option(self.pretraining, "pretraining", ["autoencoder", "rbm"])
        network, inputs = self._network().to(self.device_), rows.X
        schedule = replace(self._schedule(), n_steps=-(-self.n_steps // 2))
        self.pretraining_history_ = []
        for layer in [each for each in network.children() if isinstance(each, nn.Linear)][:-1]:
            objective: Objective = Boltzmann(layer)
            if self.pretraining == "autoencoder":
                decoder = nn.Linear(layer.out_features, layer.in_features)
                noise = _CORRUPTION if self.noise is None or inputs is not rows.X else self.noise
                objective = Reconstruction(nn.Sequential(layer, nn.ReLU()), decoder, noise)
            history = train(objective, without_labels(inputs, rows.weight), schedule)
            self.pretraining_history_.append(history)
            inputs = layer(inputs).relu().detach()
        return FineTuning(network, self._noise, len(data.y))
