"""The seconds that one fit of a learner or of a distance takes, roughly, from its size alone.

The constants are for one core of the benchmark machine. They decide which candidates fit into a
search, and so must not be measured at run time: the plan would then vary between runs.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from coensemble._engines.learners import MAX_EXACT_ROWS, MAX_LIKELIHOOD_ROWS

#: The seconds of one operation in a matrix product, and of one pass over a number in memory.
FLOP, CELL = 2.5e-11, 4e-9


@dataclass(frozen=True)
class Size:
    """A fit of `n_outputs` scores to `n_rows` by `width` features, among `n_nodes` rows in all."""

    n_rows: float
    width: float
    n_outputs: int
    n_nodes: int


def linear(size: Size, **_: Any) -> float:
    return 40 * size.n_rows * (size.width * 0.15 + 3 * size.n_outputs) * CELL


def kernel(size: Size, **_: Any) -> float:
    centers = min(size.n_rows, max(800, MAX_EXACT_ROWS**3 / size.n_rows**2))
    solve = centers / 3 if size.n_rows <= MAX_EXACT_ROWS else centers
    return (
        size.n_rows * centers * (FLOP * (solve + 2 * size.width + 4 * size.n_outputs) + 1.5 * CELL)
    )


def forest(size: Size, *, trees: int = 100, features: float = 0.5, **_: Any) -> float:
    per_row = (size.width**features + 2) * (1 + size.n_outputs / 100 if size.n_outputs > 1 else 4)
    return 1.2 * CELL * trees * size.n_rows * np.log2(size.n_rows) * per_row


def boosting(size: Size, *, rounds: int | None = None, **_: Any) -> float:
    rounds = rounds or min(100, max(15, 400 // size.n_outputs))
    n_trees = rounds * (size.n_outputs if size.n_outputs > 2 else 1)
    return n_trees * (size.n_rows * (0.25 * size.width + 8) * CELL + 2e-4 + 1e-6 * size.width)


def gaussians(
    size: Size, *, components: int = 1, covariance: str = "full", iterates: bool = False, **_: Any
) -> float:
    each = size.n_rows * components * 6 * CELL
    if covariance == "full":
        each += size.n_rows * size.width * CELL + size.width**2 * 1e-7 + 1e-4
    return size.n_outputs * each * (11 if iterates or components > 1 else 1)


def propagation(size: Size, **_: Any) -> float:
    return size.n_nodes * (size.n_outputs + 6) * 80 * CELL


def smoothing(size: Size) -> float:
    return size.n_nodes * ((size.n_outputs + 100) * 25 * CELL + size.n_nodes * 10 * FLOP)


def neighbor_graph(size: Size) -> float:
    return size.n_nodes**2 * (size.width + 15) * FLOP * 0.7


def class_means(size: Size) -> float:
    return size.n_rows * size.width * 5 * CELL


def likelihood(size: Size) -> float:
    n_rows = min(size.n_rows, MAX_LIKELIHOOD_ROWS)
    return 20 * n_rows**2 * (10 * CELL + FLOP * (2 * n_rows + 4 * size.width))


def gaussian_process(size: Size, **_: Any) -> float:
    return likelihood(size) + kernel(size)


def ordinal(size: Size, **_: Any) -> float:
    return 3 * kernel(size) + linear(size)


def least_squares(size: Size, **_: Any) -> float:
    small, large = sorted([size.n_rows, size.width])
    return small * large * (FLOP * (small + 4 * size.n_outputs) + 4 * CELL)


def gradients(size: Size) -> float:
    return 3 * min(size.n_rows, 800) ** 2 * (5 * CELL + 14 * size.width * FLOP)


def keywords(size: Size, **_: Any) -> float:
    return size.n_outputs * (1e-3 + 300 * size.n_rows * CELL)
