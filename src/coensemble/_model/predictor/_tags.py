"""The predictor of tags."""

import numpy as np
import scipy  # It loads scipy.special on first use, which most predictions do without.

from coensemble._model.predictor._classes import ErrorRates, log_odds
from coensemble._model.predictor._ensemble import Ensemble
from coensemble._model.profile import LEAST_TRUST
from coensemble._tables.labels import as_sets
from coensemble._utils.typing import Array


class TagPredictor(Ensemble):
    """An ensemble whose outputs are each tag's probability, and last a row's confidence.

    The log odds of the members' mean are multiplied by `slope`, and each tag's `offsets` is added.
    A row gets the tags that reach their `thresholds`; if it `needs_one`, at least the likeliest.
    The confidence is the chance that this set is exactly right. It is the product of the tags'
    chances, whose log odds `sureness` multiplies by its first number and shifts by its second.
    """

    classes: Array
    slope: float
    offsets: Array
    thresholds: Array
    needs_one: bool
    sureness: Array
    error_rates: ErrorRates
    #: What stands between the tags of a cell.
    separator: str = ";"

    task = "tags"

    def calibrate(self, mean: Array) -> Array:
        return scipy.special.expit(self.slope * log_odds(mean) + self.offsets)

    def decide(self, outputs: Array) -> Array:
        """Return whether each row gets each tag."""
        proba = outputs[:, : len(self.classes)]
        has = proba >= self.thresholds
        if self.needs_one:
            empty = np.flatnonzero(~has.any(axis=1))
            has[empty, proba[empty].argmax(axis=1)] = True
        return has

    def all_right(self, proba: Array) -> Array:
        """Return the log odds that a row's tags are all right, if they were independent."""
        return log_odds(np.where(self.decide(proba), proba, 1 - proba).prod(axis=1))

    def confidence(self, proba: Array) -> Array:
        return scipy.special.expit(self.sureness[0] * self.all_right(proba) + self.sureness[1])

    def _finish(self, mean: Array, trust: Array) -> Array:
        proba = self.calibrate(mean)
        return np.c_[proba, trust * self.confidence(proba)]

    def doubt(self, outputs: Array) -> Array:
        errors = np.minimum(outputs[:, :-1], 1 - outputs[:, :-1]).sum(axis=1)
        return errors / (errors.max(initial=0) + 1e-300)

    def guesses(self, outputs: Array) -> dict[str, Array]:
        """Return each row's `guess`, its `confidence`, and the nine `likeliest` tags."""
        ranked = np.argsort(self.thresholds - outputs[:, :-1], axis=1, kind="stable")[:, :9]
        return {
            "guess": as_sets(self.decide(outputs), self.classes),
            "confidence": outputs[:, -1],
            "likeliest": np.fromiter(self.classes.astype(object)[ranked].tolist(), object),
        }

    def threshold(self, max_error: float) -> float:
        """Return the confidence from which at most `max_error` of the rows have a wrong tag."""
        # No guarantee holds for rows that are unlike the table, so they must stay below it.
        return max(self.error_rates.threshold(max_error), (LEAST_TRUST + 1e-9) * bool(self.profile))
