"""Distances learned from the labels: linear maps that stretch what tells classes apart."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy import sparse

from coensemble._engines.learners._kernels import kernel_ridge
from coensemble._engines.learners._labeled import Labeled
from coensemble._engines.transforms import Chain, Linear, Scale, Select, Transform, kernel_matrix
from coensemble._utils.linalg import (
    flag_columns,
    inverse,
    one_hot,
    squared_distances,
    squared_norms,
)
from coensemble._utils.typing import Array

_MAX_SCORES = 12


def _weigh_columns(relevance: Array, keep: int | None = None) -> Transform:
    """Scale the `keep` most relevant columns by the root of their relevance, and drop the rest."""
    relevance = relevance + 1e-30
    columns = np.sort(np.argsort(-relevance, kind="stable")[:keep])
    columns = columns[relevance[columns] > 1e-3 * relevance.max()]
    factor = np.sqrt(relevance[columns] / relevance[columns].mean())
    return Chain([Select(columns), Scale(np.zeros(len(columns)), factor)])


def separation(data: Labeled, *, keep: int | None = None, power: float = 1.0) -> Transform:
    """Weigh each column by the share of its variance that lies between classes."""
    mean = data.shares @ data.class_means
    between = data.shares @ (data.class_means - mean) ** 2
    share = between / np.maximum(np.average((data.X - mean) ** 2, 0, data.weight), 1e-12)
    by_chance = (data.n_classes - 1) / max(len(data) - 1, 1)
    return _weigh_columns(np.maximum(share - by_chance, share / 10) ** power, keep)


def association(data: Labeled, *, power: float = 1.0) -> Transform:
    """Weigh each column of the table by how much of the class its levels or ranges explain.

    Unlike `separation`, this sees effects that are not monotonic, and it judges the flags of one
    category together, so that a rare level is not mistaken for a useless one.
    """
    data = data.sample(5000)
    sources = np.arange(data.X.shape[1]) if data.sources is None else data.sources
    residuals = data.targets - data.mean_target
    n_bins = 1 + min(8, len(data) // 25 + 1)
    ordered = np.sort(data.X, axis=0)
    edges = ordered[(np.arange(1, n_bins) * (len(data) - 1)) // n_bins]
    is_flag = flag_columns(data.X)
    total_square = (residuals**2).sum() + 1e-30
    relevance, variance = np.zeros(len(sources)), data.X.var(axis=0)
    for features in np.split(np.arange(len(sources)), np.flatnonzero(np.diff(sources)) + 1):
        if is_flag[features].all():
            raised = data.X[:, features] > ordered[0, features]
            level = raised.any(axis=1) * (1 + raised.argmax(axis=1))
        else:
            level = np.searchsorted(edges[:, features[0]], data.X[:, features[0]])
        counts = np.bincount(level)
        sums = one_hot(level, len(counts)).T @ residuals
        explained = (squared_norms(sums) / np.maximum(counts, 1)).sum() / total_square
        by_chance = (np.count_nonzero(counts) - 1) / (len(data) - 1)
        excess = max((explained - by_chance) / (1 - by_chance + 1e-9), 0.002)
        relevance[features] = excess**power / max(variance[features].sum(), 0.3)
    return _weigh_columns(relevance)


def within_classes(data: Labeled, *, shrinkage: float = 0.3) -> Linear:
    """Whiten the scatter within classes (relevant component analysis)."""
    residuals = (data.X - data.class_means[data.y]) * np.sqrt(data.weight)[:, None]
    spread, axes = np.linalg.eigh(residuals.T @ residuals)
    spread = (1 - shrinkage) * spread / (spread.mean() + 1e-12) + shrinkage
    return Linear(axes / np.sqrt(spread), np.zeros(len(spread)))


def discriminant(data: Labeled, *, shrinkage: float = 0.1, floor: float = 0.3) -> Transform:
    """Whiten within classes, then shrink to `floor` the axes along which they do not differ."""
    whiten = within_classes(data, shrinkage=shrinkage)
    means = whiten(data.class_means)
    means = (means - data.shares @ means) * np.sqrt(data.shares)[:, None]
    between, axes = np.linalg.eigh(means.T @ means)
    between = np.maximum(between, 0)
    return Linear(whiten.weights @ (axes * np.sqrt(floor + between / (1 + between))), whiten.bias)


def _gradients(data: Labeled) -> Iterator[Array]:
    """For each class, the gradients at the training rows of its score in a Laplace-kernel fit."""
    model = kernel_ridge(data, kernel="laplace", width=2.0, ridge=0.01)
    X = data.X.astype(np.float32)
    squared = squared_distances(X, X)
    # The kernel has no slope at its own centre.
    distance = np.where(squared * model.gamma > 1e-5, np.sqrt(squared), np.inf)
    slope = kernel_matrix(squared, "laplace", model.gamma) / distance
    weights = model.weights[:, :1] if model.weights.shape[1] == 2 else model.weights
    if weights.shape[1] > _MAX_SCORES:
        # Random mixtures of the scores have the same expected outer product.
        mixtures = np.random.default_rng(data.seed).normal(size=(data.n_classes, _MAX_SCORES))
        weights = weights @ mixtures
    for w in weights.T.astype(np.float32):
        yield slope @ (w[:, None] * X) - (slope @ w)[:, None] * X


def gradients(
    data: Labeled, *, rounds: int = 2, diagonal: bool = False, power: float = 1.0
) -> Transform:
    """Stretch the directions in which a kernel model changes, refit it, and repeat.

    This is the recursive feature machine of Radhakrishnan, Beaglehole, Pandit and Belkin.
    """
    data = data.sample(800)
    n_features = data.X.shape[1]
    stretch = np.ones(n_features) if diagonal else np.eye(n_features)
    for _ in range(rounds):
        if diagonal:
            slopes = _gradients(replace(data, X=data.X * stretch))
            size = sum(squared_norms(each.T) for each in slopes) * stretch**2 + 1e-30
            stretch = (size / size.mean()) ** (power / 2)
        else:
            slopes = _gradients(replace(data, X=data.X @ stretch))
            size, axes = np.linalg.eigh(stretch @ sum(each.T @ each for each in slopes) @ stretch.T)
            size = np.maximum(size, 0) + 1e-30
            stretch = (axes * (size / size.mean()) ** (power / 2))[:, size > 1e-5 * size.max()]
    return _weigh_columns(stretch**2) if diagonal else Linear(stretch, np.zeros(stretch.shape[1]))


def level_means(data: Labeled, *, prior: float = 5.0, n_axes: int = 3) -> Transform:
    """Replace the flags of each category by its levels' mean targets (target encoding).

    A mean is pulled towards the overall one as by `prior` more rows. The means of many classes
    are reduced to their main `n_axes`.
    """
    width, residuals = data.X.shape[1], data.targets - data.mean_target
    sources = np.arange(width) if data.sources is None else data.sources
    low, ranges, is_flag = data.X.min(axis=0), np.ptp(data.X, axis=0), flag_columns(data.X)
    residuals, parts = residuals / (np.sqrt(squared_norms(residuals).mean()) + 1e-12), []
    for features in np.split(np.arange(width), np.flatnonzero(np.diff(sources)) + 1):
        weights = np.eye(len(features))
        if len(features) > 2 and is_flag[features].all():
            raised = (data.X[:, features] > low[features]) * data.weight[:, None]
            means = raised.T @ residuals / (raised.sum(axis=0) + prior)[:, None]
            axes = np.linalg.svd(raised @ means, full_matrices=False)[2]
            n_kept = min(n_axes, max(residuals.shape[1] - 1, 1))
            weights = 3 * means @ axes[:n_kept].T * inverse(ranges[features])[:, None]
        parts.append(sparse.csr_array(weights))
    weights = sparse.csr_array(sparse.block_diag(parts))
    return Linear(weights, np.zeros(weights.shape[1]))
