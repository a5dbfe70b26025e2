"""A Gaussian process that learns how much each column matters from the likelihood of the labels."""

from dataclasses import replace

import numpy as np
from scipy import linalg

from coensemble._engines.learners._kernels import kernel_gamma, kernel_ridge
from coensemble._engines.learners._labeled import Labeled
from coensemble._engines.transforms import Chain, Scale, Transform
from coensemble._utils.linalg import flag_columns, squared_distances
from coensemble._utils.typing import Array

#: The lengths are learned from at most this many rows, since a step costs their cube.
MAX_LIKELIHOOD_ROWS = 400
N_STEPS = 20


def _groups(data: Labeled) -> Array:
    """Return a number for each feature; the flags of one category share theirs."""
    own = np.arange(data.X.shape[1])
    if data.sources is None:
        return own
    is_flag = flag_columns(data.X)
    continues = np.r_[False, (np.diff(data.sources) == 0) & is_flag[1:] & is_flag[:-1]]
    return np.cumsum(~continues) - 1


def likelihood_slopes(X: Array, Y: Array, weights: Array, noise: float) -> tuple[Array, float]:
    """Return the slopes of the log likelihood per output in the log `weights` and log `noise`.

    The kernel is Matérn's of order 3/2 on the columns times the roots of their weights. Its
    height is the best one for the other values.
    """
    scaled = X * np.sqrt(weights)
    distances = np.sqrt(squared_distances(scaled, scaled))
    decay = np.exp(-distances)
    system = (1 + distances) * decay + noise * np.eye(len(X))
    lower = linalg.lapack.dpotri(linalg.cholesky(system, True, check_finite=False), lower=True)[0]
    inverse = lower + np.tril(lower, -1).T
    alpha = inverse @ Y
    by_kernel = (alpha @ alpha.T * len(X) / (np.vdot(Y, alpha) + 1e-30) - inverse) / 2
    by_square = by_kernel * decay
    slopes = np.einsum("ij,ij->j", scaled, by_square @ scaled) - by_square.sum(axis=1) @ scaled**2
    return slopes, noise * float(np.trace(by_kernel))


def _fit_lengths(data: Labeled, pull: float) -> tuple[Array, float]:
    """Return each feature's weight and the noise, by steps that shrink when they overshoot.

    `pull` is the precision of a prior that draws the log weights towards their mean.
    """
    data = data.sample(MAX_LIKELIHOOD_ROWS)
    groups, Y = _groups(data), data.targets - data.mean_target
    logs = np.log([*[kernel_gamma(data.X, 1.0)] * (groups.max() + 1), 0.2])
    steps, last = np.full(len(logs), 0.4), np.zeros(len(logs))
    for _ in range(N_STEPS):
        by_weight, by_noise = likelihood_slopes(data.X, Y, np.exp(logs[groups]), np.exp(logs[-1]))
        prior = pull * (logs[:-1].mean() - logs[:-1])
        signs = np.sign(np.r_[np.bincount(groups, by_weight) + prior, by_noise])
        steps = np.minimum(steps * np.where(signs * last < 0, 0.5, 1.15), 0.7)
        logs, last = logs + steps * signs, signs
        logs[-1] = max(logs[-1], -8)
    return np.exp(logs[groups]), float(np.exp(logs[-1]))


def likelihood(data: Labeled, *, pull: float = 0.3) -> Transform:
    """Weigh each column as a Gaussian process would (automatic relevance determination)."""
    weights = _fit_lengths(data, pull)[0]
    return Scale(np.zeros(len(weights)), np.sqrt(weights / weights.mean()))


def gaussian_process(data: Labeled, *, pull: float = 0.3) -> Transform:
    """Fit a Gaussian process with a length for each column, and return its mean."""
    weights, noise = _fit_lengths(data, pull)
    scale = Scale(np.zeros(len(weights)), np.sqrt(weights))
    data = replace(data, X=scale(data.X))
    width = np.sqrt(kernel_gamma(data.X, 1.0))
    return Chain([scale, kernel_ridge(data, kernel="matern", width=width, ridge=noise)])
