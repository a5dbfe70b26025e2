"""Choosing which unlabeled rows to adopt."""

from collections.abc import Callable
from numbers import Integral, Real

import numpy as np
from sklearn.utils import check_scalar

from coensemble._utils.typing import Array
from coensemble.wrapper._loop import NO_LABEL, Exchange, Member


def surest_first(rows: Array, merit: Array) -> Array:
    return rows[np.argsort(-merit, kind="stable")]


def by_quota(ranked: Array, labels: Array, y: Array, budget: int) -> Array:
    """The best `budget` of the `ranked` rows, shared among their `labels` as `y` is."""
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


def grow_shared_set(members: list[Member], beliefs: list[Array], growth: float) -> Exchange:
    """Add to one set for all members the rows that each of the `beliefs` is surest of.

    Together they add up to `growth` times as many rows as are labeled, in the same class shares.
    """
    check_scalar(growth, "growth", Real, min_val=0, include_boundaries="neither")
    y, shared = members[0].rows.data.y, members[0].pseudo.copy()
    for proba in beliefs:
        rows, labels = np.flatnonzero(shared == NO_LABEL), proba.argmax(axis=1)
        budget = max(proba.shape[1], round(growth * len(y) / len(beliefs)))
        rows = by_quota(surest_first(rows, proba[rows].max(axis=1)), labels, y, budget)
        shared[rows] = labels[rows]
    return Exchange([shared] * len(members), "no row was predicted to be of a class with a quota")


def check_limits(threshold: float, max_pl: int | None) -> None:
    check_scalar(threshold, "threshold", Real, min_val=0, max_val=1)
    if max_pl is not None:
        check_scalar(max_pl, "max_pl", Integral, min_val=1)


def adopt_confident(
    members: list[Member],
    beliefs: list[Array],
    threshold: float,
    retain: bool,
    choose: Callable[[Member, Array, Array], Array],
) -> Exchange:
    """Give each member what `choose` takes of the rows that its belief is confident of."""
    new, highest = [], 0.0
    for member, proba in zip(members, beliefs, strict=True):
        pseudo = member.pseudo.copy() if retain else np.full_like(member.pseudo, NO_LABEL)
        labels = proba.argmax(axis=1)
        confidence = proba[np.arange(len(labels)), labels]
        # The slack lets 7 votes of 10 reach a threshold of 0.7.
        rows = np.flatnonzero((pseudo == NO_LABEL) & (confidence >= threshold - 1e-12))
        rows = choose(member, surest_first(rows, confidence[rows]), labels)
        pseudo[rows] = labels[rows]
        new.append(pseudo)
        highest = max(highest, confidence.max())
    return Exchange(
        new, f"the highest confidence was {highest:.3g}, and threshold is {threshold:.3g}"
    )


def replace_with(member: Member, rows: Array, labels: Array) -> Array:
    """Pseudo-labels for `rows` only; if there are none, the member keeps what it has."""
    if len(rows) == 0:
        return member.pseudo
    pseudo = np.full_like(member.pseudo, NO_LABEL)
    pseudo[rows] = labels[rows]
    return pseudo
