"""Estimates from held-out numbers, each with a 90% interval."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import minimize_scalar

from coensemble._engines.transforms import Quantiles
from coensemble._evidence._estimates import Z, effective_size, is_enough, no_estimate
from coensemble._utils.typing import Array

_ROWS_PER_RANGE = 40
# A few large errors make most of a mean square, and a small sample tends to lack them. This
# factor on the variance was measured on real tables.
_HEAVY_TAILS = 3.5


@dataclass(frozen=True, eq=False)
class Residuals:
    """Labeled rows as predicted by models that were fitted and chosen without them."""

    y: Array
    predicted: Array
    groups: Array

    @property
    def squares(self) -> Array:
        return (self.y - self.predicted) ** 2

    def standard_error(self, values: Array, n_filled: int) -> float:
        """That of the mean of `values`, as a guide to `n_filled` rows."""
        size = effective_size(self.groups, values / (values.std() + 1e-300), n_filled)
        return float(values.std() / np.sqrt(size))


def estimate_error(
    held: Residuals, spread: Array, spread_of_filled: Array, n_filled: int
) -> dict[str, Any]:
    """Return the root mean squared error of the filled rows, and whether it beats the mean's.

    With a skewed target a few large predictions make most of the error, and the held-out rows
    tend to lack them. So there is a second estimate, from the `spread` that the model expects of
    the filled rows and of the held-out ones. The interval covers both, and has a long upper end.
    """
    if not is_enough(held.groups):
        return no_estimate()
    scaled, guessing = held.squares / spread**2, (held.y - held.y.mean()) ** 2
    expected = np.mean((spread_of_filled if len(spread_of_filled) else spread) ** 2)
    low, high = sorted([held.squares.mean(), scaled.mean() * expected])
    errors = [
        held.standard_error(v, n_filled) / (v.mean() + 1e-300) for v in (held.squares, scaled)
    ]
    reach = 1.25 * Z * max(errors)
    ends = [low * np.exp(-reach / (1 + reach)), high * np.exp(reach) * (1 + 1.5 * reach**2)]
    lead = guessing - held.squares
    is_better = lead.mean() > 2 * held.standard_error(lead, 0)
    return {
        "verdict": "better_than_guessing" if is_better else "no_better_than_guessing",
        "estimate": float(np.sqrt(0.25 * low + 0.75 * high)),
        "interval": np.sqrt(ends).tolist(),
        "guessing": float(np.sqrt(guessing.mean())),
    }


def estimate_reduction(held: Residuals, supervised: Residuals, n_filled: int) -> dict[str, Any]:
    """The share by which the unlabeled rows lower the root mean squared error."""
    change = (held.squares - supervised.squares) / (supervised.squares.mean() + 1e-300)
    reach = Z * np.sqrt(_HEAVY_TAILS) * held.standard_error(change, n_filled)
    low, estimate, high = 1 - np.sqrt(np.maximum(1 + change.mean() + np.r_[reach, 0, -reach], 0))
    return {
        "verdict": "helped" if low > 0 else "hurt" if high < 0 else "unclear",
        "estimate": float(estimate),
        "interval": [float(low), float(high)],
        "error_with": float(np.sqrt(held.squares.mean())),
        "error_without": float(np.sqrt(supervised.squares.mean())),
    }


def fit_spread(predicted: Array, errors: Array, floor: float) -> Quantiles:
    """Return the typical size of the error as a function of the prediction.

    It is a power of the prediction's height above `floor`, which goes on beyond the largest
    held-out one, times a correction for each range of predictions. Ranges of few rows are pulled
    towards no correction.
    """
    least = max(np.quantile(predicted, 0.03) - floor, 0.02)
    logs = np.log(np.maximum(predicted - floor, least))
    sizes = np.minimum(np.abs(errors), np.quantile(np.abs(errors), 0.99)) + 1e-9

    def loss(power: float) -> float:
        """Return minus the log likelihood of exponential sizes, with a normal prior."""
        return (
            len(sizes) * np.log(np.mean(sizes / np.exp(power * (logs - logs.mean()))))
            + power**2 / 2
        )

    power = round(minimize_scalar(loss, bounds=(-0.5, 1.3), method="bounded").x, 3)
    sizes, prior = sizes / np.exp(power * logs), 0.75 * _ROWS_PER_RANGE
    ranges = np.array_split(np.argsort(predicted), np.clip(len(errors) // _ROWS_PER_RANGE, 1, 8))
    middles = [np.median(predicted[rows]) for rows in ranges]
    values = [(sizes[rows].sum() + prior * sizes.mean()) / (len(rows) + prior) for rows in ranges]
    heights = np.geomspace(least, 30 * np.exp(logs.max()), 60)
    knots = np.union1d(floor + heights, middles)
    trend = np.maximum(knots - floor, least) ** power
    return Quantiles(knots[None], (trend * np.interp(knots, middles, values))[None])
