"""How the labels came about, and whether the labeled rows represent the rows to fill."""

from typing import Any

import numpy as np
from scipy import stats
from scipy.spatial import KDTree

from coensemble._utils.linalg import at_most
from coensemble._utils.neighbors import nearest
from coensemble._utils.typing import Array

#: A label was found in the table, or is of a row that a model chose, or that was drawn at random.
ORIGINS = FOUND, CHOSEN, RANDOM = "found", "chosen", "random"
#: Within a fit, an unlabeled row may be presumed not to be of the positive class.
PRESUMED = "presumed"
#: So many rows are asked for at random when no label represents the rows to fill.
CHECKS_WANTED = 40
#: A labelling loop estimates what so many more answers would gain.
MORE_ANSWERS = 50

_MAX_LABELED, _MAX_OTHERS = 1000, 4000
# A row nearly repeats another if it is within this share of the usual distance between labels.
_NEAR = 0.4


def sampling_p_value(
    places: Array, keys: Array, labeled: Array, others: Array, *, may_be_apart: bool = False
) -> float:
    """Return how readily a random sample would differ from the `others` as the `labeled` rows do.

    Four tests share the chance. The labeled rows may be shifted along an axis of the `places`,
    crowd into one end of a column of `keys`, be each other's neighbours too often or too seldom,
    or lie unusually far from each other. If they `may_be_apart`, being too far is no fault.
    """
    labeled, others = labeled[at_most(len(labeled), _MAX_LABELED, 0)], others[:_MAX_OTHERS]
    shifts = stats.mannwhitneyu(places[labeled], places[others], method="asymptotic").pvalue
    closeness = _closeness(places[labeled], places[others])
    p_values = [
        np.nanmin(shifts, initial=1) * len(shifts),
        _ends_p_value(keys[labeled], keys[others]),
    ]
    if not may_be_apart:
        # Two labeled rows are often each other's nearest, which widens the spread of the ranks.
        apart = rank_p_value(*_gaps(places[labeled], places[others]), inflation=1.4)
        p_values += [2 * stats.norm.sf(abs(closeness)), apart]
    else:
        p_values.append(stats.norm.sf(closeness))
    return float(min(1, len(p_values) * min(p_values)))


def rank_p_value(first: Array, second: Array, inflation: float = 1.0) -> float:
    """Return Mann and Whitney's two-sided p-value, with the standard error times `inflation`."""
    if min(len(first), len(second)) < 2 or np.ptp(np.r_[first, second]) == 0:
        return 1.0
    p_value = stats.mannwhitneyu(first, second, method="asymptotic").pvalue
    return float(2 * stats.norm.sf(stats.norm.isf(p_value / 2) / inflation))


def _ends_p_value(labeled: Array, others: Array) -> float:
    """Count the labeled rows beyond some quantiles of each column. Rare flags need exact tails."""
    both = np.vstack([labeled, others])
    low, middle, high = np.quantile(both, [0.15, 0.5, 0.85], axis=0)
    marks = np.hstack([both < low, both < middle, both > middle, both > high])
    marks = marks[:, marks.any(axis=0)]
    counts = stats.binom(len(labeled), marks.mean(axis=0))
    seen = marks[: len(labeled)].sum(axis=0)
    smallest = np.minimum(counts.cdf(seen), counts.sf(seen - 1)).min(initial=1)
    return float(2 * smallest * max(marks.shape[1], 1))


def _closeness(labeled: Array, others: Array) -> float:
    """Return how much more often than by chance labeled rows are neighbours, as a z-score."""
    rng = np.random.default_rng(0)
    # Random order, so that ties between duplicate rows do not favour the labeled ones.
    order = rng.permutation(len(labeled) + len(others))
    X = np.vstack([labeled, others])[order]
    neighbors = nearest(X, X, 6)[0]

    def n_pairs(marks: Array) -> float:
        return float(marks[neighbors[marks]].sum())

    is_labeled = order < len(labeled)
    by_chance = [n_pairs(rng.permutation(is_labeled)) for _ in range(200)]
    excess = (n_pairs(is_labeled) - np.mean(by_chance)) / (np.std(by_chance) + 1)
    return float(excess / 1.2)


def _gaps(labeled: Array, others: Array) -> tuple[Array, Array]:
    """Return the distance to the nearest other label, of the labeled rows and of the `others`."""
    asked = labeled[at_most(len(labeled), _MAX_LABELED, 0)]
    squared = nearest(asked, labeled, 2)[1][:, -1], nearest(others, labeled, 1)[1][:, 0]
    # Rounding makes ties of distances that differ by the order of a sum alone.
    return np.sqrt(squared[0].round(6)), np.sqrt(squared[1].round(6))


def find_repeats(places: Array, n_labeled: int, seed: int) -> tuple[Array, Array] | None:
    """Group repeated rows, if labeled rows repeat a label more often than the rows to fill do.

    A held-out row would then be easier than a filled one. Return a group for every row, and one
    for the labeled rows to be split by. There, as many groups are dissolved as keep a held-out
    row's chance of a twin in training equal to that of a row to fill.
    """
    labeled, others = places[:n_labeled], places[n_labeled:][:_MAX_OTHERS]
    if min(len(labeled), len(others)) < 10:
        return None
    among_labels, to_labels = _gaps(labeled, others)
    stand_ins = np.unique(others[:n_labeled].round(6), axis=0)
    usual = np.median(np.sqrt(nearest(stand_ins, stand_ins, 2)[1][:, -1]))
    radius = max(_NEAR * min(usual, np.median(to_labels[to_labels > 0].tolist() or 0)), 1e-3)
    ours, theirs = np.mean(among_labels <= radius), np.mean(to_labels <= radius)
    pooled = np.mean(np.r_[among_labels, to_labels] <= radius)
    # Twins come in pairs, which doubles the variance among the labeled rows.
    error = np.sqrt(pooled * (1 - pooled) * (2 / len(among_labels) + 1 / len(to_labels)))
    if ours - theirs <= max(3 * error, 0.03):
        return None
    groups = _group_near(places, radius)
    own = groups[:n_labeled]
    is_dissolved = np.random.default_rng(seed).random(len(places)) < theirs / ours
    return groups, np.where(is_dissolved[own], len(places) + np.arange(n_labeled), own)


def _group_near(places: Array, radius: Any) -> Array:
    """Let each row that has no group yet lead all near it that have none. Groups form no chains."""
    groups, tree = np.full(len(places), -1), KDTree(places)
    for row in range(len(places)):
        if groups[row] < 0:
            near = np.array(tree.query_ball_point(places[row], 1.5 * radius))
            groups[near[groups[near] < 0]] = row
    return groups
