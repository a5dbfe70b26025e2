"""The split of the labeled rows for cross-validation."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from coensemble._utils.typing import Array
from coensemble.model_selection import group_codes, labeled_folds


@dataclass(frozen=True, eq=False)
class Folds:
    """Pairs of training and held-out rows, and the `groups` of the labeled rows, if any."""

    splits: list[tuple[Array, Array]]
    groups: Array | None = None

    @classmethod
    def stratified(
        cls, strata: Array, groups: Array | None, times: Array | None, seed: int
    ) -> Self:
        """Split the rows, leaving out any fold that would train on a single stratum."""
        n_folds = 5 if len(strata) <= 10_000 else 3
        splits = labeled_folds(strata, n_folds, groups=groups, times=times, random_state=seed)
        return cls([pair for pair in splits if len(np.unique(strata[pair[0]])) > 1], groups)

    def __len__(self) -> int:
        return len(self.splits)

    @cached_property
    def scored(self) -> Array:
        """The held-out rows of all folds, in the order of every out-of-fold array."""
        return np.concatenate([np.zeros(0, dtype=int), *(test for _, test in self.splits)])

    @cached_property
    def fold_of_scored(self) -> Array:
        return np.repeat(np.arange(len(self)), [len(test) for _, test in self.splits])

    @property
    def group_of_scored(self) -> Array:
        """A number for each scored row's group; without groups, each row is its own."""
        return group_codes(self.scored if self.groups is None else self.groups[self.scored])
