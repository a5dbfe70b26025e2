"""The encoded rows of a search, and the views that candidates take of them."""

from dataclasses import dataclass, field, replace

import numpy as np

from coensemble._engines.transforms import Chain, Transform, UnitRows
from coensemble._tables.features import Features
from coensemble._utils.neighbors import nearest
from coensemble._utils.typing import Array, Matrix, Table
from coensemble.auto._workspace import _scalings
from coensemble.auto._workspace._block_views import (
    N_COMPONENTS,
    N_TOPICS,
    as_dense,
    as_kernel,
    as_sparse,
)
from coensemble.auto._workspace._memo import Memo

BLOCKS = ("dense", "sparse", "embedding")
# After these scalings, each feature still comes from one column of the table.
_COLUMNWISE = ("standard", "ranges", "ranks", "rows", "correlated")


@dataclass(frozen=True)
class Preparation:
    """How to make a view; `Candidate` explains the fields.

    The view is learned from the first `n_rows` rows and holds only those; None means all.
    """

    scaling: str = "standard"
    reduce: int | None = None
    whiten: float = 0.0
    n_rows: int | None = None
    blocks: tuple[str, ...] | None = None


#: The view in which rows are compared with each other.
COMPONENTS = Preparation(reduce=30)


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
    the table column of each dense feature. Kernel views measure similarity to the `landmarks`.
    `memo` keeps views, graphs and kernel bases. If there is a `parent`, whatever can be is taken
    from it; `order` then has each row's position there, or -1.
    """

    features: Features
    table: Table
    sources: Array
    landmarks: Features | None = None
    parent: "Workspace | None" = None
    order: Array = field(default_factory=lambda: np.zeros(0, dtype=int))
    memo: Memo = field(default_factory=Memo)

    def __len__(self) -> int:
        return len(self.features)

    def take(self, rows: Array) -> Features:
        """Return some rows as one and the same object each time, so that models share steps."""
        if np.array_equal(rows, np.arange(len(self))):
            return self.features
        return self.memo(rows.tobytes(), lambda: self.features[rows])

    def blocks(self, wanted: tuple[str, ...] | None) -> tuple[str, ...]:
        """Return those of the `wanted` blocks that have features.

        By default, embeddings are left out unless there is nothing else.
        """
        there = tuple(name for name in BLOCKS if self.features.width(name))
        if wanted is None:
            return tuple(name for name in there if name != "embedding") or there
        return tuple(name for name in there if name in wanted)

    def width(self, how: Preparation) -> int:
        """Return about how many features a view has before it is reduced, without building it."""
        blocks = self.blocks(how.blocks)
        if how.scaling == "kernel":
            return len(self.landmarks or self.features)
        if blocks == ("embedding",):
            return self.features.width("embedding")
        widths = {"dense": len(self.sources), "sparse": N_TOPICS, "embedding": N_COMPONENTS}
        return sum(widths[name] for name in blocks)

    def view(self, how: Preparation) -> View:
        """Return the rows, prepared as `how` says."""
        how = replace(how, blocks=self.blocks(how.blocks))
        return self.memo(how, lambda: self._build(how))

    def sphere(self, how: Preparation, n_neighbors: int) -> tuple[View, Array]:
        """Return a view whose rows have unit length, and each row's nearest rows in it."""

        def build() -> tuple[View, Array]:
            view = self.view(how)
            X = UnitRows()(view.X).astype(np.float32)
            sphere = View(Chain([view.transform, UnitRows()]), X, None)
            if self.parent is None:
                return sphere, nearest(X, X, n_neighbors)[0]
            is_new, place = self.order < 0, np.empty(len(self.parent), dtype=int)
            place[self.order[~is_new]] = np.flatnonzero(~is_new)
            neighbors = place[self.parent.sphere(how, n_neighbors)[1][self.order]]
            if is_new.any():
                neighbors[is_new] = nearest(X[is_new], X, neighbors.shape[1])[0]
            return sphere, neighbors

        return self.memo(("sphere", how, n_neighbors), build)

    def _inherit(self, view: View) -> View:
        X, new = view.X[self.order], np.flatnonzero(self.order < 0)
        if len(new):
            X[new] = view.transform(self.take(new))
        return replace(view, X=X)

    def _build(self, how: Preparation) -> View:
        if self.parent and how.n_rows is None and how.scaling not in ("kernel", "sparse"):
            return self._inherit(self.parent.view(how))
        if how.reduce is not None:
            base = self.view(replace(how, reduce=None, whiten=0.0))
            step, sources = _scalings.principal(base.X, how.reduce, how.whiten), None
        elif how.scaling in _scalings.SCALINGS:
            base = self.view(replace(how, scaling="none", whiten=0.0))
            step = _scalings.SCALINGS[how.scaling](base.X)
            sources = base.sources if how.scaling in _COLUMNWISE else None
        else:
            return self._first_step(how)
        return View(Chain([base.transform, step]), step(base.X), sources)

    def _first_step(self, how: Preparation) -> View:
        rows = self.features if how.n_rows is None else self.features[: how.n_rows]
        blocks = self.blocks(how.blocks)
        if how.scaling == "none":
            step = as_dense(rows, blocks, self.memo)
            X, own = step(rows), self.sources[: len(self.sources) * ("dense" in blocks)]
            return View(step, X, np.r_[own, -1 - np.arange(X.shape[1] - len(own))])
        if how.scaling == "sparse":
            step = as_sparse(rows, blocks)
        else:
            step = self.memo(("kernel", blocks), lambda: as_kernel(self.landmarks or rows, blocks))
        return View(step, step(rows), None)
