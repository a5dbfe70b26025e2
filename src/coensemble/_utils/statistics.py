"""Small statistical rules that several layers use."""

from math import ceil, floor
from typing import Any

import numpy as np

from coensemble._utils.typing import Array


def wilson(share: float, size: float, z: float) -> list[float]:
    """The interval of `z` standard errors around a share that was seen in `size` trials."""
    if size == 0:
        return [0.0, 1.0]
    center = (share + z**2 / (2 * size)) / (1 + z**2 / size)
    reach = z * np.sqrt(share * (1 - share) / size + z**2 / (4 * size**2)) / (1 + z**2 / size)
    return [float(max(center - reach, 0)), float(min(center + reach, 1))]


def bound_level(n_rows: int) -> float:
    """The chance with which each of the error bounds from `n_rows` ranked rows may fail.

    Any of them may be the one that is used. The formula is fitted to the exact chance that one of
    them wrongly passes a limit of up to 0.3, and keeps that below 10% even in the worst case: an
    error that is at the limit among all rows alike.
    """
    return 0.08 / (1 + 0.42 * np.log(max(n_rows / 8, 1)) ** 1.9)


def rows_needed(max_error: float) -> int:
    """The fewest held-out rows that can show an error to be below `max_error`, if all are right."""
    n_rows = 1
    while n_rows < (needed := ceil(np.log(bound_level(n_rows)) / np.log1p(-max_error))):
        n_rows = needed
    return n_rows


def clearly_best(losses: Array, weight: Array, usual: int) -> int:
    """Return the `usual` option, unless another beats it by more than a standard error.

    `losses` has a row for each option, and a column for each held-out row of this `weight`.
    """
    gains = losses[usual] - losses
    lowest = gains @ weight - np.sqrt(gains**2 @ weight)
    return int(lowest.argmax()) if lowest.max() > 1e-6 else usual


def weighted_sample(chance: Array, size: int, rng: Any) -> Array:
    """Up to `size` positions without repeats, each drawn in proportion to its `chance`."""
    rows = np.flatnonzero(chance > 1e-300)
    if size >= len(rows):
        return rows
    # The first to arrive of exponential clocks that run at these rates are such a sample.
    return rows[np.argpartition(rng.exponential(size=len(rows)) / chance[rows], size)[:size]]


def balanced_sample(proba: Array, y: Array, rng: Any, share: float = 1.0) -> Array:
    """Draw `share` times as many rows as there are labels `y`, in about the same class shares.

    A model's surest rows lie in the cores of its largest classes, and teach it only to grow those.
    """
    size = max(1, round(share * len(y)))
    pool = rng.choice(len(proba), min(len(proba), 5 * size), replace=False)
    guesses = proba[pool].argmax(axis=1)
    return pool[weighted_sample(np.bincount(y)[guesses] / np.bincount(guesses)[guesses], size, rng)]


def worth(size: float, wrong: float) -> float:
    """Angluin and Laird's noise rule: the clean rows that `size` rows with `wrong` labels equal."""
    return size * max(1 - 2 * wrong / size, 0) ** 2


def most_admissible(error: float, last_error: float, last_size: float, available: int) -> int:
    """The most pseudo-labels at `error` that hold fewer mistakes than the last ones did."""
    return min(available, ceil(last_error * last_size / error) - 1) if error else available


class NoiseRule:
    """Admits a member's new pseudo-labels only if they are more, and hold fewer mistakes."""

    def __init__(self) -> None:
        self.error, self.size = 0.5, 0

    def admit(self, error: float, available: int) -> int:
        """How many of the `available` rows to take in place of the last ones; 0 keeps those."""
        if not error < self.error:
            return 0
        last_size = self.size or floor(error / (self.error - error)) + 1
        size = most_admissible(error, self.error, last_size, available)
        if size <= last_size:
            return 0
        self.error, self.size = error, size
        return size
