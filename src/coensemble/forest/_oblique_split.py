"""The best oblique split of a node, from labeled and unlabeled rows."""

import numpy as np

from coensemble._utils.compile import inner, kernel
from coensemble._utils.typing import Array

# The grid has this many cells per bandwidth, and the kernel ends after `_REACH` cells.
_CELLS, _REACH, _MAX_GRID = 3, 8, 200
# The weight of the entropy with the unlabeled rows, beside that of the labels alone. Left to itself
# it prefers any gap to a split that parts the labels.
_ESTIMATED = 0.3
_KERNEL = np.exp(-((np.arange(-_REACH, _REACH + 1) / _CELLS) ** 2) / 2)


@inner
def _with_unlabeled(given: Array, free: Array, n_passes: int) -> Array:
    """Return each cell's `given` class weights, plus its `free` weight shared as around it."""
    size, n_classes = given.shape
    mass, shares = given.copy(), np.empty(n_classes)
    for _ in range(n_passes + 1):
        before, mass = mass, given.copy()
        for cell in range(size):
            if free[cell] == 0:
                continue
            shares[:] = 0
            for other in range(max(cell - _REACH, 0), min(cell + _REACH + 1, size)):
                for k in range(n_classes):
                    shares[k] += _KERNEL[other - cell + _REACH] * before[other, k]
            if shares.sum() == 0:
                for other in range(size):
                    for k in range(n_classes):
                        shares[k] += given[other, k] * 1e-3 ** abs(other - cell) + 1e-300
            total = shares.sum()
            for k in range(n_classes):
                mass[cell, k] += free[cell] * shares[k] / total
    return mass


@inner
def _entropy(mass: Array) -> float:
    total, result = mass.sum(), 0.0
    for each in mass:
        if each > 1e-12:
            result -= each * np.log(each / total)
    return result


@kernel
def best_split(
    columns: Array, rows: Array, y: Array, weight: Array, directions: Array, n_passes: int
) -> tuple[int, float]:
    """Return the one of `directions` and the threshold with the least entropy, or -1 for none.

    `columns` has the rows' projections, and `y` is -1 for an unlabeled row. Thresholds lie on the
    grid of the density estimate, and leave a label on each side.
    """
    n_classes, best = y.max() + 1, (np.inf, -1, 0.0)
    for direction in directions:
        z = columns[direction][rows]
        low, extent = z.min(), z.max() - z.min()
        if extent == 0:
            continue
        size = min(int(extent * _CELLS / (0.9 * z.std() * len(z) ** -0.2)) + 2, _MAX_GRID)
        given, free = np.zeros((size, n_classes)), np.zeros(size)
        first, last = size, -1
        for i in range(len(z)):
            cell = min(int((z[i] - low) / extent * size), size - 1)
            if y[i] < 0:
                free[cell] += weight[i]
            else:
                given[cell, y[i]] += weight[i]
                first, last = min(first, cell), max(last, cell)
        mass = _with_unlabeled(given, free, n_passes)
        mass *= _ESTIMATED * given.sum() / mass.sum()
        left, right = np.zeros(n_classes), mass.sum(axis=0)
        given_left, given_right = np.zeros(n_classes), given.sum(axis=0)
        tied, lowest = 0, np.inf
        for cell in range(last):
            left += mass[cell]
            right -= mass[cell]
            given_left += given[cell]
            given_right -= given[cell]
            if cell < first:
                continue
            # Across empty cells the entropy stays the same, and the threshold goes in their middle.
            tied = tied + 1 if mass[cell].sum() == 0 else 0
            if not tied:
                lowest = _entropy(left) + _entropy(right)
                lowest += _entropy(given_left) + _entropy(given_right)
            if lowest <= best[0]:
                best = (lowest, direction, low + (cell + 1 - tied / 2) * extent / size)
    return best[1], best[2]
