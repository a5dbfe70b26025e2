"""The compiled loops behind `Trees`, apart so that numba loads only when trees predict."""

import numpy as np

from coensemble._utils.compile import inner, kernel
from coensemble._utils.typing import Array

# Rows per pass over the trees, at most; wide tables take fewer, to stay in the cache.
_BLOCK_ROWS = 8192
_BLOCK_CELLS = 2_000_000
# A node with fewer rows than this is not worth a pass of its own.
_CROWD = 48
# Levels to descend before the rows that have reached a leaf are set aside.
_LEVELS = 3


@inner
def _goes_right(value: float, threshold: float, code: int) -> bool:
    return (value > threshold) | ((value != value) & (code & 1 == 1))


@inner
def _split_crowds(features: Array, nodes: Array, root: int, n: int, work: Array) -> None:
    """Sort rows `0 .. n - 1` into the nodes that many of them reach, a node at a time.

    Afterwards row `work[0, i]` is at node `work[1, i]`. While a range of rows is pending, its
    first entry holds its node, and `work[3]` its end.
    """
    who, at, spare, end_of = work[0], work[1], work[2], work[3]
    thresholds = nodes.view(np.float32)
    for i in range(n):
        who[i] = i
    start, at[0], end_of[0] = np.uint64(0), root, n
    while start < n:
        node, end = at[start], np.uint64(end_of[start])
        code, threshold = nodes[node, 0], thresholds[node, 1]
        if code < 0 or end - start < _CROWD:
            for i in range(start, end):
                at[i] = node
            start = end
            continue
        column, middle, n_right = features[code >> 1], start, np.uint64(0)
        for i in range(start, end):
            row = who[i]
            right = np.uint64(_goes_right(column[row], threshold, code))
            who[middle], spare[n_right] = row, row
            middle, n_right = middle + np.uint64(1) - right, n_right + right
        for i in range(n_right):
            who[middle + i] = spare[i]
        at[start], end_of[start] = nodes[node, 2], middle
        if n_right:
            at[middle], end_of[middle] = nodes[node, 3], end


@inner
def _descend_together(features: Array, nodes: Array, n: int, work: Array) -> None:
    """Take the rows on to their leaves, and put each row's leaf in `work[2]`.

    They all descend a level at a time, without a branch, so their memory reads overlap.
    """
    who, at, leaf_of = work[0], work[1], work[2]
    thresholds = nodes.view(np.float32)
    while n:
        n_moving = np.uint64(0)
        for i in range(n):
            node, row = at[i], who[i]
            leaf_of[row], at[n_moving], who[n_moving] = node, node, row
            n_moving += np.uint64(nodes[node, 0] >= 0)
        n = int(np.int64(n_moving))
        for _ in range(_LEVELS):
            for i in range(n):
                node = at[i]
                code = nodes[node, 0]
                value = features[np.uint32(max(code, 0) >> 1), who[i]]
                right = _goes_right(value, thresholds[node, 1], code)
                child, stays = nodes[node, np.uint32(2 + right)], code >> 31
                at[i] = (node & stays) | (child & ~stays)


@kernel
def _add_block(
    X: Array, trees: tuple[Array, Array, Array, Array], features: Array, work: Array, sums: Array
) -> None:
    roots, nodes, columns, values = trees
    # Rows at the same node read the same feature, so features are made contiguous.
    for first in range(0, len(X), 16):
        for j in range(X.shape[1]):
            for i in range(np.uint64(first), np.uint64(min(first + 16, len(X)))):
                features[j, i] = X[i, j]
    for root in roots:
        _split_crowds(features, nodes, root, len(X), work)
        _descend_together(features, nodes, len(X), work)
        for row in range(len(X)):
            leaf = work[2, row]
            for i in range(np.uint32(nodes[leaf, 2]), np.uint32(nodes[leaf, 3])):
                sums[row, np.uint32(columns[i])] += values[i]


def add_leaves(X: Array, trees: tuple[Array, Array, Array, Array], result: Array) -> None:
    """Add to `result` the leaves that the rows of `X` reach in the arrays of a `Trees`."""
    step = max(1, min(len(X), _BLOCK_ROWS, _BLOCK_CELLS // X.shape[1]))
    # The odd length keeps the rows of these arrays from competing for the same cache lines.
    features = np.empty((X.shape[1], step + 17), dtype=np.float32)
    work = np.empty((4, step + 17), dtype=np.uint32)
    for start in range(0, len(X), step):
        _add_block(X[start : start + step], trees, features, work, result[start : start + step])
