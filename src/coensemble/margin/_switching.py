"""Alternating between support vector machines and the labels of the unlabeled rows."""

import numpy as np

from coensemble._engines.one_vs_rest import linear_svms
from coensemble._utils.typing import Array
from coensemble.margin._base import Rows


def relabel(margins: Array, weight: Array, share: float, slack: float) -> Array:
    """Return the signs of `margins`, shifted until the positive share is within `slack` of `share`.

    No switch of a pair of these labels can lower the hinge loss.
    """
    order = np.argsort(-margins, kind="stable")
    above = (np.cumsum(weight[order]) - weight[order] / 2) / weight.sum()
    wanted = np.clip(weight[margins > 0].sum() / weight.sum(), share - slack, share + slack)
    labels = np.empty(len(margins))
    labels[order] = np.where(above < wanted, 1.0, -1.0)
    return labels


def fit_with(rows: Rows, given: Array, labels: Array, cost: float, stage: float) -> Array:
    """Fit an SVM to one task's `given` signs and guessed `labels`; return weights, then bias."""
    weight = cost * np.r_[rows.weight, stage * rows.unlabeled_weight]
    kept = np.flatnonzero(weight)
    weights, bias = linear_svms(rows.features[kept], np.r_[given, labels][kept, None], weight[kept])
    return np.r_[weights[:, 0], bias]


def alternate(
    rows: Rows, given: Array, labels: Array, cost: float, stage: float, max_steps: int
) -> tuple[Array, Array]:
    """Refit and relabel until the labels hold still. Returns the last SVM and labels."""
    for _ in range(max_steps):
        solution = fit_with(rows, given, labels, cost, stage)
        labels, previous = labels_of(rows, given, solution), labels
        if np.array_equal(labels, previous):
            break
    return solution, labels


def margins_of(rows: Rows, solution: Array) -> Array:
    return rows.features @ solution[:-1] + solution[-1]


def plausible_share(rows: Rows, given: Array) -> tuple[float, float]:
    """Return the labels' positive share, and 1.5 of its standard errors."""
    share = np.average(given > 0, weights=rows.weight)
    return share, 1.5 * np.sqrt(share * (1 - share) / rows.weight.sum())


def labels_of(rows: Rows, given: Array, solution: Array) -> Array:
    """Return the unlabeled rows' signs, in a plausible share."""
    margins = rows.split(margins_of(rows, solution))[1]
    return relabel(margins, rows.unlabeled_weight, *plausible_share(rows, given))
