"""The predictors of classes."""

from typing import Self

import numpy as np
import scipy  # It loads scipy.special on first use, which most predictions do without.

from coensemble._engines.transforms import Record, hedge
from coensemble._model.predictor._ensemble import Ensemble
from coensemble._model.profile import LEAST_TRUST
from coensemble._utils.checks import check_share
from coensemble._utils.linalg import margins, softmax
from coensemble._utils.statistics import rows_needed
from coensemble._utils.typing import Array


def temper(proba: Array, inverse_temperature: float) -> Array:
    return softmax(inverse_temperature * np.log(proba + 1e-12))


class ErrorRates(Record):
    """What held-out rows that represent the table say about the model's probabilities.

    `true_proba` is the sorted probability that each gave its true class. Of the rows with a
    confidence of at least `thresholds[i]`, a share of at most `errors[i]` is wrong.
    """

    true_proba: Array
    thresholds: Array
    errors: Array

    def threshold(self, max_error: float) -> float:
        """Return the lowest confidence from which at most `max_error` of the rows are wrong."""
        check_share(max_error, "max_error")
        return float(self.thresholds[self.errors <= max_error].min(initial=np.inf))

    def why_no_threshold(self, max_error: float) -> str:
        """Return a sentence on why no confidence is high enough, and on what it would take."""
        n_rows, n_needed = len(self.true_proba), rows_needed(max_error)
        limit = f"An error of at most {100 * max_error:.3g}% cannot be guaranteed"
        if n_rows < n_needed:
            return (
                f"{limit}: that takes at least {n_needed:,} labels of rows drawn at random, and "
                f"there are {n_rows:,}."
            )
        best = np.ceil(100 * self.errors.min())
        return (
            f"{limit}: the {n_rows:,} held-out labels allow {best:.0f}% at best. It takes "
            f"the {n_needed:,} surest of them to be right, or more with a few mistakes."
        )

    @classmethod
    def unknown(cls) -> Self:
        return cls(*np.zeros((3, 0)))

    def sets(self, proba: Array, coverage: float) -> Array:
        """Return sets of classes that hold the true one in `coverage` of the rows."""
        check_share(coverage, "coverage")
        n_missed = int((len(self.true_proba) + 1) * (1 - coverage) + 1e-9)
        cutoff = self.true_proba[n_missed - 1] if n_missed else 0
        return proba >= np.minimum(cutoff, proba.max(axis=1, keepdims=True))


class Predictor(Ensemble):
    """An ensemble whose outputs are class probabilities.

    The members' mean is calibrated by `inverse_temperature`, and hedged where trust is low.
    A row's class is the one whose probability times its `class_weight` is largest.
    """

    inverse_temperature: float
    classes: Array
    class_weight: Array
    error_rates: ErrorRates

    task = "classification"

    def calibrate(self, mean: Array) -> Array:
        return temper(mean, self.inverse_temperature)

    def _finish(self, mean: Array, trust: Array) -> Array:
        proba = self.calibrate(mean)
        if np.ptp(self.class_weight) == 0:
            return hedge(proba, trust)
        # Far from all labels, flat probabilities are no evidence for a rare class. So there the
        # class weights fade, and what is hedged is the product that `decide` compares.
        far, weight = trust < 1, self.class_weight
        weighted = softmax(np.log(proba[far] + 1e-300) + trust[far, None] * np.log(weight))
        proba[far] = softmax(np.log(hedge(weighted, trust[far]) / weight))
        return proba

    def doubt(self, outputs: Array) -> Array:
        return 1 - margins(outputs)

    def guesses(self, outputs: Array) -> dict[str, Array]:
        """Return each row's `guess`, `confidence`, `runner_up` and nine `likeliest` classes."""
        ranked = np.argsort(-outputs * self.class_weight, axis=1, kind="stable")[:, :9]
        names = self.classes.astype(object)[ranked]
        return {
            "guess": names[:, 0],
            "confidence": outputs[np.arange(len(outputs)), ranked[:, 0]],
            "runner_up": names[:, 1],
            "likeliest": np.fromiter(names.tolist(), object),
        }

    def threshold(self, max_error: float) -> float:
        """Return the confidence from which at most `max_error` of the rows are wrong."""
        threshold = self.error_rates.threshold(max_error)
        if self.profile is None:
            return threshold
        # No guarantee holds for rows that are unlike the table, so they must stay below it.
        return max(threshold, LEAST_TRUST + (1 - LEAST_TRUST) / len(self.classes) + 1e-9)

    def decide(self, proba: Array) -> Array:
        """Return the position in `classes` of each row's class."""
        return (proba * self.class_weight).argmax(axis=1)


def log_odds(proba: Array) -> Array:
    """Return the log odds of probabilities, which stay finite at 0 and 1."""
    return scipy.special.logit(np.clip(proba, 1e-9, 1 - 1e-9))


class PositivePredictor(Predictor):
    """A predictor of classes of which the one at the position `positive` matters.

    That class is calibrated once more: its log odds are multiplied by `slope`, and `offset` is
    added. The other classes share what is left.
    """

    positive: int
    slope: float
    offset: float

    def calibrate(self, mean: Array) -> Array:
        proba = super().calibrate(mean)
        chance = scipy.special.expit(self.offset + self.slope * log_odds(proba[:, self.positive]))
        proba[:, self.positive] = 0
        proba = (proba + 1e-300) * ((1 - chance) / (proba + 1e-300).sum(axis=1))[:, None]
        proba[:, self.positive] = chance
        return proba
