"""Estimates from held-out numbers, each with a 90% interval."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from coensemble._engines.transforms import Quantiles
from coensemble._evidence._estimates import ENOUGH_LABELS, Z, effective_size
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


def estimate_error(held: Residuals, n_filled: int) -> dict[str, Any]:
    """The root mean squared error of the filled rows, and whether it beats the mean's."""
    if len(held.y) == 0:
        return {"verdict": "unknown", "estimate": None, "interval": None, "guessing": None}
    mean_square, guessing = held.squares.mean(), (held.y - held.y.mean()) ** 2
    reach = Z * np.sqrt(_HEAVY_TAILS) * held.standard_error(held.squares, n_filled)
    reach /= mean_square + 1e-300
    lead = guessing - held.squares
    is_better = lead.mean() > 2 * held.standard_error(lead, 0)
    verdict = "better_than_guessing" if is_better else "no_better_than_guessing"
    return {
        "verdict": verdict if len(np.unique(held.groups)) >= ENOUGH_LABELS else "unknown",
        "estimate": float(np.sqrt(mean_square)),
        "interval": np.sqrt(mean_square * np.exp([-reach, reach])).tolist(),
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


def fit_spread(predicted: Array, errors: Array) -> Quantiles:
    """The typical size of the error at each level of the prediction.

    Ranges of few rows are pulled towards the overall size, so that intervals stay valid.
    """
    ranges = np.array_split(np.argsort(predicted), np.clip(len(errors) // _ROWS_PER_RANGE, 1, 8))
    sizes, prior = np.abs(errors) + 1e-9, _ROWS_PER_RANGE / 2
    knots = [np.median(predicted[rows]) for rows in ranges]
    values = [(sizes[rows].sum() + prior * sizes.mean()) / (len(rows) + prior) for rows in ranges]
    return Quantiles(np.array([knots]), np.array([values]))
