"""Choosing which unlabeled rows to adopt."""

from collections.abc import Callable
from numbers import Integral, Real

import numpy as np
from sklearn.utils import check_scalar

from coensemble._utils.statistics import balanced_sample, worth
from coensemble._utils.typing import Array
from coensemble.wrapper._loop import NO_LABEL, Assignment, Member


def sort_descending(rows: Array, score: Array) -> Array:
    return rows[np.argsort(-score, kind="stable")]


def by_quota(ranked: Array, labels: Array, y: Array, budget: int) -> Array:
    """Return the best `budget` of the `ranked` rows, split among their `labels` as `y` is."""
    # Rounding the running total shares out the budget exactly.
    quotas = np.diff(np.round(budget * np.cumsum(np.bincount(y)) / len(y)), prepend=0)
    return _first_of_each_class(ranked, labels, quotas)


def keep_class_shares(ranked: Array, labels: Array, y: Array, held: Array, budget: int) -> Array:
    """Return those of the `ranked` rows that keep the pseudo-labels in the class shares of `y`.

    `held` are the pseudo-labels so far, to which about `budget` rows at most are added.
    """
    shares = np.bincount(y) / len(y)
    n_held, n_offered = (
        np.bincount(each, minlength=len(shares)) for each in (held, labels[ranked])
    )
    # One row of slack lets the other classes start while one has no confident row yet.
    size = min(((n_held + n_offered + 1) / shares).min(), len(held) + budget)
    quotas = np.maximum(np.ceil(size * shares - 1e-9) - n_held, 0)
    return ranked[np.isin(ranked, _first_of_each_class(ranked, labels, quotas))]


def _first_of_each_class(ranked: Array, labels: Array, quotas: Array) -> Array:
    return np.concatenate([ranked[labels[ranked] == k][: int(n)] for k, n in enumerate(quotas)])


def grow_shared_set(members: list[Member], probas: list[Array], growth: float) -> Assignment:
    """Add to one set for all members the rows that each of the `probas` is most confident of.

    Together they add up to `growth` times as many rows as are labeled, in the same class shares.
    """
    check_scalar(growth, "growth", Real, min_val=0, include_boundaries="neither")
    y, shared = members[0].rows.data.y, members[0].pseudo.copy()
    for proba in probas:
        rows, labels = np.flatnonzero(shared == NO_LABEL), proba.argmax(axis=1)
        budget = max(proba.shape[1], round(growth * len(y) / len(probas)))
        rows = by_quota(sort_descending(rows, proba[rows].max(axis=1)), labels, y, budget)
        shared[rows] = labels[rows]
    return Assignment([shared] * len(members), "no row was predicted to be of a class with a quota")


def draw_for_each(
    members: list[Member], proba: Array, growth: float, rng: np.random.RandomState
) -> Assignment:
    """Give each member a fresh sample of its own, which `proba` labels, in the labels' shares."""
    check_scalar(growth, "growth", Real, min_val=0, include_boundaries="neither")
    y, labels = members[0].rows.data.y, proba.argmax(axis=1)
    pseudo = [
        replace_with(each, balanced_sample(proba, y, rng, growth), labels) for each in members
    ]
    return Assignment(pseudo, "no row was drawn")


def check_limits(threshold: float, max_pl: int | None) -> None:
    check_scalar(threshold, "threshold", Real, min_val=0, max_val=1)
    if max_pl is not None:
        check_scalar(max_pl, "max_pl", Integral, min_val=1)


def adopt_confident(
    members: list[Member],
    probas: list[Array],
    threshold: float,
    retain: bool,
    choose: Callable[[Member, Array, Array], Array],
) -> Assignment:
    """Give each member what `choose` takes of the rows that its probabilities are confident of."""
    new, highest = [], 0.0
    for member, proba in zip(members, probas, strict=True):
        pseudo = member.pseudo.copy() if retain else np.full_like(member.pseudo, NO_LABEL)
        labels = proba.argmax(axis=1)
        confidence = proba[np.arange(len(labels)), labels]
        # The slack lets 7 votes of 10 reach a threshold of 0.7.
        rows = np.flatnonzero((pseudo == NO_LABEL) & (confidence >= threshold - 1e-12))
        rows = choose(member, sort_descending(rows, confidence[rows]), labels)
        pseudo[rows] = labels[rows]
        new.append(pseudo)
        highest = max(highest, confidence.max())
    return Assignment(
        new, f"the highest confidence was {highest:.3g}, and threshold is {threshold:.3g}"
    )


def adopt_if_useful(
    pseudo: Array, rows: Array, labels: Array, n_labeled: int, n_wrong: float, error: float
) -> float:
    """Add the `labels` of `rows` to `pseudo` if the noise rule allows; return the new `n_wrong`.

    `n_wrong` estimates the mistakes in `pseudo`, and `error` their share among the new labels.
    """
    size, with_rows = n_labeled + int(np.sum(pseudo != NO_LABEL)), n_wrong + error * len(rows)
    if worth(size + len(rows), with_rows) <= worth(size, n_wrong):
        return n_wrong
    pseudo[rows] = labels[rows]
    return with_rows


def error_rates(pseudo: list[Array], n_wrong: Array) -> list[float]:
    """Return each member's estimated share of wrong pseudo-labels."""
    return (n_wrong / np.maximum([np.sum(each != NO_LABEL) for each in pseudo], 1)).tolist()


def replace_with(member: Member, rows: Array, labels: Array) -> Array:
    """Return pseudo-labels for `rows` only, or the member's current ones if there are no rows."""
    if len(rows) == 0:
        return member.pseudo
    pseudo = np.full_like(member.pseudo, NO_LABEL)
    pseudo[rows] = labels[rows]
    return pseudo
