"""Decision trees as flat arrays."""

import numpy as np

from coensemble._typing import Array
from coensemble.forms._base import Form


class Trees(Form):
    """The sum over trees of what the row's leaf holds.

    A row goes to `children[node, 0]` if its `feature[node]` is at most `threshold[node]`, and
    to `children[node, 1]` otherwise. Children come after their parent, and a leaf has the
    feature -1. The leaf adds `values[i]` to `columns[i]` of the result for every `i` from
    `children[leaf, 0]` up to `children[leaf, 1]`: most leaves know a single class.
    """

    roots: Array
    feature: Array
    threshold: Array
    children: Array
    columns: Array
    values: Array
    n_outputs: int

    def __post_init__(self) -> None:
        # The compiled loop checks no bounds, and these arrays may come from a file.
        n_nodes, is_leaf = len(self.feature), self.feature < 0
        below, spans = self.children[~is_leaf], self.children[is_leaf]
        if not (
            self.children.shape == (n_nodes, 2)
            and self.threshold.shape == (n_nodes,)
            and self.columns.shape == self.values.shape
            and ((self.roots >= 0) & (self.roots < n_nodes)).all()
            and ((below > np.flatnonzero(~is_leaf)[:, None]) & (below < n_nodes)).all()
            and ((spans >= 0) & (spans <= len(self.values))).all()
            and ((self.columns >= 0) & (self.columns < self.n_outputs)).all()
        ):
            raise ValueError("These arrays do not describe trees.")

    def __call__(self, X: Array) -> Array:
        from coensemble.forms._descend import add_leaves

        if self.feature.max() >= X.shape[1]:
            raise ValueError(f"These trees need more than {X.shape[1]} features.")
        result = np.zeros((len(X), self.n_outputs))
        add_leaves(
            np.ascontiguousarray(X, dtype=np.float32),
            self.roots,
            self.feature,
            self.threshold,
            self.children,
            self.columns,
            self.values,
            result,
        )
        return result
