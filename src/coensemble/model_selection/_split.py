"""Folds that hold out labeled rows only."""

from collections.abc import Iterator
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import BaseCrossValidator
from sklearn.utils import check_consistent_length, check_scalar

from coensemble._tables.labels import as_column, read_labels
from coensemble._utils.errors import InputError
from coensemble._utils.seeds import make_rng
from coensemble._utils.typing import Array, Seed, Table


def group_codes(groups: Any) -> Array:
    """Return groups as integers; a row without a group is a group of its own."""
    codes, names = pd.factorize(as_column(groups))
    alone = codes < 0
    codes[alone] = len(names) + np.arange(alone.sum())
    return codes


def labeled_folds(
    y: Array,
    n_splits: int,
    *,
    groups: Any = None,
    times: Array | None = None,
    random_state: Seed = None,
) -> list[tuple[Array, Array]]:
    """Return up to `n_splits` pairs of training and test positions in `y`, which has no gaps.

    Each class is spread evenly over the folds, and a group stays together. A class that has a
    single row or group is never held out, since a model that has not seen it says nothing about
    the final one. With `times`, each fold holds out one period and trains on the earlier ones.
    """
    if len(y) == 0:
        return []
    groups = np.arange(len(y)) if groups is None else group_codes(groups)
    if times is not None:
        return _forward_folds(n_splits, groups, times)
    y = pd.factorize(y)[0]
    first_row = np.unique(groups, return_index=True)[1]
    order = make_rng(random_state).permutation(len(first_row))
    order = order[np.argsort(y[first_row][order], kind="stable")]
    pairs = np.unique(np.c_[y, groups], axis=0)
    sole_groups = pairs[np.bincount(pairs[:, 0])[pairs[:, 0]] == 1, 1]
    if len(sole_groups) < len(first_row) or len(first_row) == len(y):
        order = order[~np.isin(order, sole_groups)]
    fold_of_group = np.full(len(first_row), -1)
    fold_of_group[order] = np.arange(len(order)) % n_splits
    fold = fold_of_group[groups]
    folds = [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(fold.max() + 1)]
    return [(train, test) for train, test in folds if len(train)]


def _forward_folds(n_splits: int, groups: Array, times: Array) -> list[tuple[Array, Array]]:
    rank = pd.Series(times).rank(method="min", na_option="top").to_numpy() - 1
    # The first third only ever trains: models of less data would say little about the last.
    period = np.floor((rank / len(rank) - 1 / 3) * 1.5 * n_splits)
    folds = []
    for k in range(n_splits):
        test = period == k
        train = (period < k) & ~np.isin(groups, groups[test])
        if test.any() and train.any():
            folds.append((np.flatnonzero(train), np.flatnonzero(test)))
    return folds


class SemiSupervisedKFold(BaseCrossValidator):
    """Stratified K-fold that tests on labeled rows and trains on all other rows.

    Unlabeled rows join every training fold. With `groups`, a group is never on both sides, so
    the unlabeled rows of a held-out group are left out too. A class with a single labeled row
    or group always stays in training.

    Parameters
    ----------
    n_splits : int, default=5
        Number of folds.
    random_state : int, RandomState or None, default=0
        Seeds the assignment of rows to folds.

    Examples
    --------
    >>> y = ["a", "a", None, None, "b", "b"]
    >>> for train, test in SemiSupervisedKFold(2).split(range(6), y):
    ...     print([y[i] for i in train], [y[i] for i in test])
    ['a', None, None, 'b'] ['a', 'b']
    ['a', None, None, 'b'] ['a', 'b']
    """

    # Asks for groups where scikit-learn's metadata routing is switched on.
    __metadata_request__split = {"groups": True}  # noqa: RUF012

    def __init__(self, n_splits: int = 5, *, random_state: Seed = 0):
        self.n_splits = n_splits
        self.random_state = random_state

    def get_n_splits(self, X: Table = None, y: Any = None, groups: Any = None) -> int:
        """Return the number of folds."""
        return self.n_splits

    def split(self, X: Table, y: Any = None, groups: Any = None) -> Iterator[tuple[Array, Array]]:
        """Yield the training and the test rows of each fold."""
        check_scalar(self.n_splits, "n_splits", Integral, min_val=2)
        labels = read_labels(y)
        check_consistent_length(X, y, groups)
        groups = np.arange(labels.n_rows) if groups is None else group_codes(groups)
        folds = labeled_folds(
            labels.codes, self.n_splits, groups=groups[labels.rows], random_state=self.random_state
        )
        if len(folds) < self.n_splits:
            raise InputError(
                f"n_splits={self.n_splits}, but only {len(folds)} labeled rows or groups can be "
                "held out. Lower n_splits or label more rows."
            )
        for _, held_out in folds:
            test = labels.rows[held_out]
            yield np.flatnonzero(~np.isin(groups, groups[test])), test
