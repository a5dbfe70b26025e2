"""Choosing the rows whose labels would teach the most."""

import numpy as np
from scipy import sparse
from sklearn.cluster import KMeans

from coensemble._utils.linalg import squared_norms
from coensemble._utils.neighbors import nearest
from coensemble._utils.threads import ignore_warnings
from coensemble._utils.typing import Array

_NEIGHBORS = 10
# One pick in so many looks for a class that has no label.
_EXPLORE_EVERY = 20
# Two rows are near-copies within this share of the usual distance to a row's farthest neighbour.
_NEAR = 0.35


class Chooser:
    """Picks among rows that are given as `points`. It never picks two near-copies in one call.

    Each method takes the positions of the `known` rows, which have a label or are being asked
    about, and a mask of the rows that it may pick.
    """

    def __init__(self, points: Array):
        self.points = points.astype(np.float32)
        self._norms = squared_norms(self.points)
        index, squared = nearest(self.points, self.points, _NEIGHBORS + 1)
        reaches = squared[:, -1]
        self._usual = float(np.median(reaches[reaches > 1e-4].tolist() or 1))
        self._reach = np.maximum(reaches, self._usual / 4)
        self._spacing = squared[:, min(3, squared.shape[1] - 1)]
        weights = np.exp(-squared / self._usual)
        starts = np.arange(0, index.size + 1, index.shape[1])
        self._nearby = sparse.csr_array((weights.ravel(), index.ravel(), starts), (len(index),) * 2)

    def _squared_distances(self, row: int) -> Array:
        return self._norms + self._norms[row] - 2 * (self.points @ self.points[row])

    def _is_apart(self, squared: Array) -> Array:
        return squared > _NEAR**2 * self._usual

    def _gaps(self, known: Array) -> Array:
        """Return each row's squared distance from the nearest known one."""
        if len(known) == 0:
            return np.full(len(self.points), np.inf)
        return nearest(self.points, self.points[known], 1)[1][:, 0]

    def without_copies(self, rows: Array) -> Array:
        """Return the start of a random order of `rows`, without near-copies of earlier ones.

        A few copies are put off. It ends where more would be, as it would then be no random draw.
        """
        kept: list[int] = []
        for n, row in enumerate(rows):
            if self._is_apart(squared_norms(self.points[kept] - self.points[row])).all():
                kept.append(row)
            elif n - len(kept) > n / 5:
                break
        return np.array(kept, dtype=int)

    def cover(self, n: int, known: Array, is_open: Array) -> Array:
        """Return the most central rows of the largest clusters that have no known row.

        This is TypiClust (Hacohen, Dekel and Weinshall, 2022), for when there is no model yet.
        """
        if n == 0:
            return np.zeros(0, dtype=int)
        n_clusters = min(len(known) + n, len(self.points), 300)
        with ignore_warnings():
            clusters = KMeans(n_clusters, n_init=1, max_iter=20, random_state=0).fit(self.points)
        cluster = clusters.labels_
        offsets = squared_norms(self.points - clusters.cluster_centers_[cluster])
        sizes = np.bincount(cluster, minlength=n_clusters)
        worth = sizes / (1 + 100 * np.bincount(cluster[known], minlength=n_clusters))
        picks: list[int] = []
        is_fresh = is_open & self._is_apart(self._gaps(known))
        while len(picks) < n and is_fresh.any():
            best = np.where(np.bincount(cluster, is_fresh, n_clusters) > 0, worth, -1).argmax()
            picks.append(int(np.where(is_fresh & (cluster == best), offsets, np.inf).argmin()))
            is_fresh &= self._is_apart(self._squared_distances(picks[-1]))
            worth[best] /= 100
        return self._fill_up(picks, n, is_open, known)

    def choose(self, n: int, known: Array, is_open: Array, doubt: Array, waiting: Array) -> Array:
        """Return rows that greedily cover the model's `doubt`, which is from 0 to 1 for each row.

        A row is worth its own doubt and its neighbours', and each pick, like each row that is
        `waiting` for its answer, settles the doubt around it. One pick in twenty is from the
        tightest group of rows that is far from all known ones: it may be a class without a label.
        """
        doubt, gaps = np.where(is_open, doubt, 0) ** 2, self._gaps(known)
        picks: list[int] = []
        is_fresh = is_open & (gaps > 1e-3 * self._usual)

        def settle(row: int) -> None:
            squared = self._squared_distances(row)
            doubt[:] *= 1 - np.exp(-np.maximum(squared, 0) / self._reach[row])
            is_fresh[:] &= self._is_apart(squared)
            np.minimum(gaps, squared, out=gaps)

        for row in waiting:
            settle(row)
        while len(picks) < n and is_fresh.any():
            if len(known) and (len(known) + len(picks) + 1) % _EXPLORE_EVERY == 0:
                worth = gaps / (self._spacing + self._usual)
            else:
                worth = self._nearby @ doubt
            picks.append(int(np.where(is_fresh, worth, -1).argmax()))
            settle(picks[-1])
        return self._fill_up(picks, n, is_open, known)

    def _fill_up(self, picks: list[int], n: int, is_open: Array, known: Array) -> Array:
        """Add the rows farthest from all others, if only near-copies were left."""
        if len(picks) < n:
            gaps = np.where(is_open, self._gaps(np.r_[known, picks].astype(int)), -1)
            gaps[picks] = -1
            while len(picks) < n and gaps.max() >= 0:
                picks.append(int(gaps.argmax()))
                np.minimum(gaps, np.maximum(self._squared_distances(picks[-1]), 0), out=gaps)
                gaps[picks[-1]] = -1
        return np.array(picks, dtype=int)
