"""The predictor of numbers."""

import numpy as np

from coensemble._engines.transforms import Transform
from coensemble._model.predictor._ensemble import Ensemble
from coensemble._utils.checks import check_share
from coensemble._utils.typing import Array


class NumberPredictor(Ensemble):
    """An ensemble whose two outputs are a number and the typical size of its error.

    The members predict in standard units, which `unit` and `center` undo. `spread` gives the
    size of the error from the prediction; it grows where trust is low. `scores` are the sorted
    errors of held-out rows, as multiples of that size; without any, intervals are unbounded.
    Numbers and intervals stay between `lowest` and `highest`, where the target has such limits.
    """

    center: float
    unit: float
    spread: Transform
    scores: Array
    lowest: float | None = None
    highest: float | None = None

    task = "regression"

    def within_limits(self, values: Array) -> Array:
        low, high = self.lowest, self.highest
        return values.clip(-np.inf if low is None else low, np.inf if high is None else high)

    def _finish(self, mean: Array, trust: Array) -> Array:
        spread = self.spread(mean)[:, 0] / np.sqrt(trust)
        return np.c_[self.within_limits(self.center + self.unit * mean[:, 0]), self.unit * spread]

    def doubt(self, outputs: Array) -> Array:
        return np.sqrt(outputs[:, 1] / (outputs[:, 1].max() + 1e-300))

    def guesses(self, outputs: Array) -> dict[str, Array]:
        return {"guess": outputs[:, 0]}

    def intervals(self, outputs: Array, coverage: float) -> Array:
        """Return the ends of intervals that hold the truth in `coverage` of the rows."""
        check_share(coverage, "coverage")
        if (n := len(self.scores)) == 0:
            unbounded = np.where(outputs[:, 1:] > 0, [-np.inf, np.inf], outputs[:, :1])
            return self.within_limits(unbounded)
        # Beyond the largest held-out error, the tail is taken to be exponential.
        beyond = max(np.log(1 / (n + 1) / (1 - coverage)), 0) * self.scores.mean()
        reach = np.interp(coverage * (n + 1), np.arange(n + 1), np.r_[0, self.scores]) + beyond
        return self.within_limits(outputs[:, :1] + reach * outputs[:, 1:] * [-1, 1])
