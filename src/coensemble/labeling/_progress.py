"""How far the labelling has come: how many rows to check, the curve, and whether to go on."""

from typing import Any

import numpy as np

from coensemble._evidence import CHOSEN, ENOUGH_LABELS, MORE_ANSWERS, RANDOM, estimate_unfound
from coensemble.auto._quick import QuickFit
from coensemble.labeling._answers import Answers

# Checks are the first share of the answers until the interval is this narrow, and then the second.
_MOST_CHECKS, _FEWEST_CHECKS, _NARROW = 0.25, 0.08, 0.155
# Going on is worth it while more answers add this much accuracy, or remove this share of an error.
_WORTH_ACCURACY, _WORTH_SHARE = 0.004, 0.015
_FEWEST_ON_CURVE = 10


def checks_wanted(fit: QuickFit | None, n_answers: int, n_checks: int) -> int:
    """Return how many more rows to draw at random, by the time there are `n_answers`.

    A check teaches less than a chosen row, so there are as few as give a useful interval.
    """
    share = _MOST_CHECKS
    if fit is not None and fit.figure["interval"] is not None:
        n_checks += int(np.sum(fit.labels.is_representative & (fit.labels.origins != RANDOM)))
        is_share = fit.prepared.given.measure != "error"
        is_search = "positive" in fit.conclusion.summary
        if is_search or (is_share and np.ptp(fit.figure["interval"]) <= _NARROW):
            share = _FEWEST_CHECKS
    return max(int(share * n_answers) - n_checks, 0)


def describe_search(answers: Answers, n_rows: int, recall: float) -> dict[str, Any]:
    """Return how much of the positive class has been found, and whether that is surely `recall`."""
    chosen = [each.label for each in answers.labeled.values() if each.origin == CHOSEN]
    progress = describe_progress(None, len(answers.labeled), 0) | {
        "checks_needed": 0,
        "recall": recall,
    }
    if len(chosen) < ENOUGH_LABELS or not (n_found := answers.counts[answers.positive]):
        return progress | {"found": None, "unfound": None}
    is_find = np.array([label == answers.positive for label in chosen])
    found = estimate_unfound(is_find, n_rows - len(answers.labeled), n_found)
    is_done = found["found"]["interval"][0] >= recall
    return progress | found | {"advice": "stop" if is_done else "go_on"}


def describe_progress(fit: QuickFit | None, n_labels: int, n_checks: int) -> dict[str, Any]:
    """Return the estimated error by the number of labels, and what more of them would gain."""
    progress: dict[str, Any] = {"labels": n_labels, "curve": [], "gain": None, "advice": "unknown"}
    if fit is None or fit.figure["estimate"] is None:
        return progress | {"checks_needed": max(ENOUGH_LABELS - n_checks, 1)}
    target, estimate = fit.prepared.given, fit.figure["estimate"]
    error = estimate if target.measure == "error" else 1 - estimate
    n_labels = len(target)
    counts = [int(share * n_labels) for share in (0.15, 0.3, 0.5, 0.75)]
    counts = [n for n in counts if n >= _FEWEST_ON_CURVE and np.ptp(target.strata[:n]) > 0]
    errors = [*map(fit.error_after, counts), error]
    curve = [{"labels": n, "error": e} for n, e in zip([*counts, n_labels], errors, strict=True)]
    progress |= {"curve": curve, "checks_needed": 0}
    if len(counts) < 2:
        return progress
    # Errors fall roughly as a power of the number of labels.
    power = np.log((errors[-3] + 1e-9) / (error + 1e-9)) / np.log(n_labels / counts[-2])
    share = 1 - (1 + MORE_ANSWERS / n_labels) ** -np.clip(power, 0, 2)
    is_worth = (
        share >= _WORTH_SHARE if target.measure == "error" else share * error >= _WORTH_ACCURACY
    )
    return progress | {"gain": float(share * error), "advice": "go_on" if is_worth else "stop"}
