"""Given labels that look wrong, and rows that are unlike all labeled ones."""

import numpy as np
from scipy import stats

from coensemble._evidence._estimates import HeldOut
from coensemble._utils.linalg import at_most
from coensemble._utils.neighbors import nearest
from coensemble._utils.typing import Array

_MAX_RANK = 60
_COMPANIONS = 30


def suspect_labels(held: HeldOut, n_given: Array) -> Array:
    """The held-out rows whose given label the model firmly rejects, the firmest first.

    A model that has seen hardly any of the `n_given` labels of a class is no judge of it.
    """
    given = held.proba[np.arange(len(held.y)), held.y]
    is_rejected = (held.confidence > 0.8) & (given < 0.1) & (held.predicted != held.y)
    rows = np.flatnonzero(is_rejected & (n_given[held.y] >= 4))
    return rows[np.argsort(given[rows] / held.confidence[rows], kind="stable")]


def find_outliers(X: Array, n_labeled: int, n_random: int) -> Array:
    """Which of the rows after the first `n_labeled` lie in a region without labels.

    If rows were labeled at random, the number of unlabeled rows that are nearer to a row than
    any labeled one is geometric, however dense the region. A class that nobody labeled shows as
    many rows for which that number is improbably large. Only `n_random` of the labels count as
    spread at random: the others give no reason to expect one nearby.
    """
    labeled = X[at_most(n_labeled, 3000, 0)]
    unlabeled = X[n_labeled:]
    others = unlabeled[: 8 * len(labeled)]
    gap = nearest(unlabeled, labeled, 1)[1]
    distances = nearest(unlabeled, np.unique(others, axis=0), _MAX_RANK + 1)[1][:, 1:]
    rank = (distances < gap).sum(axis=1)
    n_spread = len(labeled) * n_random / n_labeled
    p_values = (len(others) / (len(others) + n_spread)) ** rank
    usual_gap = np.median(nearest(labeled, labeled, 2)[1][:, -1])
    is_outlier = (stats.false_discovery_control(p_values) < 0.3) & (gap[:, 0] > usual_gap)
    # Chance leaves single rows far from a label; a class leaves their neighbours so too.
    if is_outlier.any():
        around = nearest(unlabeled[is_outlier], unlabeled, _COMPANIONS)[0]
        is_outlier[is_outlier] = is_outlier[around].mean(axis=1) > 0.5
    return is_outlier
