"""Choosing the split of one node."""

from typing import Any

import numpy as np

from coensemble._engines.trees._density import split_densities
from coensemble._engines.trees._keys import RANK_SHIFT, sort_keys
from coensemble._engines.trees._split import TABLE_COPIES, best_cut, best_cut_by_table, score_of_cut
from coensemble._engines.trees._state import Cut, Limits, Ranked, Span, Work
from coensemble._utils.compile import inlined, inner
from coensemble._utils.typing import Array


@inner
def _uniform(state: Array) -> float:
    """Return the next number in [0, 1) of a 64-bit linear congruential generator."""
    state[0] = state[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return np.int64(state[0] >> np.uint64(11)) / 2.0**53


@inner
def _random_cut(values: Array, low: int, high: int, n: int, min_leaf: int, work: Work) -> Cut:
    lowest, highest = np.float64(values[low]), values[high]
    target = lowest + _uniform(work.random) * (highest - lowest)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if values[middle] <= target else (low, middle)
    return Cut(score_of_cut(work.keys, n, low, work.totals, work.left, min_leaf), low, high, False)


@inlined
def _cut_feature(
    feature: int, span: Span, ranked: Ranked, limits: Limits, work: Work, density: Any
) -> Cut:
    rows, labels = work.rows[span.start : span.end], work.labels[span.start : span.end]
    ranks, missing, n = ranked.ranks[feature], ranked.n_values[feature], len(rows)
    is_plain = not (ranked.has_gaps[feature] or limits.random_cuts or span.uses_density)
    if missing * len(work.totals) * TABLE_COPIES <= n and is_plain and limits.min_leaf == 1:
        return best_cut_by_table(ranks, rows, labels, missing, work.totals, work.left, work.spare)

    low, high = 1 << 30, 0
    for i in range(n):
        rank = int(np.int64(ranks[rows[i]]))
        work.keys[i] = (rank << RANK_SHIFT) | labels[i]
        low, high = min(low, rank), max(high, rank)
    best = Cut(-np.inf, low, high, False)
    if low == high:
        return best
    if limits.random_cuts and high < missing:
        return _random_cut(ranked.values[feature], low, high, n, limits.min_leaf, work)

    keys = work.spare if sort_keys(work.keys, work.spare, work.counts, n, low, high) else work.keys
    n_present, penalty = n, 0.0
    while keys[n_present - 1] >> RANK_SHIFT == missing:
        n_present -= 1
    if density is not None and span.uses_density:
        penalty = density.odds * span.weight
        values = ranked.values[feature]
        split_densities(keys, n_present, values, feature, span, density, work.densities)
    for side in range(1 + (n_present < n)):
        n_missing_left = side * (n - n_present)
        score, i, heavier = best_cut(
            keys, n, n_present, n_missing_left, limits.min_leaf, penalty, work
        )
        if score > best.score:
            # If no row lacks the value, one that does will follow the majority.
            missing_left = side == 1 if n_present < n else heavier
            best = Cut(score, keys[i] >> RANK_SHIFT, keys[i + 1] >> RANK_SHIFT, missing_left)
    return best


@inlined
def choose_split(
    span: Span, n_constant: int, ranked: Ranked, limits: Limits, work: Work, density: Any
) -> tuple[int, Cut, int]:
    """Return the best drawn feature or -1, its cut, and the count of known constant features.

    Features that are known to be constant stand first in `work.features`. As in scikit-learn
    they use up draws, but the drawing goes on until a split is found.
    """
    features, best_feature, best = work.features, -1, Cut(-np.inf, 0, 0, False)
    n_drawn, undrawn_constant, undrawn_end = 0, n_constant, len(features)
    while undrawn_end > n_constant and (n_drawn < limits.max_features or best_feature < 0):
        n_drawn += 1
        pick = int(_uniform(work.random) * (undrawn_constant + undrawn_end - n_constant))
        if pick < undrawn_constant:
            undrawn_constant -= 1
            continue
        pick += n_constant - undrawn_constant
        feature = features[pick]
        cut = _cut_feature(feature, span, ranked, limits, work, density)
        if cut.below == cut.above:
            features[pick], features[n_constant] = features[n_constant], feature
            n_constant += 1
            continue
        undrawn_end -= 1
        features[pick], features[undrawn_end] = features[undrawn_end], feature
        if cut.score > best.score:
            best_feature, best = feature, cut
    return best_feature, best, n_constant
