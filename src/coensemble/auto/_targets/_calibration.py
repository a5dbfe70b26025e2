"""Turning scores into probabilities."""

import numpy as np
from scipy.optimize import minimize, minimize_scalar
from scipy.special import expit

from coensemble._utils.linalg import at_most, margins, softmax, squared_norms
from coensemble._utils.typing import Array


def brier(proba: Array, y: Array) -> Array:
    """Each row's squared distance from the truth."""
    return squared_norms(proba) - 2 * proba[np.arange(len(y)), y] + 1


def typical_margin(scores: Array) -> float:
    """The usual lead of the best class over the next: the scale of these scores."""
    leads = margins(scores)
    return float(np.median(leads) + 1e-3 * leads.mean() + 1e-9)


def fit_inverse_temperature(scores: Array, y: Array, weight: Array) -> float:
    """The factor on `scores` whose softmax has the least Brier score.

    As in Platt's method, the truth is taken to be a little short of certain, by Laplace's rule.
    Without that, a few rows that are all right would justify any confidence.
    """
    rows = at_most(len(y), 5000, 0)
    scores, y, weight = scores[rows], y[rows], weight[rows]
    unit, doubt = typical_margin(scores), 1 / (len(y) + 2)

    def loss(log_factor: float) -> float:
        proba = softmax(np.exp(log_factor) / unit * scores)
        return float(weight @ (brier(proba, y) + 2 * doubt * proba[np.arange(len(y)), y]))

    best = minimize_scalar(loss, bounds=(-4, 4), method="bounded", options={"xatol": 0.02})
    return float(np.exp(best.x) / unit)


def fit_logistic(X: Array, y: Array, weight: Array, start: Array) -> Array:
    """Return the coefficients of a logistic regression, which a weak prior holds near `start`."""

    def loss(coefficients: Array) -> tuple[float, Array]:
        scores, offsets = X @ coefficients, coefficients - start
        value = weight @ (np.logaddexp(0, scores) - y * scores) + offsets @ offsets / 2
        return value, X.T @ (weight * (expit(scores) - y)) + offsets

    return minimize(loss, start, jac=True, method="L-BFGS-B", options={"ftol": 1e-6}).x
