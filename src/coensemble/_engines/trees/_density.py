"""The density term of a split (van Engelen, equations 4.4 and 4.5)."""

import numpy as np

from coensemble._engines.trees._keys import RANK_SHIFT
from coensemble._engines.trees._state import Density, Span
from coensemble._utils.compile import inner
from coensemble._utils.typing import Array

# The density lives on a grid of this many points per bandwidth; the kernel ends after `_REACH`.
_POINTS = 4
_REACH = 10
_KERNEL = np.exp(-((np.arange(-_REACH, _REACH + 1) / _POINTS) ** 2))


def grid_size(n_rows: int) -> int:
    """Return a grid size that suits any node; only a far outlier makes a grid coarser."""
    return 2 * _REACH + 2048 + n_rows // 16


@inner
def split_densities(
    keys: Array,
    n_present: int,
    values: Array,
    feature: int,
    span: Span,
    density: Density,
    out: Array,
) -> None:
    """Put in `out[i]` the relative density midway between the sorted `keys[i]` and `keys[i + 1]`.

    The density is that of `feature` over the node's rows, labeled or not. They are binned, and
    the bins smoothed within a window, which takes linear time and no sorting. The bandwidth is
    Silverman's, so it scales with the feature.
    """
    column, mass, scratch = density.columns[feature], density.mass, density.scratch
    origin = np.float64(values[keys[0] >> RANK_SHIFT])
    n, total, first, second, low, high = 0, 0.0, 0.0, 0.0, 0.0, 0.0
    for row in density.rows[span.dense_start : span.dense_end]:
        x, weight = column[row] - origin, mass[row]
        if x == x:
            scratch[0, n], scratch[1, n] = x, weight
            n, total = n + 1, total + weight
            first, second = first + weight * x, second + weight * x * x
            low, high = min(low, x), max(high, x)
    for i in range(n_present):
        out[i] = 1.0
    if high == low:
        return
    spread = np.sqrt(max(second / total - (first / total) ** 2, 0.0))
    # The kernel is exp(-d ** 2), which is narrower than a standard normal by the root of 2.
    width = density.bandwidth * 1.06 * np.sqrt(2) * spread * max(total, n) ** -0.2
    binned, smooth = density.grids[0], density.grids[1]
    per_unit = 1 / max(width / _POINTS, (high - low) / (len(binned) - 2 * _REACH - 3))
    size = int((high - low) * per_unit) + 2
    for cell in range(size + 2 * _REACH):
        binned[cell] = smooth[cell] = 0
    for i in range(n):
        place = (scratch[0, i] - low) * per_unit
        cell = int(place)
        binned[np.uint64(_REACH + cell)] += scratch[1, i] * (cell + 1 - place)
        binned[np.uint64(_REACH + cell + 1)] += scratch[1, i] * (place - cell)
    for cell in range(size):
        height = 0.0
        for tap in range(2 * _REACH + 1):
            height += _KERNEL[tap] * binned[np.uint64(cell + tap)]
        smooth[cell] = height
    largest = 1e-300
    for i in range(n_present - 1):
        left, right = keys[i] >> RANK_SHIFT, keys[i + 1] >> RANK_SHIFT
        if left != right:
            middle = (np.float64(values[left]) + np.float64(values[right])) / 2
            place = (middle - origin - low) * per_unit
            cell = min(max(int(place), 0), size - 2)
            out[i] = smooth[cell] * (cell + 1 - place) + smooth[cell + 1] * (place - cell)
            largest = max(largest, out[i])
    for i in range(n_present - 1):
        out[i] /= largest
