"""Estimates from held-out labels, each with a 90% interval."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit
from scipy.stats import beta, rankdata

from coensemble._utils.linalg import one_hot
from coensemble._utils.statistics import bound_level, wilson
from coensemble._utils.typing import Array

Z = 1.645
#: With fewer held-out rows or groups than this, an interval is too wide to say anything.
ENOUGH_LABELS = 20
# Folds share their training rows, so held-out errors vary more than independent ones would; less
# so in the small folds of checks. And a search is a little lucky on the rows that steer it. These
# factors on the variance, and this many standard errors of optimism, were measured on real tables.
SHARED_TRAINING, _SHARED_BY_CHECKS, _LUCK = 1.5, 1.35, 0.2


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Labeled rows as predicted by models that were fitted and chosen without them."""

    y: Array
    proba: Array
    predicted: Array
    groups: Array

    @cached_property
    def correct(self) -> Array:
        return (self.predicted == self.y).astype(float)

    @cached_property
    def confidence(self) -> Array:
        return self.proba[np.arange(len(self.y)), self.predicted]


def effective_size(groups: Array, values: Array, n_filled: int) -> float:
    """How many independent rows a mean of `values` is worth as a guide to `n_filled` rows.

    Rows of one group repeat each other, and the filled rows are a finite sample too.
    """
    offsets = values - values.mean()
    sizes = np.bincount(groups)
    # One made-up group that is all wrong keeps a flawless sample from hiding its groups.
    typical = (sizes**2).sum() / sizes.sum()
    repeats = ((np.bincount(groups, offsets) ** 2).sum() + typical**2) / (
        (offsets**2).sum() + typical
    )
    return 1 / (max(repeats, 1) / len(values) + (1 / n_filled if n_filled else 0))


def is_enough(groups: Array) -> bool:
    """Whether held-out rows of these groups are enough for a figure."""
    return len(np.unique(groups)) >= ENOUGH_LABELS


def no_estimate() -> dict[str, Any]:
    return {"verdict": "unknown", "estimate": None, "interval": None, "guessing": None}


def expected_errors(held: HeldOut, confidence: Array) -> tuple[Array, Array]:
    """Return the chance of an error for the held-out rows, and for rows of this `confidence`.

    The log odds that the model gives are shifted until it foretells the errors that it made.
    """
    ours, theirs = (logit(np.clip(1 - c, 0.003, 0.99)) for c in (held.confidence, confidence))
    n_wrong = np.clip(np.sum(1 - held.correct), 0.25, len(ours) - 0.25)
    shift = brentq(lambda shift: expit(ours + shift).sum() - n_wrong, -30, 30)
    return expit(ours + shift), expit(theirs + shift)


def estimate_accuracy(
    held: HeldOut, confidence: Array, n_filled: int, unseen: float, steering: float = 1.0
) -> dict[str, Any]:
    """Return the accuracy of the filled rows, and whether the model is better than guessing.

    This is a model-assisted estimate: the `confidence` of many filled rows says how hard they
    are, and the few held-out rows say what a confidence is worth. A share `unseen` of the rows is
    taken to be of classes that nobody labeled. `steering` is these rows' share of all the
    held-out rows by which the search chose its models.
    """
    if not is_enough(held.groups):
        return no_estimate()
    foretold, of_filled = expected_errors(held, confidence)
    surprises, rate = 1 - held.correct - foretold, foretold.mean()
    # The share of the errors' variance that the confidence does not explain.
    unexplained = (surprises @ surprises + foretold @ (1 - foretold) + 1) / (
        2 * len(foretold) * rate * (1 - rate) + 1
    )
    shared = SHARED_TRAINING if steering > 0.5 else _SHARED_BY_CHECKS
    size = effective_size(held.groups, surprises, n_filled) / (shared * unexplained)
    error = of_filled.mean()
    estimate = (1 - unseen) * max(
        1 - error - _LUCK * steering * np.sqrt(error * (1 - error) / size), 0
    )
    low, high = wilson(estimate, size, Z)
    # Wilson's interval ends too early if it rests on an error or two (Brown, Cai and DasGupta).
    high = 1.0 if (1 - estimate) * size < 2 else high
    auc, ranks_well = _ranking(held)
    is_better = ranks_well or _beats_commonest(held)
    return {
        "verdict": "better_than_guessing" if is_better else "no_better_than_guessing",
        "estimate": float(estimate),
        "interval": [low, high],
        "guessing": float((1 - unseen) * np.bincount(held.y).max() / len(held.y)),
        "auc": auc,
    }


def _beats_commonest(held: HeldOut) -> bool:
    """Whether the model is clearly right more often than the commonest class is."""
    lead = held.correct - (held.y == np.bincount(held.y).argmax())
    # A search tries many models, so a lead has to be clearer than for a single one.
    return bool(lead.mean() > 2 * lead.std() / np.sqrt(effective_size(held.groups, lead, 0)))


def _ranking(held: HeldOut) -> tuple[float | None, bool]:
    """Return the classes' mean ROC AUC, and whether it is clearly above a half."""
    n, counts = len(held.y), np.bincount(held.y, minlength=held.proba.shape[1])
    if (n_classes := np.count_nonzero(counts)) < 2:
        return None, False
    ranks = rankdata(held.proba, axis=0)[np.arange(n), held.y]
    sums, counts = np.bincount(held.y, ranks, len(counts))[counts > 0], counts[counts > 0]
    areas = (sums / counts - (counts + 1) / 2) / (n - counts)
    size = effective_size(held.groups, held.correct, 0)
    scores = (areas - 0.5) * np.sqrt(12 * counts * (n - counts) * size / n**2)
    return float(areas.mean()), bool(scores.mean() * np.sqrt(n_classes - 1) > 2.5)


def estimate_gain(held: HeldOut, supervised: HeldOut, n_filled: int) -> dict[str, Any]:
    """The accuracy that the unlabeled rows add, from the rows that one model gets right."""
    change = held.correct - supervised.correct
    size = effective_size(held.groups, change, n_filled)
    # Agresti and Min's half a row of each outcome keeps the interval open when none changed.
    variance = ((change**2).mean() * size + 1) / (size + 2) - (
        change.mean() * size / (size + 2)
    ) ** 2
    reach = Z * np.sqrt(variance / (size + 2))
    return verdict_of_gain(change.mean(), reach) | {
        "accuracy_with": float(held.correct.mean()),
        "accuracy_without": float(supervised.correct.mean()),
    }


def verdict_of_gain(change: float, reach: float) -> dict[str, Any]:
    low, high = float(change - reach), float(change + reach)
    verdict = "helped" if low > 0 else "hurt" if high < 0 else "unclear"
    return {"verdict": verdict, "estimate": float(change), "interval": [low, high]}


def class_results(
    held: HeldOut, given: Array, filled_proba: Array, n_filled: int
) -> list[dict[str, Any]]:
    """Each class's precision, recall and share of the whole table.

    Counting filled labels would repeat the model's bias. Prediction-powered inference
    (Angelopoulos et al., 2023) corrects the mean probability by its error on the held-out rows.
    `filled_proba` may be a random sample of the `n_filled` rows.
    """
    n_classes, n_rows = len(given), given.sum() + n_filled
    if not is_enough(held.groups):
        shares = [None] * n_classes if n_filled else (given / n_rows).tolist()
        unknown = dict.fromkeys(["share_interval", "recall", "precision"])
        return [{"share": share, **unknown} for share in shares]
    errors = one_hot(held.y, n_classes) - held.proba
    shares = filled_proba.mean(axis=0) if n_filled else np.zeros(n_classes)
    if n_filled:
        shares = np.maximum(shares + errors.mean(axis=0), 0)
        shares /= shares.sum()
    results = []
    for k in range(n_classes):
        size = effective_size(held.groups, errors[:, k], n_filled)
        # Half a row of doubt, or half a small class, keeps the interval open without errors.
        reach = Z * np.sqrt((errors[:, k].var() + min(0.5 / size, 0.5 / n_classes)) / size)
        bounds = np.clip([shares[k] - reach, shares[k] + reach], 0, 1)
        interval = ((given[k] + n_filled * bounds) / n_rows).tolist()
        results.append(
            {
                "share": float((given[k] + n_filled * shares[k]) / n_rows),
                "share_interval": interval,
                "recall": mean_or_none(held.correct[held.y == k]),
                "precision": mean_or_none(held.correct[held.predicted == k]),
            }
        )
    return results


def mean_or_none(values: Array) -> float | None:
    """Return the mean, unless there are too few values for it to mean anything."""
    return float(values.mean()) if len(values) >= 5 else None


def error_bounds(held: HeldOut, unseen: float) -> tuple[Array, Array]:
    """Return confidence thresholds, and a bound on the error among the rows that reach each.

    The bounds are Clopper and Pearson's, at a level so strict that the lowest threshold whose
    bound is within some limit keeps that limit with 90% confidence. Rows of classes that nobody
    labeled, a share `unseen`, are counted as wrong and as confident as the other wrong rows.
    """
    order = np.argsort(-held.confidence, kind="stable")
    thresholds, wrong = held.confidence[order], np.cumsum(1 - held.correct[order])
    n, counts = len(order), np.arange(1, len(order) + 1)
    more = unseen / (1 - unseen) * n * (wrong + counts / n) / (wrong[-1] + 1)
    worth = effective_size(held.groups, held.correct, 0) / n
    bounds = beta.isf(bound_level(n), (wrong + more) * worth + 1, (counts - wrong) * worth + 1e-9)
    is_last = np.r_[np.diff(thresholds) < 0, True]
    kept = np.flatnonzero(is_last)[:: 1 + n // 2000]
    return thresholds[kept][::-1], bounds[kept][::-1]
