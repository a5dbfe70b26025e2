"""Out-of-fold outputs, and which of them speak for the rows to fill."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from coensemble._evidence import PRESUMED
from coensemble._utils.typing import Array
from coensemble.auto._targets._folds import Folds
from coensemble.model_selection import group_codes


@dataclass(frozen=True, eq=False)
class Scored:
    """Some labeled `rows`, their out-of-fold `outputs`, and a number for each one's group."""

    rows: Array
    outputs: Array
    groups: Array

    def __len__(self) -> int:
        return len(self.rows)

    def where(self, kept: Array) -> "Scored":
        return Scored(self.rows[kept], self.outputs[kept], group_codes(self.groups[kept]))


@dataclass(frozen=True, eq=False)
class Validation:
    """All `scored` rows, and those that are `representative` of the rows to fill.

    Only these may go into a figure. `unscored` lists the representative rows that no fold held out.
    """

    scored: Scored
    representative: Scored
    unscored: Array
    #: Whether the user's groups were held out, of which the filled rows' outputs say nothing.
    has_groups: bool
    #: How each label came about.
    origins: Array
    #: The members' mean for a random sample of the unlabeled rows.
    unlabeled: Array

    @classmethod
    def of(
        cls,
        folds: Folds,
        outputs: Array,
        origins: Array,
        is_representative: Array,
        has_groups: bool,
        mean: Array,
    ) -> Self:
        """Sort the out-of-fold `outputs`. Rows with a presumed label count as unlabeled."""
        every = Scored(folds.scored, outputs, folds.group_of_scored)
        is_presumed = origins[folds.scored] == PRESUMED
        scored, some = every.where(~is_presumed), every.where(is_representative[folds.scored])
        unscored = np.setdiff1d(np.flatnonzero(is_representative), folds.scored)
        return cls(
            scored, some, unscored, has_groups, origins, np.vstack([outputs[is_presumed], mean])
        )
