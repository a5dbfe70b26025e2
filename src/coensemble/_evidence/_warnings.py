"""Signs that the labels, or the choice of rows that were labeled, will mislead."""

import numpy as np
from scipy import stats

from coensemble._evidence._estimates import HeldOut
from coensemble._utils.linalg import at_most
from coensemble._utils.neighbors import nearest
from coensemble._utils.typing import Array

_MAX_RANK = 60
_COMPANIONS = 30


def suspect_labels(held: HeldOut) -> Array:
    """The held-out rows whose given label the model firmly rejects, the firmest first."""
    given = held.proba[np.arange(len(held.y)), held.y]
    rows = np.flatnonzero((held.confidence > 0.8) & (given < 0.1) & (held.predicted != held.y))
    return rows[np.argsort(given[rows] / held.confidence[rows], kind="stable")]


def find_outliers(X: Array, n_labeled: int) -> Array:
    """Which of the rows after the first `n_labeled` lie in a region without labels.

    If rows were labeled at random, the number of unlabeled rows that are nearer to a row than
    any labeled one is geometric, however dense the region. A class that nobody labeled shows as
    many rows for which that number is improbably large.
    """
    labeled = X[at_most(n_labeled, 3000, 0)]
    unlabeled = X[n_labeled:]
    others = unlabeled[: 8 * len(labeled)]
    gap = nearest(unlabeled, labeled, 1)[1]
    distances = nearest(unlabeled, np.unique(others, axis=0), _MAX_RANK + 1)[1][:, 1:]
    rank = (distances < gap).sum(axis=1)
    p_values = (len(others) / (len(others) + len(labeled))) ** rank
    usual_gap = np.median(nearest(labeled, labeled, 2)[1][:, -1])
    is_outlier = (stats.false_discovery_control(p_values) < 0.3) & (gap[:, 0] > usual_gap)
    # Chance leaves single rows far from a label; a class leaves their neighbours so too.
    if is_outlier.any():
        around = nearest(unlabeled[is_outlier], unlabeled, _COMPANIONS)[0]
        is_outlier[is_outlier] = is_outlier[around].mean(axis=1) > 0.5
    return is_outlier


def sampling_p_value(X: Array, n_labeled: int) -> float:
    """How readily a random sample would differ from the rest as the first `n_labeled` rows do.

    Two tests share the chance: whether the labeled rows are shifted along some axis, and
    whether they are each other's neighbours too often.
    """
    rows = np.r_[at_most(n_labeled, 1000, 0), np.arange(n_labeled, len(X))[:4000]]
    X, is_labeled = X[rows], rows < n_labeled
    shifts = stats.mannwhitneyu(X[is_labeled], X[~is_labeled], method="asymptotic").pvalue
    # Random order, so that ties between duplicate rows do not favour the labeled ones.
    order = np.random.default_rng(0).permutation(len(X))
    X, is_labeled = X[order], is_labeled[order]
    neighbors = nearest(X, X, 6)[0]

    def closeness(marks: Array) -> float:
        return float(marks[neighbors[marks]].sum())

    rng = np.random.default_rng(0)
    by_chance = [closeness(rng.permutation(is_labeled)) for _ in range(200)]
    excess = (closeness(is_labeled) - np.mean(by_chance)) / (np.std(by_chance) + 1)
    return float(min(1, 2 * np.nanmin([*(shifts * X.shape[1]), stats.norm.sf(excess / 1.2)])))
