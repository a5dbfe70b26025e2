"""Growing one tree, depth first."""

from typing import Any

import numpy as np

from coensemble._engines.trees._choose import choose_split
from coensemble._engines.trees._keys import WEIGHT_BITS, WEIGHT_MASK
from coensemble._engines.trees._state import Cut, Limits, Ranked, Span, Work
from coensemble._utils.compile import inner, kernel
from coensemble._utils.typing import Array


@inner
def _count_classes(labels: Array, totals: Array) -> tuple[float, bool]:
    """Put each class's weight in `totals`; return their sum, and whether there are several."""
    for k in range(len(totals)):
        totals[k] = 0
    for label in labels:
        totals[np.uint64(label >> WEIGHT_BITS)] += label & WEIGHT_MASK
    weight = heaviest = 0.0
    for total in totals:
        weight, heaviest = weight + total, max(heaviest, total)
    return weight, heaviest < weight


@inner
def _threshold(values: Array, cut: Cut, missing: int) -> np.float32:
    if cut.above == missing:
        return np.float32(np.inf)
    lower, upper = values[cut.below], values[cut.above]
    middle = np.float32(lower / 2 + upper / 2)
    return middle if middle < upper else lower


@inner
def _partition(span: Span, ranks: Array, below: int, also_left: int, work: Work) -> int:
    """Move the rows with a rank up to `below`, or equal to `also_left`, to the front, in order."""
    rows, labels, n_left, n_right = work.rows, work.labels, np.uint64(span.start), np.uint64(0)
    for i in range(np.uint64(span.start), np.uint64(span.end)):
        row, label = rows[i], labels[i]
        goes_left = (ranks[row] <= below) | (ranks[row] == also_left)
        rows[n_left], labels[n_left] = row, label
        work.keys[n_right], work.spare[n_right] = row, label
        n_left += np.uint64(goes_left)
        n_right += np.uint64(not goes_left)
    for i in range(n_right):
        rows[n_left + i], labels[n_left + i] = work.keys[i], work.spare[i]
    return int(np.int64(n_left))


@inner
def _partition_values(rows: Array, column: Array, threshold: np.float32, missing_left: bool) -> int:
    n_left = 0
    for i in range(len(rows)):
        row, value = rows[i], column[rows[i]]
        rows[i], rows[np.uint64(n_left)] = rows[np.uint64(n_left)], row
        n_left += (value <= threshold) | ((value != value) & missing_left)
    return n_left


@kernel
def grow(
    ranked: Ranked,
    limits: Limits,
    work: Work,
    density: Any,
    stack: Array,
    tree: tuple[Array, Array, Array],
) -> tuple[int, int]:
    """Write a tree to the arrays of `tree`, and return how many nodes and leaf values it has.

    `density` is a `Density`, or None, for which its code is not compiled. A row of `stack` is a
    pending node: its two stretches of rows, its depth, its constant features, and its place.
    """
    nodes, leaf_classes, leaf_weights = tree
    stack[0, 1] = len(work.rows)
    if density is not None:
        stack[0, 3] = len(density.rows)
    n_pending, n_nodes, n_values = 1, 1, 0
    while n_pending:
        n_pending -= 1
        start, end, dense_start, dense_end, depth, n_constant, node = stack[n_pending]
        weight, is_mixed = _count_classes(work.labels[start:end], work.totals)
        # In a large, nearly pure node the density would peel off one outlying row at a time, at
        # quadratic cost. So it rests while a path is much longer than a balanced one.
        is_dense = density is not None and depth <= 10 + 3 * np.log2(len(work.rows) / (end - start))
        span, feature = Span(start, end, dense_start, dense_end, weight, is_dense), -1
        if is_mixed and end - start >= limits.min_split and depth < limits.max_depth:
            feature, cut, n_constant = choose_split(span, n_constant, ranked, limits, work, density)
        if feature < 0:
            nodes[node, 0], nodes[node, 1], nodes[node, 2] = -1, 0, n_values
            for k, total in enumerate(work.totals):
                if total:
                    leaf_classes[n_values] = k
                    leaf_weights[0, n_values], leaf_weights[1, n_values] = total / weight, total
                    n_values += 1
            nodes[node, 3] = n_values
            continue

        missing = ranked.n_values[feature]
        threshold = _threshold(ranked.values[feature], cut, missing)
        nodes[node, 0] = 2 * feature + (not cut.missing_left)
        nodes[node, 1], nodes[node, 2], nodes[node, 3] = (
            np.float32(threshold).view(np.int32),
            n_nodes,
            n_nodes + 1,
        )
        also_left = missing if cut.missing_left else -1
        middle, dense_middle = (
            _partition(span, ranked.ranks[feature], cut.below, also_left, work),
            0,
        )
        if density is not None:
            rows, column = density.rows[dense_start:dense_end], density.columns[feature]
            dense_middle = dense_start + _partition_values(
                rows, column, threshold, cut.missing_left
            )
        for side in range(2):
            entry = stack[n_pending]
            entry[0], entry[1] = (start, middle) if side else (middle, end)
            entry[2], entry[3] = (dense_start, dense_middle) if side else (dense_middle, dense_end)
            entry[4], entry[5], entry[6] = depth + 1, n_constant, n_nodes + 1 - side
            n_pending += 1
        n_nodes += 2
    return n_nodes, n_values
