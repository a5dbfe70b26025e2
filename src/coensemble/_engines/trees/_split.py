"""Scoring the splits of one feature in one node.

A split's score is `sum(left ** 2) / left_total + sum(right ** 2) / right_total` over the class
weights. Divided by the node's weight, it is 1 minus the children's mean Gini impurity.
"""

import numpy as np

from coensemble._engines.trees._keys import CLASS_MASK, RANK_SHIFT, WEIGHT_BITS, WEIGHT_MASK
from coensemble._engines.trees._state import Cut, Work
from coensemble._utils.compile import inner
from coensemble._utils.typing import Array

#: Successive rows add to different copies of a table, so that they need not wait for each other.
TABLE_COPIES = 4


@inner
def _score(left_squares: float, left: float, right_squares: float, right: float) -> float:
    return (left_squares * right + right_squares * left) / (left * right)


@inner
def best_cut(
    keys: Array,
    n: int,
    n_present: int,
    n_missing_left: int,
    min_leaf: int,
    penalty: float,
    work: Work,
) -> tuple[float, int, bool]:
    """Return the best cut's score, its last key on the left, and whether the left is heavier.

    The keys from `n_present` on have no value; `n_missing_left` is 0 or all of them.
    """
    totals, left, densities = work.totals, work.left, work.densities
    total = left_total = left_squares = right_squares = 0.0
    for k in range(len(totals)):
        left[k] = 0
        total += totals[k]
        right_squares += totals[k] * totals[k]
    best, position, heavier = -np.inf, -1, False
    for step in range(-n_missing_left, min(n_present, n - n_missing_left - min_leaf)):
        key = keys[np.uint64(step if step >= 0 else n + step)]
        label, weight = np.uint64((key >> WEIGHT_BITS) & CLASS_MASK), float(key & WEIGHT_MASK)
        before = left[label]
        left[label] = before + weight
        left_squares += weight * (2 * before + weight)
        right_squares -= weight * (2 * (totals[label] - before) - weight)
        left_total += weight
        if step >= 0 and (key ^ keys[np.uint64(step + 1)]) >> RANK_SHIFT:
            score = _score(left_squares, left_total, right_squares, total - left_total)
            if penalty:
                score -= penalty * densities[step]
            if score > best and step + n_missing_left + 1 >= min_leaf:
                best, position, heavier = score, step, 2 * left_total > total
    return best, position, heavier


@inner
def score_of_cut(
    keys: Array, n: int, rank: int, totals: Array, left: Array, min_leaf: int
) -> float:
    """Return the score of sending the unsorted keys up to `rank` to the left."""
    for k in range(len(totals)):
        left[k] = 0
    n_left = 0
    for i in range(n):
        goes_left = (keys[i] >> RANK_SHIFT) <= rank
        left[np.uint64((keys[i] >> WEIGHT_BITS) & CLASS_MASK)] += (
            keys[i] & WEIGHT_MASK
        ) * goes_left
        n_left += goes_left
    if min(n_left, n - n_left) < min_leaf:
        return -np.inf
    left_total = right_total = left_squares = right_squares = 0.0
    for k in range(len(totals)):
        right = totals[k] - left[k]
        left_total, left_squares = left_total + left[k], left_squares + left[k] * left[k]
        right_total, right_squares = right_total + right, right_squares + right * right
    return _score(left_squares, left_total, right_squares, right_total)


@inner
def best_cut_by_table(
    ranks: Array, rows: Array, labels: Array, n_ranks: int, totals: Array, left: Array, table: Array
) -> Cut:
    """Return the best cut of a feature with few values, by counting instead of sorting."""
    n_classes = len(totals)
    for cell in range(n_ranks * n_classes * TABLE_COPIES):
        table[cell] = 0
    for i in range(len(rows)):
        cell = ranks[rows[i]] * n_classes + (labels[i] >> WEIGHT_BITS)
        table[np.uint64(cell * TABLE_COPIES + (i & (TABLE_COPIES - 1)))] += labels[i] & WEIGHT_MASK
    for cell in range(n_ranks * n_classes):
        size = 0
        for copy in range(TABLE_COPIES):
            size += table[cell * TABLE_COPIES + copy]
        table[cell] = size
    total = left_total = 0.0
    for k in range(n_classes):
        left[k] = 0
        total += totals[k]
    best, below, above, heavier, previous = -np.inf, 0, 0, False, 0
    for rank in range(n_ranks):
        first, size = np.uint64(rank * n_classes), 0
        for k in range(np.uint64(n_classes)):
            size += table[first + k]
        if size == 0:
            continue
        left_squares = right_squares = 0.0
        for k in range(np.uint64(n_classes)):
            left_squares += left[k] * left[k]
            right_squares += (totals[k] - left[k]) * (totals[k] - left[k])
            left[k] += table[first + k]
        if left_total:
            score = _score(left_squares, left_total, right_squares, total - left_total)
            if score > best:
                best, below, above, heavier = score, previous, rank, 2 * left_total > total
        left_total, previous = left_total + size, rank
    return Cut(best, below, above, heavier)
