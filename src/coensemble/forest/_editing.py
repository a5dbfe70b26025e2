"""Deng and Guo's editing: dropping pseudo-labels that their neighbours contradict."""

import numpy as np

from coensemble._utils.typing import Array
from coensemble.base import TrainingSet
from coensemble.forest._base import PseudoLabels

_NEIGHBORS = 3


class Editor:
    """Keeps a label if `n_agree` of its three nearest labeled or pseudo-labeled rows share it."""

    def __init__(self, data: TrainingSet, n_agree: int):
        X = data.X[data.rows].astype(np.float64)
        present = np.maximum((~np.isnan(X)).sum(axis=0), 1)
        X = np.nan_to_num(X - np.nansum(X, axis=0) / present)
        self._X = X / np.where(X.any(axis=0), X.std(axis=0), 1)
        self._y, self._n_agree = data.y, n_agree

    def agrees(self, rows: Array, labels: Array, pseudo: PseudoLabels) -> Array:
        """Return which labels their neighbours confirm; `rows` count the labeled rows first."""
        from coensemble._utils.neighbors import nearest

        known = np.concatenate([np.arange(len(self._y)), len(self._y) + pseudo.rows])
        index = nearest(self._X[rows], self._X[known], _NEIGHBORS + 1)[0]
        is_other = known[index] != rows[:, None]
        votes = is_other & (is_other.cumsum(axis=1) <= _NEIGHBORS)
        same = np.concatenate([self._y, pseudo.y])[index] == labels[:, None]
        return (same & votes).sum(axis=1) >= self._n_agree

    def edit(self, pseudo: PseudoLabels) -> PseudoLabels:
        return pseudo[self.agrees(len(self._y) + pseudo.rows, pseudo.y, pseudo)]
