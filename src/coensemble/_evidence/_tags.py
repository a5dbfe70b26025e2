"""Estimates for tags from held-out labels, each with a 90% interval."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from coensemble._evidence._estimates import (
    SHARED_TRAINING,
    Z,
    is_enough,
    mean_or_none,
    no_estimate,
    verdict_of_gain,
)
from coensemble._utils.typing import Array


@dataclass(frozen=True, eq=False)
class HeldOutTags:
    """Whether each held-out row has each tag, or NaN; the tags' `proba`; and those `predicted`."""

    y: Array
    proba: Array
    predicted: Array
    groups: Array

    @cached_property
    def is_known(self) -> Array:
        return ~np.isnan(self.y)

    @cached_property
    def f1(self) -> tuple[float, Array]:
        """The micro F1, and each group's part in its error, by the delta method."""
        truth, predicted = self.y == 1, self.predicted & self.is_known
        hits, sizes = 2 * (truth & predicted).sum(axis=1), truth.sum(axis=1) + predicted.sum(axis=1)
        total = max(sizes.sum(), 1)
        score = hits.sum() / total
        return float(score), np.bincount(self.groups, hits - score * sizes) / total


def _reach(parts: Array, n_filled: int) -> float:
    """Return half an interval. One made-up row keeps it open if all agree."""
    n = len(parts)
    finite = 1 + n / n_filled if n_filled else 1
    return float(Z * np.sqrt(SHARED_TRAINING * finite * (parts @ parts + 1 / n**2)))


def estimate_f1(held: HeldOutTags, n_filled: int) -> dict[str, Any]:
    """Return the micro F1 of the filled rows, and whether it is better than guessing."""
    if not is_enough(held.groups):
        return no_estimate()
    (score, parts), counts = held.f1, np.sort(np.nansum(held.y, axis=0))[::-1]
    sizes = len(held.y) * np.arange(1, len(counts) + 1) + counts.sum()
    guessing, reach = float((2 * np.cumsum(counts) / sizes).max()), _reach(parts, n_filled)
    return {
        "verdict": "better_than_guessing"
        if score - reach > guessing
        else "no_better_than_guessing",
        "estimate": score,
        "interval": [max(score - reach, 0), min(score + reach, 1)],
        "guessing": guessing,
    }


def estimate_f1_gain(held: HeldOutTags, supervised: HeldOutTags, n_filled: int) -> dict[str, Any]:
    """Return the micro F1 that the unlabeled rows add."""
    change, reach = held.f1[0] - supervised.f1[0], _reach(held.f1[1] - supervised.f1[1], n_filled)
    return verdict_of_gain(change, reach) | {"f1_with": held.f1[0], "f1_without": supervised.f1[0]}


def tag_results(held: HeldOutTags) -> list[dict[str, Any]]:
    """Return each tag's precision and recall, where enough held-out rows show them."""
    is_right, enough = held.predicted == (held.y == 1), is_enough(held.groups)
    return [
        {
            "share": None,
            "share_interval": None,
            "recall": mean_or_none(right[(y == 1) & enough]),
            "precision": mean_or_none(right[predicted & ~np.isnan(y) & enough]),
        }
        for y, predicted, right in zip(held.y.T, held.predicted.T, is_right.T, strict=True)
    ]
