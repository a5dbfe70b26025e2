"""The encoded rows of a search, and the views that candidates take of them."""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy import sparse

from coensemble._engines.transforms import Chain, Transform
from coensemble._tables.features import Features, Join
from coensemble._utils.typing import Array, Matrix, Table
from coensemble.auto._workspace import _scalings
from coensemble.auto._workspace._memo import Memo

# After these scalings, each feature still comes from one column of the table.
_COLUMNWISE = ("standard", "ranges", "ranks", "rows", "correlated")


@dataclass(frozen=True)
class Preparation:
    """How to make a view; `Candidate` explains the fields. The scaling "dense" scales nothing.

    The view is learned from the first `n_rows` rows and holds only those; None means all.
    """

    scaling: str = "standard"
    reduce: int | None = None
    whiten: float = 0.0
    n_rows: int | None = None


@dataclass(frozen=True, eq=False)
class View:
    """A `transform` of encoded rows, and its result `X` on the rows that it was learned from.

    `sources` gives each feature's column of the table, if features are not mixtures of columns.
    """

    transform: Transform
    X: Matrix
    sources: Array | None


@dataclass(frozen=True, eq=False)
class Workspace:
    """Encoded rows without any labels. Fits to different labels can share one.

    `table` has the same rows as the user gave them, if a candidate needs that. `sources` gives
    the table column of each dense feature. `memo` keeps views, graphs and kernel bases.
    """

    features: Features
    table: Table
    sources: Array
    memo: Memo = field(default_factory=Memo)

    def __len__(self) -> int:
        return len(self.features)

    @property
    def n_dense(self) -> int:
        """The number of features of an unreduced, dense view."""
        return len(self.sources) + _scalings.N_TOPICS * (self.features.width("sparse") > 0)

    def view(self, how: Preparation) -> View:
        """Return the rows, prepared as `how` says."""
        return self.memo(how, lambda: self._build(how))

    def _build(self, how: Preparation) -> View:
        if how.reduce is not None:
            base = self.view(replace(how, reduce=None, whiten=0.0))
            step, sources = _scalings.principal(base.X, how.reduce, how.whiten), None
        elif how.scaling in _scalings.SCALINGS:
            base = self.view(replace(how, scaling="dense", whiten=0.0))
            step = _scalings.SCALINGS[how.scaling](base.X)
            sources = base.sources if how.scaling in _COLUMNWISE else None
        else:
            return self._join_blocks(how)
        return View(Chain([base.transform, step]), step(base.X), sources)

    def _join_blocks(self, how: Preparation) -> View:
        join, n_dense = Join(["dense", "sparse"]), len(self.sources)
        X = join(self.features[: how.n_rows])
        if how.scaling == "sparse":
            step = _scalings.keep_sparse(X, n_dense)
            return View(Chain([join, step]), step(X), None)
        if not sparse.issparse(X):
            return View(join, X, self.sources)
        step = _scalings.condense(X, n_dense)
        X = step(X)
        topics = -1 - np.arange(X.shape[1] - n_dense)
        return View(Chain([join, step]), X, np.r_[self.sources, topics])
