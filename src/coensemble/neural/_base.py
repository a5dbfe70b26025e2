"""The settings, input scaling and device of all neural estimators."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from coensemble._engines.learners import standard
from coensemble._engines.transforms import Chain, Scale, Transform
from coensemble._utils.checks import check_not_negative, check_positive
from coensemble._utils.errors import InputError
from coensemble._utils.limits import check_limit
from coensemble._utils.linalg import blocks, dense, inverse
from coensemble._utils.typing import Array, Matrix, Seed
from coensemble.neural._loop import Schedule, limited_threads
from coensemble.neural._parts import TableNoise, evaluation_mode

_MAX_CELLS = 500_000_000


@dataclass(kw_only=True, eq=False, repr=False)
class Network:
    """The settings of training; `NeuralClassifier` explains them."""

    hidden_layer_sizes: Sequence[int] = (128, 128)
    noise: Callable[[Tensor], Tensor] | None = None
    standardize: bool = True
    n_steps: int = 1000
    batch_size: int = 128
    learning_rate: float = 0.003
    weight_decay: float = 0.01
    device: Any = "auto"
    verbose: bool = False
    n_jobs: int | None = None
    random_state: Seed = None

    def _schedule(self) -> Schedule:
        check_positive(self, "n_steps", "batch_size", kind=Integral)
        check_positive(self, "learning_rate")
        check_not_negative(self, "weight_decay")
        if len(self.hidden_layer_sizes) == 0 or min(self.hidden_layer_sizes) < 1:
            raise InputError(
                f"hidden_layer_sizes needs one or more sizes; got {self.hidden_layer_sizes!r}."
            )
        rates = (self.learning_rate, self.weight_decay)
        return Schedule(self.n_steps, self.batch_size, *rates, self.verbose)

    @property
    def _noise(self) -> Callable[[Tensor], Tensor]:
        return TableNoise() if self.noise is None else self.noise

    def _prepare_input(self, X: Matrix, shape: Sequence[int] = ()) -> Tensor:
        """Learn the scaling and choose the device; all rows then go there once."""
        check_limit(X.shape[0] * X.shape[1], _MAX_CELLS, "cells for a network")
        device = self.device
        if device == "auto":
            device = torch.accelerator.current_accelerator(check_available=True) or "cpu"
        self.device_, self._shape = torch.device(device), tuple(shape) or (X.shape[1],)
        self._scale: Transform = Chain([])
        if self.standardize and sparse.issparse(X):
            # A rare word would become the largest feature if each column had its own scale.
            size = np.sqrt(np.mean(X.data**2)) if X.nnz else np.ones(())
            self._scale = Scale(np.zeros(X.shape[1]), np.full(X.shape[1], inverse(size)))
        elif self.standardize and len(self._shape) == 1:
            self._scale = standard(X)
        return self._tensor(X, self.device_, torch.float32)

    def _tensor(self, X: Matrix, device: torch.device, dtype: torch.dtype) -> Tensor:
        return torch.tensor(dense(self._scale(X)), dtype=dtype).reshape(-1, *self._shape).to(device)

    def _apply(self, module: nn.Module, X: Matrix) -> Array:
        """Return the outputs of a fitted module, wherever it is."""
        like = next(module.parameters())
        with limited_threads(self.n_jobs), evaluation_mode(module):
            parts = [
                module(self._tensor(X[rows], like.device, like.dtype)).cpu().double()
                for rows in blocks(*X.shape)
            ]
        return torch.cat(parts).numpy()
