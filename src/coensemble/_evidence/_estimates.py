"""Estimates from held-out labels, each with a 90% interval."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from coensemble._utils.linalg import one_hot
from coensemble._utils.statistics import wilson
from coensemble._utils.typing import Array

Z = 1.645
#: With fewer held-out rows or groups than this, an interval is too wide to say anything.
ENOUGH_LABELS = 20
# Folds share their training rows, so held-out errors vary more than independent ones would.
# This factor on the variance was measured on real tables.
SHARED_TRAINING = 2.2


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


def estimate_accuracy(held: HeldOut, n_filled: int, unseen: float) -> dict[str, Any]:
    """The accuracy of the filled rows, and whether it beats always naming the commonest class.

    A share `unseen` of the rows is taken to be of classes that nobody labeled.
    """
    if len(held.y) == 0:
        return {"verdict": "unknown", "estimate": None, "interval": None, "guessing": None}
    estimate = (1 - unseen) * held.correct.mean()
    guessing = (1 - unseen) * np.bincount(held.y).max() / len(held.y)
    interval = wilson(
        estimate, effective_size(held.groups, held.correct, n_filled) / SHARED_TRAINING, Z
    )
    lead = held.correct - (held.y == np.bincount(held.y).argmax())
    # A search tries many models, so a lead has to be clearer than for a single one.
    is_better = lead.mean() > 2 * lead.std() / np.sqrt(effective_size(held.groups, lead, 0))
    verdict = "better_than_guessing" if is_better else "no_better_than_guessing"
    return {
        "verdict": verdict if len(np.unique(held.groups)) >= ENOUGH_LABELS else "unknown",
        "estimate": float(estimate),
        "interval": interval,
        "guessing": float(guessing),
    }


def estimate_gain(held: HeldOut, supervised: HeldOut, n_filled: int) -> dict[str, Any]:
    """The accuracy that the unlabeled rows add, from the rows that one model gets right."""
    change = held.correct - supervised.correct
    size = effective_size(held.groups, change, n_filled)
    # Agresti and Min's half a row of each outcome keeps the interval open when none changed.
    variance = ((change**2).mean() * size + 1) / (size + 2) - (
        change.mean() * size / (size + 2)
    ) ** 2
    reach = Z * np.sqrt(variance / (size + 2))
    low, high = float(change.mean() - reach), float(change.mean() + reach)
    return {
        "verdict": "helped" if low > 0 else "hurt" if high < 0 else "unclear",
        "estimate": float(change.mean()),
        "interval": [low, high],
        "accuracy_with": float(held.correct.mean()),
        "accuracy_without": float(supervised.correct.mean()),
    }


def class_results(
    held: HeldOut, given: Array, filled_proba: Array, n_filled: int
) -> list[dict[str, Any]]:
    """Each class's precision, recall and share of the whole table.

    Counting filled labels would repeat the model's bias. Prediction-powered inference
    (Angelopoulos et al., 2023) corrects the mean probability by its error on the held-out rows.
    `filled_proba` may be a random sample of the `n_filled` rows.
    """
    n_classes = len(given)
    n_rows = given.sum() + n_filled
    errors = one_hot(held.y, n_classes) - held.proba
    shares = filled_proba.mean(axis=0) if n_filled else np.zeros(n_classes)
    if len(held.y) and n_filled:
        shares = np.maximum(shares + errors.mean(axis=0), 0)
        shares /= shares.sum()
    results = []
    for k in range(n_classes):
        interval = None
        if len(held.y):
            size = effective_size(held.groups, errors[:, k], n_filled)
            # A quarter of a row of doubt keeps the interval open for a class without errors.
            reach = Z * np.sqrt((errors[:, k].var() + 0.25 / size) / size)
            bounds = np.clip([shares[k] - reach, shares[k] + reach], 0, 1)
            interval = ((given[k] + n_filled * bounds) / n_rows).tolist()
        results.append(
            {
                "share": float((given[k] + n_filled * shares[k]) / n_rows),
                "share_interval": interval,
                "recall": _mean(held.correct[held.y == k]),
                "precision": _mean(held.correct[held.predicted == k]),
            }
        )
    return results


def _mean(values: Array) -> float | None:
    return float(values.mean()) if len(values) else None


def error_curve(held: HeldOut, confidence: Array) -> tuple[Array, Array, Array]:
    """Confidence thresholds, the share of rows that reach each, and the error among those.

    The many rows behind `confidence` give the curve its shape. The held-out rows rescale it by
    how many errors they had for each one that their confidence foretold.
    """
    ordered = np.sort(confidence)[::-1]
    thresholds = np.unique(ordered[np.linspace(0, len(ordered) - 1, 200).astype(int)])
    counts = np.searchsorted(-ordered, -thresholds, side="right")
    foretold = np.cumsum(1 - ordered)[counts - 1] / counts
    reached = held.confidence >= thresholds[:, None]
    wrong = reached @ (1 - held.correct) + 2
    # A threshold tends to be set where the held-out rows were lucky; half a standard error
    # makes up for that.
    ratio = (wrong + 0.5 * np.sqrt(wrong)) / (reached @ (1 - held.confidence) + 2)
    return thresholds, counts / len(ordered), np.minimum(foretold * ratio, 1)
