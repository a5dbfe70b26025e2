"""COREG: co-training for regression."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from coensemble._utils.checks import check_positive
from coensemble._utils.errors import InputError
from coensemble._utils.seeds import draw_seed, make_rng
from coensemble._utils.typing import Array, Seed
from coensemble.base import SemiSupervisedRegressor, TrainingSet


@dataclass(eq=False)
class _KNNRegressor:
    """A regressor of the `k` nearest rows under a Minkowski distance of some `order`."""

    X: Array
    y: Array
    weight: Array
    k: int
    order: float

    def search(self, X: Array) -> tuple[Array, Array]:
        """Return the nearest rows to each of `X`, nearest first, and their distances."""
        k = np.arange(1, min(self.k, len(self.y)) + 1)
        distances, index = KDTree(self.X).query(X, k, p=self.order)
        return index, distances

    def mean(self, index: Array) -> Array:
        return np.average(self.y[index], axis=-1, weights=self.weight[index])

    def predict_with_gain(self, X: Array, weight: Array) -> tuple[Array, Array]:
        """Return each row's prediction, and how much adding it lowers its neighbours' error."""
        near, distances = self.search(X)
        guesses = self.mean(near)
        rows, place = np.unique(near, return_inverse=True)
        around, reach = (each[place] for each in self.search(self.X[rows]))
        values, weights = self.y[around], self.weight[around]
        # The new row takes the place of the farthest, wherever it is nearer than that one.
        enters = distances < reach[..., -1]
        values[..., -1] = np.where(enters, guesses[:, None], values[..., -1])
        weights[..., -1] = np.where(enters, weight[:, None], weights[..., -1])
        before, after = self.mean(around), np.average(values, axis=-1, weights=weights)
        gains = (self.y[near] - before) ** 2 - (self.y[near] - after) ** 2
        return guesses, (self.weight[near] * gains).sum(axis=1)

    def add(self, x: Array, value: float, weight: float) -> None:
        self.X, self.y = np.vstack([self.X, x]), np.append(self.y, value)
        self.weight = np.append(self.weight, weight)


@dataclass(kw_only=True, eq=False, repr=False)
class CoTrainingRegressor(SemiSupervisedRegressor):
    """Two nearest-neighbour regressors that label rows for each other (COREG).

    In each round, each regressor guesses the rows of a random pool, and hands the other the one
    whose guess would most lower the squared error on its neighbours. The prediction is the mean of
    the two. It adds two rows a round, so it helps only when labels are few. Put a scaler in front
    if the columns have different units.

    Parameters
    ----------
    n_neighbors : int, default=3
        Rows that each regressor averages.
    orders : pair of float, default=(2, 5)
        The orders of their Minkowski distances.
    pool_size : int, default=100
        Unlabeled rows that are drawn in each round.
    n_iter : int, default=100
        The most rounds.
    random_state : int, RandomState or None, default=None
        Seeds the pools.

    Attributes
    ----------
    rounds_ : list of dict
        For each round, the `rows` of `X` that were adopted and their `gains`.
    termination_condition_ : str
        "n_iter", "all_labeled", or "no_gain" if no row of a pool would have helped.
    transduction_ : ndarray
        See `coensemble.base.SemiSupervisedRegressor`.

    References
    ----------
    Zhou and Li, "Semi-supervised regression with co-training", IJCAI 2005.

    Examples
    --------
    >>> X = [[0.0], [1.0], [2.0], [3.0], [10.0], [11.0], [12.0], [13.0]]
    >>> CoTrainingRegressor().fit(X, [1, 1, None, 1, 5, None, 5, 5]).transduction_.tolist()
    [1.0, 1.0, 1.0, 1.0, 5.0, 5.0, 5.0, 5.0]
    """

    n_neighbors: int = 3
    orders: tuple[float, float] = (2, 5)
    pool_size: int = 100
    n_iter: int = 100
    random_state: Seed = None

    _accepts_sparse = False

    def _fit(self, data: TrainingSet) -> None:
        check_positive(self, "n_neighbors", "pool_size", "n_iter", kind=Integral)
        if len(self.orders) != 2 or min(self.orders) < 1:
            raise InputError(f"orders must be two numbers of at least 1; got {self.orders!r}.")
        given = (data.X[data.labeled], data.y, data.weight(data.labeled), self.n_neighbors)
        self._members = [_KNNRegressor(*given, order) for order in self.orders]
        rng, left = np.random.default_rng(draw_seed(make_rng(self.random_state))), data.unlabeled
        self.rounds_: list[dict[str, Any]] = []
        self.termination_condition_ = "n_iter"
        for _ in range(self.n_iter):
            pool = rng.choice(left, min(self.pool_size, len(left)), replace=False)
            picks = self._pick(data, pool) if len(pool) else []
            if not picks:
                self.termination_condition_ = "no_gain" if len(pool) else "all_labeled"
                break
            for other, row, guess, _ in picks:
                other.add(data.X[row], guess, data.weight(np.array([row]))[0])
            _, rows, _, gains = zip(*picks, strict=True)
            self.rounds_.append({"rows": list(rows), "gains": list(gains)})
            left = left[~np.isin(left, rows)]
        if len(data.unlabeled) and not self.rounds_:
            self._record_fallback("No unlabeled row was adopted: none lowered the error near it.")

    def _pick(
        self, data: TrainingSet, pool: Array
    ) -> list[tuple[_KNNRegressor, int, float, float]]:
        """Return, for each member that finds a useful row: the other, the row, value and gain."""
        picks: list[tuple[_KNNRegressor, int, float, float]] = []
        for member, other in (self._members, self._members[::-1]):
            guesses, gains = member.predict_with_gain(data.X[pool], data.weight(pool))
            gains[np.isin(pool, [pick[1] for pick in picks])] = 0
            if gains[best := gains.argmax()] > 1e-12 * data.y.var():
                picks.append((other, int(pool[best]), guesses[best], float(gains[best])))
        return picks

    def _predict(self, X: Array) -> Array:
        return np.mean([member.mean(member.search(X)[0]) for member in self._members], axis=0)
