"""The base class of the neural classifiers."""

from abc import abstractmethod
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from coensemble._utils.checks import check_not_negative, check_option
from coensemble._utils.errors import InputError
from coensemble._utils.linalg import softmax
from coensemble._utils.seeds import draw_seed, make_rng
from coensemble._utils.typing import Array, Matrix, Table
from coensemble.base import SemiSupervisedClassifier, TrainingSet
from coensemble.model_selection import labeled_folds
from coensemble.neural._base import Network
from coensemble.neural._loop import Batch, Data, Objective, limited_threads, ramp, seeded, train
from coensemble.neural._parts import perceptron

# With fewer labels, those that are held out would be missed more than they would help.
_ENOUGH_TO_HOLD_OUT = 5000
# A class may shrink to this part of the share that it had when the labels alone were in charge.
_SLACK, SETTLED = 0.85, 0.1


class Supervised(Objective):
    """A network that learns from noised labeled rows. Methods add a loss on the other rows."""

    def __init__(self, network: nn.Module, noise: Callable[[Tensor], Tensor]):
        super().__init__()
        self.network, self.noise = network, noise
        self.set_class_shares(torch.ones(1), 0.0)

    def set_class_shares(self, shares: Tensor, balance: float) -> None:
        """Set the labeled class `shares`, and the weight of `balance_loss`."""
        self.shares, self.recent, self.floor = (nn.Buffer(shares.clone()) for _ in range(3))
        self.balance = balance

    def balance_loss(self, scores: Tensor) -> Tensor:
        """Return the penalty for classes that fall below their early predicted shares.

        Without it, the easiest way to be consistent is for one class to swallow another. The
        labeled shares would not do, since people label rare classes more than their share.
        """
        if not self.balance:
            return scores.new_zeros(())
        mean = scores.softmax(dim=1).mean(dim=0)
        self.recent.lerp_(mean.detach(), 0.05)
        if self.progress < SETTLED:
            torch.mul(self.recent, _SLACK, out=self.floor)
        # One batch is too noisy to judge by, but only it has a gradient.
        steady = mean + (self.recent - mean.detach() + 1e-6)
        return self.balance * self.floor @ (self.floor / steady + 1e-6).log().relu()

    @property
    def predictor(self) -> nn.Module:
        return self.network

    def noisy_pass(self, batch: Batch, *others: Tensor) -> tuple[Tensor, ...]:
        """Return the supervised loss and the scores of `others`, from one pass over noised rows."""
        parts = [batch.x, *others]
        scores = self.network(self.noise(torch.cat(parts))).split([len(each) for each in parts])
        return functional.cross_entropy(scores[0], batch.y), *scores[1:]

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        [loss] = self.noisy_pass(batch)
        return loss, torch.zeros_like(loss)


@dataclass(kw_only=True, eq=False, repr=False)
class NeuralClassifier(Network, SemiSupervisedClassifier):
    """Base class of the neural classifiers, all of which take these parameters.

    Parameters
    ----------
    module : torch.nn.Module, default=None
        Maps a batch of rows to a score per class, in the order of `classes_`. A copy is trained,
        starting from its weights. With one, `X` can have any number of axes, as images do. None
        means a perceptron with rectifiers.
    hidden_layer_sizes : sequence of int, default=(128, 128)
        The layers of that perceptron, and of the extra parts that some methods have.
    dropout : float, default=0.1
        The share of its hidden units that are dropped in training.
    noise : callable, default=None
        Maps a batch to a perturbed copy. None means `TableNoise()`.
    unlabeled_weight : float
        The weight of the unsupervised loss, which rises over the first 40% of the steps. 0 gives
        the supervised network. Each method has its own default.
    balance : float, default=2.0
        For the methods that compare predictions, the weight of a term that keeps each class above
        85% of its predicted share after a tenth of the steps. Their papers have none; 0 omits it.
    standardize : bool, default=True
        Whether to turn the columns of a table into standard scores.
    n_steps : int, default=1000
        Steps of AdamW, whatever the size of the table.
    batch_size : int, default=128
        Rows per step for the unsupervised loss; half as many labeled ones come on top.
    learning_rate, weight_decay : float, default=0.003 and 0.01
        The rate falls to 0 over the last third of the steps.
    early_stopping : bool or "auto", default="auto"
        Whether to hide a tenth of the labels, and keep the state with their least log loss. "auto"
        does so from 5,000 labels.
    device : str or torch.device, default="auto"
        "auto" is an accelerator if there is one. On a CPU, one seed and `n_jobs` give one result.
    verbose : bool, default=False
        Whether to show a progress bar.
    n_jobs : int, default=None
        torch's threads; None is one, and -1 all cores. More help only a large `module` on an idle
        machine: they wait for each other at every step, so a busy core stalls them all.
    random_state : int, RandomState or None, default=None
        Seeds everything. torch's own generators are left as they were.

    Attributes
    ----------
    module_ : torch.nn.Module
        The fitted network. A default one is on the CPU in double precision, so that a row's
        result does not depend on its batch.
    history_ : list of dict
        Every 50 steps: the `step`, and the `supervised`, `unsupervised` and any `validation` loss.
    classes_, transduction_, label_distributions_ : ndarray
        See `coensemble.base.SemiSupervisedClassifier`.
    """

    module: Any = None
    dropout: float = 0.1
    unlabeled_weight: float = 1.0
    balance: float = 2.0
    early_stopping: bool | str = "auto"

    @abstractmethod
    def _objective(self, rows: Data, data: TrainingSet) -> Supervised:
        """Return the method's network and loss for `rows`, which are `data` on the device."""

    def _network(self, n_inputs: int | None = None) -> nn.Module:
        if self.module is not None:
            return deepcopy(self.module)
        if len(self._shape) > 1:
            raise InputError(f"X has rows of the shape {self._shape}, which need your own module.")
        sizes = [n_inputs or self._shape[0], *self.hidden_layer_sizes, len(self.classes_)]
        return perceptron(sizes, self.dropout)

    def _refuse_module(self) -> None:
        if self.module is not None or len(self._shape) > 1:
            raise InputError(f"{type(self).__name__} builds its own layers, and takes tables only.")

    def _check_X(self, X: Table, *, reset: bool) -> Table:
        if reset:
            self._shape = tuple(getattr(X, "shape", ())[1:])
        if getattr(X, "ndim", 2) > 2 and self.module is not None:
            X = np.asarray(X).reshape(len(X), -1)
        return super()._check_X(X, reset=reset)

    def _fit(self, data: TrainingSet) -> None:
        schedule, rng = self._schedule(), make_rng(self.random_state)
        check_not_negative(self, "unlabeled_weight", "balance", "dropout")
        check_option(self.early_stopping, "early_stopping", ["auto", True, False])
        data, held, held_y = self._hold_out(data, rng)
        X = self._prepare_input(data.X[data.rows], self._shape)
        rows = Data(X, torch.as_tensor(data.y, device=X.device), data.weight(data.rows))
        with limited_threads(self.n_jobs), seeded(draw_seed(rng), self.device_):
            objective = (
                self._objective(rows, data)
                if self.unlabeled_weight
                else self._supervised_objective(rows, data)
            )
            shares = np.bincount(data.y, data.weight(data.labeled))
            objective.set_class_shares(
                torch.tensor(shares / shares.sum(), dtype=torch.float32),
                self.balance / (self.unlabeled_weight or 1),
            )

            def validate() -> float:
                scores = torch.as_tensor(self._held_out_scores(objective, data, held))
                return float(functional.cross_entropy(scores, torch.as_tensor(held_y)))

            self._check_scores(objective, data)
            self.history_ = train(
                objective,
                rows,
                schedule,
                lambda progress: self.unlabeled_weight * ramp(progress),
                validate if len(held) else None,
            )
        self._keep(objective, data)

    def _supervised_objective(self, rows: Data, data: TrainingSet) -> Supervised:
        return Supervised(self._network(), self._noise)

    def _hold_out(
        self, data: TrainingSet, rng: np.random.RandomState
    ) -> tuple[TrainingSet, Array, Array]:
        """Return the data with some labels hidden, those rows, and their classes."""
        wanted = self.early_stopping
        wanted = len(data.y) >= _ENOUGH_TO_HOLD_OUT if wanted == "auto" else wanted
        folds = labeled_folds(data.y, 10, random_state=rng) if wanted else []
        if wanted and not folds:
            self._record_fallback("No label can be held out, so there was no early stopping.")
        kept, held = folds[0] if folds else (np.arange(len(data.y)), np.zeros(0, dtype=int))
        unlabeled = np.r_[data.unlabeled, data.labeled[held]]
        fewer = replace(data, labeled=data.labeled[kept], y=data.y[kept], unlabeled=unlabeled)
        return fewer, data.labeled[held], data.y[held]

    def _held_out_scores(self, objective: Any, data: TrainingSet, held: Array) -> Array:
        return self._apply(objective.predictor, data.X[held])

    def _check_scores(self, objective: Supervised, data: TrainingSet) -> None:
        if self.module is not None:
            shape = self._apply(objective.to(self.device_).predictor, data.X[:2]).shape[1:]
            if shape != (len(self.classes_),):
                raise InputError(
                    f"module gives scores of the shape {shape} for a row, but there are "
                    f"{len(self.classes_)} classes."
                )

    def _keep(self, objective: Any, data: TrainingSet) -> None:
        network = objective.predictor
        self.module_ = network.cpu().double() if self.module is None else network

    def _predict_proba(self, X: Matrix) -> Array:
        return softmax(self._apply(self.module_, X))
