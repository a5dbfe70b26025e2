"""Two convex approaches to the transductive SVM: a semidefinite relaxation, and linearisation.

Both keep the classes in balance by fixing the unlabeled rows' mean score at the labels' mean sign.
"""

from functools import partial

import numpy as np

from coensemble._utils.typing import Array
from coensemble.margin._base import Loss, Rows, minimize_loss

_RANK, _RELAXED_STEPS, _MAX_LINEARISATIONS = 8, 500, 20


def _fit_balanced(
    rows: Rows, loss: Loss, means: Array, cost: float, start: Array, n_steps: int
) -> Array:
    """Minimise a loss of scores whose means over the unlabeled rows are `means`."""
    shares = np.r_[np.zeros(len(rows.y)), rows.unlabeled_weight / rows.unlabeled_weight.sum()]

    def centred(scores: Array) -> tuple[float, Array]:
        value, slope = loss(scores - shares @ scores + means)
        return value, slope - np.outer(shares, slope.sum(axis=0))

    weights = minimize_loss(rows.features, centred, cost, start, n_steps)[:-1]
    return np.vstack([weights, means - shares @ (rows.features @ weights)])


def relaxed_loss(rows: Rows, given: Array, scores: Array) -> tuple[float, Array]:
    """Labeled rows keep their margin in the first score, and the others in any direction."""
    labeled, free = rows.split(scores)
    hinge, lengths = (
        np.maximum(1 - given * labeled[:, 0], 0),
        np.sqrt((free**2).sum(axis=1) + 1e-12),
    )
    short, slope = np.maximum(1 - lengths, 0), np.zeros(scores.shape)
    slope[: len(given), 0] = -2 * rows.weight * given * hinge
    slope[len(given) :] = -2 * (rows.unlabeled_weight * short / lengths)[:, None] * free
    return rows.weight @ hinge**2 + rows.unlabeled_weight @ short**2, slope


def fit_relaxed(rows: Rows, given: Array, cost: float, rng: np.random.RandomState) -> Array:
    """Solve De Bie and Cristianini's semidefinite program at low rank, for one task.

    That is an S3VM with several scores for each row, and needs no matrix of rows by rows.
    """
    means = np.eye(_RANK)[0] * np.average(given, weights=rows.weight)
    start = 0.01 * rng.standard_normal((rows.features.shape[1] + 1, _RANK))
    return _fit_balanced(
        rows, partial(relaxed_loss, rows, given), means, cost, start, _RELAXED_STEPS
    )


def linearised_loss(rows: Rows, tasks: Array, sides: Array, scores: Array) -> tuple[float, Array]:
    """Bound `max(0, 1 - |f|)²` from above by a convex loss that touches it on these `sides`."""
    labeled, free = rows.split(scores)
    hinge, inside = np.maximum(1 - tasks * labeled, 0), np.clip(free, -1, 1)
    values = 1 + inside * (2 * free - inside) - 2 * sides * free
    slopes = [
        -tasks * hinge * rows.weight[:, None],
        (inside - sides) * rows.unlabeled_weight[:, None],
    ]
    return (rows.weight @ hinge**2 + rows.unlabeled_weight @ values).sum(), 2 * np.vstack(slopes)


def fit_concave_convex(rows: Rows, tasks: Array, cost: float, solution: Array) -> Array:
    """Minimise convex bounds from the supervised `solution` on, until no row changes side."""
    means, sides = np.average(tasks, 0, rows.weight), np.zeros(0)
    for _ in range(_MAX_LINEARISATIONS):
        free = rows.split(rows.features @ solution[:-1] + solution[-1])[1]
        sides, before = np.where(free > 0, 1.0, -1.0), sides
        if np.array_equal(sides, before):
            break
        solution = _fit_balanced(
            rows, partial(linearised_loss, rows, tasks, sides), means, cost, solution, 40
        )
    return solution
