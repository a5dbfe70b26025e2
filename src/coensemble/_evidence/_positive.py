"""How the chance of one class rises with a model's score, and the counts that follow from that.

Labels of rows that were drawn at random tell about this curve. So do
labels of the class alone, by how their scores differ from those of the whole table (presence-only
logistic regression: Lele and Keim, 2006; Royle et al., 2012).
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit, logsumexp

from coensemble._evidence._estimates import SHARED_TRAINING
from coensemble._utils.typing import Array

_DRAWS, _BINS = 3000, 150
# The prior's standard deviations: of the log odds in the middle of the scores, of the log of the
# slope, and of each of the bumps by which the curve may leave a straight line.
_LEVEL, _STEEPNESS, _BUMP, _N_BUMPS = 3.0, 0.7, 1.0, 6


@dataclass(frozen=True, eq=False)
class Scores:
    """Scores, as log odds, of rows that were held out or have no label.

    `known` rows were labeled whatever their class, and `is_positive` says which have it.
    `typical` rows are taken for a random sample of the class, and `table` for one of all rows.
    """

    known: Array
    is_positive: Array
    typical: Array
    table: Array

    def calibrated(self, slope: float, offset: float) -> "Scores":
        known, typical, table = (offset + slope * s for s in (self.known, self.typical, self.table))
        return Scores(known, self.is_positive, typical, table)


def _binned(scores: Array) -> tuple[Array, Array]:
    """Return the mean scores of equally wide ranges, and how many rows each has."""
    if len(scores) <= _BINS:
        return scores, np.ones(len(scores))
    index = np.digitize(scores, np.linspace(scores.min(), scores.max(), _BINS))
    counts = np.bincount(index)
    return np.bincount(index, scores)[counts > 0] / counts[counts > 0], counts[counts > 0]


class Curve:
    """The posterior of a logistic curve over the scores, as weighted draws of its parameters.

    It is a straight line in the log odds, unless it may `bend`.
    """

    def __init__(self, seen: Scores, *, bend: bool):
        low, high = np.quantile(np.r_[seen.table, seen.known, seen.typical], [0.002, 0.998])
        self._middle, self._width = (low + high) / 2, (high - low + 1e-6) / _N_BUMPS
        # A model that doubts itself gives nearly flat scores, which may still rank the rows well.
        self._usual_slope = max(1, 1 / self._width)
        self._bumps = np.linspace(low, high, _N_BUMPS * bend)
        self._prior = np.r_[_LEVEL, _STEEPNESS, np.full(len(self._bumps), _BUMP)]
        groups = (seen.known[seen.is_positive], seen.known[~seen.is_positive])
        self._groups = [_binned(each) for each in (*groups, seen.typical, seen.table)]
        self.draws, self.weight = self._sample()

    def _log_odds(self, parameters: Array, scores: Array) -> Array:
        slope = self._usual_slope * np.exp(np.clip(parameters[:, 1:2], -8, 8))
        bumps = np.exp(-(((scores - self._bumps[:, None]) / self._width) ** 2) / 2)
        line = self._middle + parameters[:, :1] + slope * (scores - self._middle)
        return line + parameters[:, 2:] @ bumps

    def _log_posterior(self, parameters: Array) -> Array:
        def summed(scores: Array, counts: Array, sign: int) -> Array:
            return log_expit(sign * self._log_odds(parameters, scores)) @ counts

        positive, negative, typical, (scores, counts) = self._groups
        result = (summed(*positive, 1) + summed(*negative, -1)) / SHARED_TRAINING
        result += summed(*typical, 1)
        if n_typical := typical[1].sum():
            chances = log_expit(self._log_odds(parameters, scores))
            result -= n_typical * logsumexp(chances, axis=1, b=counts)
        return result - ((parameters / self._prior) ** 2).sum(axis=1) / 2

    def _sample(self) -> tuple[Array, Array]:
        """Draw from Student's t around the mode, and once more from one that fits those draws."""
        size, rng = len(self._prior), np.random.default_rng(0)
        mode = minimize(lambda p: -self._log_posterior(p[None])[0], np.zeros(size), method="BFGS")
        center, spread = mode.x, (mode.hess_inv + mode.hess_inv.T) / 2
        for _ in range(2):
            steps = rng.normal(size=(_DRAWS, size)) / np.sqrt(rng.chisquare(5, (_DRAWS, 1)) / 5)
            values, axes = np.linalg.eigh(spread)
            draws = center + steps @ (axes * np.sqrt(np.maximum(values, 1e-8))).T
            logs = self._log_posterior(draws) + (5 + size) / 2 * np.log1p((steps**2).sum(1) / 5)
            weight = np.exp(logs - logsumexp(logs))
            center = weight @ draws
            spread = 0.8 * np.cov(draws.T, aweights=weight, bias=True) + 0.2 * spread
        return draws, weight

    def line(self) -> tuple[float, float]:
        """Return the slope and the offset of the typical straight curve."""
        level, steepness = self.weight @ self.draws[:, :2]
        slope = float(self._usual_slope * np.exp(steepness))
        return slope, float(self._middle + level - slope * self._middle)

    def counts(self, scores: Array, times: float = 1.0) -> Array:
        """Draw the number of positives among rows with these scores, each standing for `times`."""
        means, counts = _binned(scores)
        chances = expit(self._log_odds(self.draws, means))
        n_rows = np.round(counts * times).astype(int)
        return np.random.default_rng(1).binomial(n_rows, chances).sum(axis=1)

    def figure(self, values: Array) -> dict[str, Any]:
        """Return the median and the 90% interval of a number that has a value for each draw."""
        ends = np.quantile(values, [0.5, 0.05, 0.95], weights=self.weight, method="inverted_cdf")
        return {"estimate": float(ends[0]), "interval": ends[1:].astype(float).tolist()}


def best_cutoff(chances: Array) -> float:
    """Return the probability from which to name the class, for the highest expected F1.

    That is half of the F1 that can be reached (Lipton, Elkan and Narayanaswamy, 2014).
    """
    ordered = np.sort(chances, axis=None)[::-1]
    scores = 2 * np.cumsum(ordered) / (np.arange(1, len(ordered) + 1) + ordered.sum())
    return float(np.clip(scores.max(initial=0) / 2, 0.02, 0.5)) if len(ordered) else 0.5


def estimate_positives(curve: Curve, flagged: Array, passed: Array, times: float) -> dict[str, Any]:
    """Return the figures of the class, from the scores of the rows that it is given and the others.

    `unfound` are its rows that have no label, and `missed` those of them that got another class.
    """
    hits, missed = curve.counts(flagged, times), curve.counts(passed, times)
    unfound, n_flagged = hits + missed, round(times * len(flagged))
    return {
        "precision": curve.figure(np.minimum(hits / n_flagged, 1)) if n_flagged else None,
        "recall": curve.figure(np.where(unfound, hits / np.maximum(unfound, 1), 1)),
        "missed": curve.figure(missed),
        "unfound": curve.figure(unfound),
    }


def no_positives(name: Any, n_given: int) -> dict[str, Any]:
    """Return the summary of a positive class with nothing estimated."""
    unknown = [
        "other",
        "threshold",
        "precision",
        "recall",
        "missed",
        "unfound",
        "if_typical",
    ]
    return {"name": name, "given": n_given, "filled": 0} | dict.fromkeys(unknown)
