"""Choosing the rows whose labels would teach the most."""

import numpy as np
from sklearn.cluster import KMeans

from coensemble._utils.linalg import squared_distances
from coensemble._utils.threads import ignore_warnings
from coensemble._utils.typing import Array


def pick_diverse(X: Array, doubt: Array, n: int, seed: int) -> Array:
    """`n` rows that are uncertain and unlike each other, the most uncertain first.

    The rows with the most `doubt` are clustered, and each cluster gives its most central row
    (Zhdanov, "Diverse mini-batch active learning", 2019).
    """
    ranked = np.argsort(-doubt, kind="stable")
    if n >= len(ranked):
        return ranked
    # A duplicate teaches nothing new, so duplicates come last.
    is_first = np.zeros(len(ranked), dtype=bool)
    is_first[np.unique(X[ranked], axis=0, return_index=True)[1]] = True
    shortlist = ranked[is_first][: 10 * n]
    if n >= len(shortlist):
        return np.r_[shortlist, ranked[~is_first]][:n]
    with ignore_warnings():
        clusters = KMeans(n, n_init=1, random_state=seed)
        clusters.fit(X[shortlist], sample_weight=doubt[shortlist] ** 2 + 1e-9)
    chosen = np.zeros(len(shortlist), dtype=bool)
    for center in clusters.cluster_centers_:
        distances = squared_distances(X[shortlist], center[None]).ravel()
        chosen[np.where(chosen, np.inf, distances).argmin()] = True
    return shortlist[chosen]
