"""One grown tree as lists, for the options that prune it or add to it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from coensemble._engines.transforms import Trees
from coensemble._engines.trees import Tree
from coensemble._utils.typing import Array


@dataclass
class Node:
    """A split, or a leaf if `feature` is -1. A leaf has the weight of each class in `counts`."""

    counts: Array
    feature: int = -1
    threshold: float = 0.0
    missing_right: bool = False
    children: tuple[int, int] = (0, 0)

    def goes_right(self, X: Array, rows: Array) -> Array:
        values = X[rows, self.feature]
        return (values > self.threshold) | (np.isnan(values) & self.missing_right)


class EditableTree:
    """A tree as a list of `nodes`, in which the root is first and a child follows its parent."""

    def __init__(self, tree: Tree):
        transform = tree.transform
        self.nodes = []
        thresholds = transform.nodes.view(np.float32)[:, 1]
        for (code, _, left, right), threshold in zip(
            transform.nodes.tolist(), thresholds, strict=True
        ):
            counts = np.zeros(transform.n_outputs)
            if code < 0:
                counts[transform.columns[left:right]] = tree.weights[left:right]
            self.nodes.append(Node(counts, code >> 1, threshold, bool(code & 1), (left, right)))

    def walk(self, X: Array) -> Iterator[tuple[int, Array, int]]:
        """Yield each node, its rows and its depth, depth first; it may be pruned meanwhile."""
        pending = [(0, np.arange(len(X)), 0)]
        while pending:
            index, rows, depth = pending.pop()
            node = self.nodes[index]
            yield index, rows, depth
            if node.feature >= 0:
                right = node.goes_right(X, rows)
                pending.append((node.children[1], rows[right], depth + 1))
                pending.append((node.children[0], rows[~right], depth + 1))

    def flatten(self, outputs: Array) -> Trees:
        """Return the tree whose leaves give their rows of `outputs`."""
        fields = ((n.feature, n.missing_right, n.threshold, n.children) for n in self.nodes)
        feature, missing_right, threshold, children = map(np.array, zip(*fields, strict=True))
        return Trees.from_nodes(feature, missing_right, threshold, children, outputs)

    def with_shares(self, prior: float) -> Trees:
        """Return the tree whose leaves give class shares, with `prior` added to each count."""
        counts = np.array([node.counts for node in self.nodes]) + prior
        return self.flatten(counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-300))
