"""Choosing the members of an ensemble and their weights from out-of-fold outputs."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from coensemble._utils.linalg import total
from coensemble._utils.typing import Array
from coensemble.auto._search._trial import Trial
from coensemble.auto._targets import Folds, Target

MIN_MEMBERS = 3
MAX_MEMBERS = 16
_STEPS = 32
# The pull towards equal weights, in standard errors of the loss: it fades as labels grow.
_RIDGE = 70.0


@dataclass(frozen=True, eq=False)
class Selection:
    """Weights for a list of trials.

    `weights` has a row per fold, chosen without that fold's rows, and a last row chosen with all
    rows. `outputs` is each scored row under its fold's weights, so selection does not flatter it.
    """

    weights: Array
    outputs: Array


def greedy(
    products: Array, n_rows: Any, allowed: Array, truth: Array | None = None, tuned: Any = False
) -> Array:
    """Caruana's forward selection with replacement, for any number of problems at once.

    `products` holds the mean inner products of the trials' errors, so that an ensemble's Brier
    score is a quadratic form and a step costs nothing per row. With `truth`, the probability
    that each trial gives each row's true class, the log loss of one problem is minimised instead.
    Trials that were `tuned` to these rows owe part of their lead to luck, and have a handicap of
    about one standard error.
    """
    own = np.where(allowed, np.diagonal(products, axis1=-2, axis2=-1), np.inf)
    spread = np.sqrt(own.min(axis=-1, keepdims=True) + 0.01)
    n_rows = np.maximum(n_rows, 1)[..., None]
    ridge, handicap = _RIDGE * spread / n_rows, tuned * spread / np.sqrt(n_rows)
    counts, overlap = np.zeros(own.shape), np.zeros(own.shape)
    n_needed = np.minimum(MIN_MEMBERS, np.isfinite(own).sum(axis=-1, keepdims=True))
    for size in range(1, _STEPS + MIN_MEMBERS):
        loss = own + 2 * overlap
        if truth is not None:
            loss = -np.log((counts @ truth + truth) / size + 1e-4).mean(axis=1) * size**2
        n_members = np.count_nonzero(counts, axis=-1, keepdims=True)
        is_open = counts == 0 if size > _STEPS else (counts > 0) | (n_members < MAX_MEMBERS)
        loss = loss + 2 * ridge * counts + size * handicap
        best = np.where(is_open & allowed, loss, np.inf).argmin(axis=-1)
        counts += (np.arange(own.shape[-1]) == best[..., None]) & (
            (size <= _STEPS) | (n_members < n_needed)
        )
        overlap += np.take_along_axis(products, best[..., None, None], axis=-2)[..., 0, :]
    return counts / counts.sum(axis=-1, keepdims=True)


def select(
    trials: list[Trial], held_out: Target, folds: Folds, allowed: Array | None = None
) -> Selection:
    """Return the best ensemble of the `allowed` trials, which by default are all."""
    allowed = np.ones(len(trials), dtype=bool) if allowed is None else allowed
    if not folds:
        return Selection(allowed[None] / allowed.sum(), np.zeros((0, held_out.n_outputs)))
    weight, n_rows = held_out.emphasis, len(held_out)
    masks = [folds.fold_of_scored == fold for fold in range(len(folds))]
    products = []
    for rows in masks:
        errors = np.array([trial.outputs[rows] for trial in trials]) - held_out.take(rows).truth
        errors = (errors * np.sqrt(weight[rows])[:, None]).reshape(len(trials), -1)
        products.append(errors @ errors.T)
    truth = None
    if (columns := held_out.true_columns) is not None:
        truth = np.array([trial.outputs[np.arange(n_rows), columns] for trial in trials])
    tuned, weights = np.array([trial.is_tuned for trial in trials]), []
    for left_out, held in zip([*products, 0], [*masks, np.zeros(n_rows, bool)], strict=True):
        mean = (total(products) - left_out) / max(weight[~held].sum(), 1e-12)
        seen = None if truth is None or held.all() else truth[:, ~held]
        weights.append(greedy(mean, (~held).sum(), allowed, seen, tuned))
    by_row = np.array(weights)[folds.fold_of_scored]
    outputs = total(by_row[:, [j]] * trials[j].outputs for j in np.flatnonzero(by_row.any(axis=0)))
    return Selection(np.array(weights), outputs)


def blend(supervised: Selection, everything: Selection, held_out: Target) -> Selection:
    """Lean towards the supervised ensemble as far as the held-out rows favour it."""
    share = 1.0
    if len(held_out) > 1:
        gains = held_out.losses(supervised.outputs) - held_out.losses(everything.outputs)
        gains *= held_out.emphasis
        evidence = gains.mean() * np.sqrt(len(gains)) / (gains.std() + 1e-12)
        share = np.clip(np.round(4 * (held_out.unlabeled_share + 0.35 * evidence)) / 4, 0, 1)
    weights = share * everything.weights + (1 - share) * supervised.weights
    return Selection(weights, share * everything.outputs + (1 - share) * supervised.outputs)
