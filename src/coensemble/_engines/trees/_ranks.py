"""Ranking every feature once."""

import numpy as np

from coensemble._utils.compile import kernel
from coensemble._utils.typing import Array


@kernel
def _sortable(columns: Array, keys: Array) -> None:
    """Write keys that sort like the values, with NaN last, and end in their row's number."""
    bits = columns.view(np.int32)
    for j in range(columns.shape[0]):
        for i in range(columns.shape[1]):
            code = np.int64(bits[j, i])
            code = -(code & 0x7FFFFFFF) if code < 0 else code
            keys[j, i] = ((0x7FFFFFFF if np.isnan(columns[j, i]) else code) << 32) | i


@kernel
def _number(columns: Array, keys: Array, ranks: Array, values: Array, n_values: Array) -> None:
    for j in range(columns.shape[0]):
        rank, previous = -1, ~keys[j, 0]
        for key in keys[j]:
            row = np.uint64(key & 0xFFFFFFFF)
            rank += (key ^ previous) >> 32 != 0
            ranks[j, row], values[j, np.uint64(rank)], previous = rank, columns[j, row], key
        n_values[j] = rank + (not np.isnan(values[j, rank]))


def rank_features(columns: Array, ranks: Array, values: Array, n_values: Array) -> None:
    """Write each cell's place among its feature's distinct values, those values, and their number.

    A missing value ranks after all others. Sorting integers is many times as fast as NumPy's
    `argsort`, above all where values repeat.
    """
    keys = np.empty(columns.shape, dtype=np.int64)
    _sortable(columns, keys)
    keys.sort(axis=1)
    _number(columns, keys, ranks, values, n_values)
