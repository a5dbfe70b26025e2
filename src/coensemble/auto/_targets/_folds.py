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
        cls,
        strata: Array,
        groups: Array | None,
        times: Array | None,
        seed: int,
        *,
        few: bool = False,
    ) -> Self:
        """Split the rows, leaving out any fold that would train on a single stratum."""
        n_folds = 3 if few or len(strata) > 10_000 else 5
        splits = labeled_folds(strata, n_folds, groups=groups, times=times, random_state=seed)
        return cls([pair for pair in splits if len(np.unique(strata[pair[0]])) > 1], groups)

    @classmethod
    def with_checks(
        cls,
        strata: Array,
        is_check: Array,
        groups: Array | None,
        seed: int,
        n_folds: tuple[int, int],
    ) -> Self:
        """Split the rows that were drawn at random into small folds of their own, after the others.

        `n_folds` has the number of the others' folds and that of the checks'.
        The checks judge the result, and their folds' models lack only a few labels. A check is held
        out even if it is alone in its class: it stands for the rows of classes without a label.
        """
        rows, others = np.arange(len(strata)), np.flatnonzero(~is_check)
        together = rows if groups is None else group_codes(groups)
        inner = labeled_folds(
            strata[others], n_folds[0], groups=together[others], random_state=seed
        )
        checks = np.random.default_rng(seed).permutation(rows[is_check])
        tests = [others[test] for _, test in inner] + list(
            map(np.sort, np.array_split(checks, n_folds[1]))
        )
        splits = [(rows[~np.isin(together, together[test])], test) for test in tests]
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
