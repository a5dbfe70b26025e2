"""Growing one tree, depth first."""

from typing import Any

import numpy as np

from coensemble._compile import kernel
from coensemble._typing import Array
from coensemble.trees._density import split_densities
from coensemble.trees._keys import CLASS_MASK, RANK_SHIFT, WEIGHT_BITS, WEIGHT_MASK, sort_keys
from coensemble.trees._split import TABLE_COPIES, best_cut, best_cut_by_table, merit_of_cut


@kernel
def _uniform(state: Array) -> float:
    """The next number in [0, 1) of a 64-bit linear congruential generator."""
    state[0] = state[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return np.int64(state[0] >> np.uint64(11)) / 2.0**53


@kernel
def _partition(
    rows: Array,
    labels: Array,
    spare: Array,
    start: int,
    end: int,
    ranks: Array,
    cut: int,
    missing: int,
) -> int:
    """Move the rows that have a rank up to `cut`, or the rank `missing`, to the front, in order."""
    n_left, n_right = np.uint64(start), np.uint64(0)
    for i in range(np.uint64(start), np.uint64(end)):
        row, label = rows[i], labels[i]
        goes_left = (ranks[row] <= cut) | (ranks[row] == missing)
        rows[n_left], labels[n_left] = row, label
        spare[0, n_right], spare[1, n_right] = row, label
        n_left += np.uint64(goes_left)
        n_right += np.uint64(not goes_left)
    for i in range(n_right):
        rows[n_left + i], labels[n_left + i] = spare[0, i], spare[1, i]
    return int(np.int64(n_left))


@kernel
def _partition_values(rows: Array, column: Array, threshold: float, missing_right: bool) -> int:
    n_left = 0
    for i in range(len(rows)):
        row, value = rows[i], column[rows[i]]
        rows[i], rows[n_left] = rows[n_left], row
        n_left += (value <= threshold) | ((value != value) & (not missing_right))
    return n_left


@kernel
def grow(
    ranked: tuple[Array, Array, Array, Array],
    sample: tuple[Array, Array],
    settings: tuple[int, int, int, int, int, bool],
    work: tuple[Array, Array, Array, Array, Array, Array, Array],
    density: Any,
    tree: tuple[Array, Array, Array],
) -> tuple[int, int]:
    """Write a tree to the arrays of `tree`, and return how many nodes and leaf values it has.

    `Grower` describes the arguments. The caller allocates every array, which keeps compilation
    short, and the code for `density` is compiled only if that is not None.
    """
    ranks, values, n_values, has_gaps = ranked
    rows, labels = sample
    max_features, max_depth, min_split, min_leaf, seed, random_cuts = settings
    buffers, counts, features, stack, totals, left, densities = work
    nodes, leaf_classes, leaf_weights = tree
    thresholds, state, unsorted, spare = (
        nodes.view(np.float32),
        stack[-1].view(np.uint64),
        buffers[0],
        buffers[1],
    )
    state[0] = seed
    # A pending node: its rows, its rows for the density, depth, constant features, and place.
    stack[0, 1] = len(rows)
    if density is not None:
        stack[0, 3] = len(density[1])
    n_pending, n_nodes, n_leaf_values = 1, 1, 0
    while n_pending:
        n_pending -= 1
        start, end, dense_start, dense_end, depth, n_constant, node = stack[n_pending]
        n, weight, heaviest = end - start, 0.0, 0.0
        for k in range(len(totals)):
            totals[k] = 0
        for i in range(np.uint64(start), np.uint64(end)):
            totals[np.uint64((labels[i] >> WEIGHT_BITS) & CLASS_MASK)] += labels[i] & WEIGHT_MASK
        for k in range(len(totals)):
            weight, heaviest = weight + totals[k], max(heaviest, totals[k])

        best, best_feature, below, above, missing_left = -np.inf, -1, 0, 0, False
        can_split = heaviest < weight and n >= min_split and depth < max_depth
        # In a large, nearly pure node the density would peel off one outlying row at a time, at
        # quadratic cost. So it rests while a path is much longer than a balanced one.
        uses_density = density is not None and depth <= 10 + 3 * np.log2(len(rows) / n)
        # Features known to be constant stand first. As in scikit-learn they use up draws, but
        # the drawing goes on until a split is found.
        n_drawn, undrawn_constant, undrawn_end = 0, n_constant, len(features)
        while (
            can_split and undrawn_end > n_constant and (n_drawn < max_features or best_feature < 0)
        ):
            n_drawn += 1
            pick = int(_uniform(state) * (undrawn_constant + undrawn_end - n_constant))
            if pick < undrawn_constant:
                undrawn_constant -= 1
                continue
            pick += n_constant - undrawn_constant
            feature = features[pick]
            low, high, missing = 1 << 30, 0, n_values[feature]
            tabulates = missing * len(totals) * TABLE_COPIES <= n and not (
                has_gaps[feature] or random_cuts or uses_density or min_leaf > 1
            )
            if tabulates:
                merit, low, high, heavier = best_cut_by_table(
                    ranks[feature], rows[start:end], labels[start:end], missing, totals, left, spare
                )
                if merit > best:
                    best, best_feature, below, above, missing_left = (
                        merit,
                        feature,
                        low,
                        high,
                        heavier,
                    )
            else:
                for i in range(np.uint64(n)):
                    rank = int(np.int64(ranks[feature, rows[np.uint64(start) + i]]))
                    unsorted[i] = (rank << RANK_SHIFT) | labels[np.uint64(start) + i]
                    low, high = min(low, rank), max(high, rank)
            if low == high:
                features[pick], features[n_constant] = features[n_constant], feature
                n_constant += 1
                continue
            undrawn_end -= 1
            features[pick], features[undrawn_end] = features[undrawn_end], feature
            if tabulates:
                continue

            if random_cuts and high < missing:
                lowest, highest = np.float64(values[feature, low]), values[feature, high]
                target = lowest + _uniform(state) * (highest - lowest)
                while high - low > 1:
                    middle = (low + high) // 2
                    low, high = (
                        (middle, high) if values[feature, middle] <= target else (low, middle)
                    )
                merit = merit_of_cut(unsorted, n, low, totals, left, min_leaf)
                if merit > best:
                    best, best_feature, below, above, missing_left = (
                        merit,
                        feature,
                        low,
                        high,
                        False,
                    )
                continue

            keys = spare if sort_keys(unsorted, spare, counts, n, low, high) else unsorted
            n_present, penalty = n, 0.0
            while keys[n_present - 1] >> RANK_SHIFT == missing:
                n_present -= 1
            if density is not None and uses_density:
                columns, dense_rows, mass, odds, bandwidth, scratch, grids = density
                penalty = odds * weight
                split_densities(
                    keys,
                    n_present,
                    values[feature],
                    columns[feature],
                    dense_rows[dense_start:dense_end],
                    mass,
                    bandwidth,
                    scratch,
                    grids,
                    densities,
                )
            for side in range(1 + (n_present < n)):
                merit, i, heavier = best_cut(
                    keys,
                    n,
                    n_present,
                    side * (n - n_present),
                    totals,
                    left,
                    min_leaf,
                    densities,
                    penalty,
                )
                if merit > best:
                    best, best_feature = merit, feature
                    below, above = keys[i] >> RANK_SHIFT, keys[i + 1] >> RANK_SHIFT
                    # If no row lacks the value, one that does will follow the majority.
                    missing_left = side == 1 if n_present < n else heavier

        if best_feature < 0:
            nodes[node, 0], nodes[node, 1], nodes[node, 2] = -1, 0, n_leaf_values
            for k in range(len(totals)):
                if totals[k]:
                    leaf_classes[n_leaf_values] = k
                    leaf_weights[0, n_leaf_values] = totals[k] / weight
                    leaf_weights[1, n_leaf_values] = totals[k]
                    n_leaf_values += 1
            nodes[node, 3] = n_leaf_values
            continue

        missing = n_values[best_feature]
        threshold = np.float32(np.inf)
        if above < missing:
            lower, upper = values[best_feature, below], values[best_feature, above]
            threshold = np.float32(lower / 2 + upper / 2)
            threshold = threshold if threshold < upper else lower
        nodes[node, 0], thresholds[node, 1] = 2 * best_feature + (not missing_left), threshold
        nodes[node, 2], nodes[node, 3] = n_nodes, n_nodes + 1
        middle = _partition(
            rows,
            labels,
            buffers,
            start,
            end,
            ranks[best_feature],
            below,
            missing if missing_left else -1,
        )
        dense_middle = 0
        if density is not None:
            dense_middle = dense_start + _partition_values(
                density[1][dense_start:dense_end],
                density[0][best_feature],
                threshold,
                not missing_left,
            )
        for side in range(2):
            entry = stack[n_pending]
            entry[0], entry[1] = (start, middle) if side else (middle, end)
            entry[2], entry[3] = (dense_start, dense_middle) if side else (dense_middle, dense_end)
            entry[4], entry[5], entry[6] = depth + 1, n_constant, n_nodes + 1 - side
            n_pending += 1
        n_nodes += 2
    return n_nodes, n_leaf_values
