"""The Python side of the tree engine."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from coensemble._engines.transforms import Trees, join_trees
from coensemble._engines.trees._state import Density, Limits, Ranked, Work
from coensemble._utils.typing import Array

T = TypeVar("T")

_ROOT = np.zeros(1, dtype=np.int32)


@dataclass(frozen=True, eq=False)
class Tree:
    """A tree whose leaves hold class shares, and the training weight behind each of those."""

    transform: Trees
    weights: Array


def in_threads(function: Callable[[Any], T], items: Iterable[Any], n_threads: int) -> list[T]:
    if n_threads == 1:
        return [function(item) for item in items]
    with ThreadPoolExecutor(n_threads) as threads:
        return list(threads.map(function, items))


def bootstrap(n_rows: int, seed: int) -> Array:
    """Return how often each row is drawn in `n_rows` draws with replacement."""
    return np.bincount(np.random.default_rng(seed).integers(n_rows, size=n_rows), minlength=n_rows)


def mean_of_trees(trees: list[Tree]) -> Trees:
    return join_trees([tree.transform for tree in trees], 1 / len(trees))


class Grower:
    """Grows Gini trees on any weighted subset of the rows of `X`, from any number of threads.

    Parameters
    ----------
    X : ndarray of shape (n_rows, n_features)
        NaN is a missing value; precision is single.
    n_classes : int
        The number of classes.
    rows : ndarray
        The rows of `X` that any tree will use, which `grow` numbers from 0; None is all.
    max_features, max_depth, min_split, min_leaf : int
        Features drawn per split, and limits on depth and on rows per split and per leaf.
    random_cuts : bool
        Whether each feature offers one random threshold, as in extremely randomised trees.
    density_weight, bandwidth : float
        λ of equation 4.5, and a factor on the bandwidth of the density.
    mass : ndarray of shape (n_rows,)
        The weight of each row in the density; None is 1.
    """

    def __init__(
        self,
        X: Array,
        n_classes: int,
        *,
        rows: Array | None = None,
        max_features: int,
        max_depth: int | None = None,
        min_split: int = 2,
        min_leaf: int = 1,
        random_cuts: bool = False,
        density_weight: float = 0.0,
        bandwidth: float = 1.0,
        mass: Array | None = None,
        n_threads: int = 1,
    ):
        self.n_classes = n_classes
        # Plain Python types, so that the kernels are compiled for one signature only.
        sizes = (max_features, max_depth or 2**31, max(min_split, 2 * min_leaf), min_leaf)
        self._limits = Limits._make([*map(int, sizes), bool(random_cuts)])
        rows = np.arange(len(X)) if rows is None else rows
        columns = np.empty((X.shape[1], len(rows)), dtype=np.float32)
        # Transposing block by block stays in the cache.
        for start in range(0, len(rows), 512):
            columns[:, start : start + 512] = X[rows[start : start + 512]].T
        self._ranked = _rank(columns, n_threads)
        self._density = None
        if density_weight > 0:
            # Dividing equation 4.5 by 1 - λ leaves the Gini term as it is without a density.
            odds = density_weight / max(1 - density_weight, 1e-9)
            mass = np.ones(len(rows)) if mass is None else np.array(mass, dtype=np.float64)
            self._density = (columns, mass, float(odds), float(bandwidth))

    def grow(self, rows: Array, y: Array, weight: Array, seed: int) -> Tree:
        """Grow a tree on `rows`, which have the classes `y`; those of weight 0 are left out."""
        from coensemble._engines.trees._density import grid_size
        from coensemble._engines.trees._grow import grow
        from coensemble._engines.trees._keys import MAX_DIGIT_BITS, pack

        used = np.flatnonzero(weight)
        n, (n_features, n_all) = len(used), self._ranked.ranks.shape
        labels, unit = pack(y[used], weight[used])
        work = Work(
            rows=rows[used].astype(np.uint32),
            labels=labels,
            # Consecutive seeds must not start the generator on similar numbers.
            random=np.array([(int(seed) + 1) * 0x9E3779B97F4A7C15 % 2**63], dtype=np.uint64),
            features=np.arange(n_features),
            totals=np.empty(self.n_classes),
            left=np.empty(self.n_classes),
            keys=np.empty(n + 1, dtype=np.int64),
            spare=np.empty(n + 1, dtype=np.int64),
            counts=np.empty(1 << MAX_DIGIT_BITS, dtype=np.uint32),
            densities=np.empty(n),
        )
        density = None
        if self._density is not None:
            scratch, grids = np.empty((2, n_all)), np.empty((2, grid_size(n_all)))
            density = Density(*self._density, np.arange(n_all, dtype=np.uint32), scratch, grids)
        nodes, classes = np.empty((2 * n, 4), dtype=np.int32), np.empty(n, dtype=np.int32)
        weights, stack = np.empty((2, n), dtype=np.float32), np.zeros((n + 1, 7), dtype=np.int64)
        tree = (nodes, classes, weights)
        n_nodes, n_values = grow(self._ranked, self._limits, work, density, stack, tree)
        shares, weights = weights[0, :n_values].copy(), weights[1, :n_values] * unit
        transform = Trees(
            _ROOT, nodes[:n_nodes].copy(), classes[:n_values].copy(), shares, self.n_classes
        )
        return Tree(transform, weights)


def _rank(columns: Array, n_threads: int) -> Ranked:
    from coensemble._engines.trees._ranks import rank_features

    ranks, values = np.empty(columns.shape, dtype=np.uint32), np.empty_like(columns)
    n_values = np.empty(len(columns), dtype=np.int64)
    step = max(1, 100_000 // columns.shape[1])
    in_threads(
        lambda j: rank_features(*(a[j : j + step] for a in (columns, ranks, values, n_values))),
        range(0, len(columns), step),
        n_threads,
    )
    return Ranked(ranks, values, n_values, np.isnan(columns.sum(axis=1, dtype=np.float64)))
