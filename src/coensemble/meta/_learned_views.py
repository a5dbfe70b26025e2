"""Splitting the columns into two views that each tell the class (Chen, Weinberger and Chen, 2011).

The paper splits anew in each round of co-training; here it is done once.
"""

import numpy as np
from scipy import optimize
from scipy.special import expit, log_softmax

from coensemble._utils.linalg import one_hot, softmax
from coensemble._utils.typing import Array

# A model is confident from about this probability, and so steeply.
_CONFIDENT, _STEEPNESS = 0.8, 20
_EXPANSION = 0.1
_PENALTIES = (1, 10, 100, 1000)


def split_loss(flat: Array, X: Array, truth: Array, penalty: float) -> tuple[float, Array]:
    """Return the loss of two logistic models, and its slope. The last column of `X` is constant.

    It is the soft maximum of their log losses, plus a `penalty` on columns that both use and on
    having too few unlabeled rows of which exactly one is confident.
    """
    weights, n_labeled = flat.reshape(2, X.shape[1], -1), len(truth)
    logs = log_softmax(X @ weights, axis=2)
    proba, sizes = np.exp(logs), (weights[:, :-1] ** 2).sum(axis=2)
    losses = -(truth * logs[:, :n_labeled]).sum(axis=(1, 2))
    slope = np.zeros(proba.shape)
    errors = truth.sum(axis=1, keepdims=True) * proba[:, :n_labeled] - truth
    slope[:, :n_labeled] = softmax(losses)[:, None, None] * errors

    free = proba[:, n_labeled:]
    top, n_free = free.max(axis=2), max(free.shape[1], 1)
    sure = expit(_STEEPNESS * (top - _CONFIDENT))
    other, counts = sure[::-1], [sure.prod(axis=0).sum(), (1 - sure).prod(axis=0).sum()]
    shortfall = max(_EXPANSION * min(counts) - (sure * (1 - other)).sum(), 0) / n_free
    by_sure = _EXPANSION * (other if counts[0] < counts[1] else other - 1) - (1 - 2 * other)
    by_top = 2 * penalty * shortfall / n_free * by_sure * _STEEPNESS * sure * (1 - sure)
    slope[:, n_labeled:] = (by_top * top)[..., None] * ((free == top[..., None]) - free)

    gradient = X.T @ slope
    gradient[:, :-1] += weights[:, :-1] * (1 + 2 * penalty * sizes[::-1, :, None])
    value = np.logaddexp(*losses) + sizes.sum() / 2 + penalty * (sizes[0] @ sizes[1] + shortfall**2)
    return value, gradient.ravel()


def in_first_view(X: Array, y: Array, weight: Array, rng: np.random.RandomState) -> Array:
    """Return which of the standardised columns go to the first view. Labeled rows come first."""
    X, truth = np.c_[X, np.ones(len(X))], one_hot(y, y.max() + 1, weight)
    flat = 0.1 * rng.standard_normal(2 * X.shape[1] * truth.shape[1])
    for penalty in _PENALTIES:
        flat = optimize.minimize(
            split_loss, flat, (X, truth, penalty), "L-BFGS-B", True, options={"maxiter": 50}
        ).x
    sizes = (flat.reshape(2, X.shape[1], -1)[:, :-1] ** 2).sum(axis=2)
    return sizes[0] > sizes[1]
