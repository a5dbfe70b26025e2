"""The data of one search, as every worker sees it."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from coensemble._tables.features import Features
from coensemble._utils.typing import Array
from coensemble.auto._targets import Folds, Target
from coensemble.auto._workspace import Memo, Workspace
from coensemble.graph import distinct_rows

#: For cross-fitting, the unlabeled rows fall into this many parts.
N_PARTS = 3


@dataclass(frozen=True, eq=False)
class Problem:
    """A workspace whose first rows have the labels of `target`; the rest are in random order.

    `sample_weight` is the user's, for all those rows. `memo` keeps what was learned from labels.
    """

    workspace: Workspace
    target: Target
    folds: Folds
    sample_weight: Array | None
    seed: int
    #: The names of the classes as more labeled rows, if they are words and the table has text.
    names: tuple[Features, Target] | None = None
    memo: Memo = field(default_factory=Memo, init=False)

    @property
    def unlabeled(self) -> Array:
        return np.arange(len(self.target), len(self.workspace))

    @cached_property
    def held_out(self) -> Target:
        """The labels of the scored rows, in the order of every out-of-fold array."""
        return self.target.take(self.folds.scored)

    @cached_property
    def weight(self) -> Array:
        """The weight of every row, on the scale of the target's."""
        if self.sample_weight is None:
            return np.ones(len(self.workspace))
        return self.sample_weight / self.sample_weight[: len(self.target)].mean()

    @cached_property
    def parts(self) -> Array:
        """The part of each unlabeled row. Duplicates are in the same one."""
        rows = self.workspace.features[len(self.target) :]
        return distinct_rows(rows.join(*self.workspace.blocks(None)))[1] % N_PARTS
