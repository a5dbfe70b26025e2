"""Decision trees as flat arrays."""

from functools import cached_property
from typing import Any, Self

import numpy as np

from coensemble._engines.transforms._base import Transform
from coensemble._utils.typing import Array


def pack_nodes(feature: Array, missing_right: Array, threshold: Array, children: Array) -> Array:
    """Return the `nodes` array of `Trees`; a negative feature marks a leaf."""
    code = np.where(feature < 0, -1, 2 * feature + missing_right)
    # Rounded down, a threshold splits single-precision values as the original does.
    single = np.clip(threshold, -1e38, 1e38).astype(np.float32)
    single = np.where(single > threshold, np.nextafter(single, np.float32(-np.inf)), single)
    return np.column_stack([code, single.view(np.int32), children]).astype(np.int32)


class Trees(Transform):
    """The sum over trees of what the row's leaf holds.

    Each row of `nodes` is four 32-bit integers. A split has twice its feature, plus 1 if missing
    values go right; the bits of its single-precision threshold; and its left and right child,
    which come after it. Values above the threshold go right. A leaf has -1, an unused number,
    and a span: for each `i` in it, `values[i]` is added to `columns[i]` of the result.
    """

    roots: Array
    nodes: Array
    columns: Array
    values: Array
    n_outputs: int

    @classmethod
    def from_nodes(
        cls, feature: Array, missing_right: Array, threshold: Array, children: Array, outputs: Array
    ) -> Self:
        """Build one tree from arrays with a row per node; a leaf gives its row of `outputs`."""
        is_leaf = feature[:, None] < 0
        leaves, columns = np.nonzero(outputs * is_leaf)
        bounds = np.searchsorted(leaves, np.arange(len(feature) + 1))
        children = np.where(is_leaf, np.c_[bounds[:-1], bounds[1:]], children)
        nodes = pack_nodes(feature, missing_right, threshold, children)
        values = outputs[leaves, columns].astype(np.float32)
        return cls(np.zeros(1, np.int32), nodes, columns.astype(np.int32), values, outputs.shape[1])

    @classmethod
    def from_sklearn(cls, tree: Any, outputs: Array) -> Self:
        """Convert the `tree_` of a scikit-learn tree; a leaf gives its row of `outputs`."""
        children = np.c_[tree.children_left, tree.children_right]
        missing_right = tree.missing_go_to_left == 0
        return cls.from_nodes(tree.feature, missing_right, tree.threshold, children, outputs)

    def check(self) -> None:
        # The compiled loop checks no bounds.
        n_nodes, is_leaf = len(self.nodes), self.nodes[:, 0] < 0
        below, spans = self.nodes[~is_leaf, 2:], self.nodes[is_leaf, 2:]
        if not (
            self.nodes.shape == (n_nodes, 4)
            and self.roots.dtype == self.nodes.dtype == self.columns.dtype == np.int32
            and self.values.dtype == np.float32
            and self.columns.shape == self.values.shape == (len(self.values),)
            and self.roots.ndim == 1
            and self.nodes.flags.c_contiguous
            and ((self.roots >= 0) & (self.roots < n_nodes)).all()
            and ((below > np.flatnonzero(~is_leaf)[:, None]) & (below < n_nodes)).all()
            and ((spans >= 0) & (spans <= len(self.values))).all()
            and ((self.columns >= 0) & (self.columns < self.n_outputs)).all()
        ):
            raise ValueError("These arrays do not describe trees.")

    @cached_property
    def _n_features(self) -> int:
        return self.nodes[:, 0].max() // 2 + 1

    def __call__(self, X: Array) -> Array:
        from coensemble._engines.transforms._descend import add_leaves

        if X.shape[1] < self._n_features:
            raise ValueError(f"These trees need more than {X.shape[1]} features.")
        result = np.zeros((len(X), self.n_outputs))
        X = np.require(X, np.float32, ["C", "W"])
        add_leaves(X, (self.roots, self.nodes, self.columns, self.values), result)
        return result


def join_trees(parts: list[Trees], factor: float) -> Trees:
    """Return one transform that gives `factor` times the sum of the `parts`."""
    nodes = np.concatenate([part.nodes for part in parts])
    roots, n_nodes, n_values = [], 0, 0
    for part in parts:
        own = nodes[n_nodes : n_nodes + len(part.nodes)]
        own[:, 2:] += np.where(own[:, :1] < 0, np.int32(n_values), np.int32(n_nodes))
        roots.append(part.roots + n_nodes)
        n_nodes, n_values = n_nodes + len(own), n_values + len(part.values)
    columns = np.concatenate([part.columns for part in parts])
    values = np.concatenate([part.values for part in parts]) * np.float32(factor)
    return Trees(np.concatenate(roots), nodes, columns, values, parts[0].n_outputs)
