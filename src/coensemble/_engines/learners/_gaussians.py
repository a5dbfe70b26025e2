"""Gaussian mixtures for each class, fitted by expectation maximisation."""

import numpy as np
from scipy import linalg

from coensemble._engines.learners._labeled import Labeled
from coensemble._engines.transforms import Gaussian
from coensemble._utils.linalg import softmax
from coensemble._utils.typing import Array


def _maximize(X: Array, mass: Array, covariance: str, pooling: float, shrinkage: float) -> Gaussian:
    """The mixture for `mass`, the weight that each row gives to each (class, component)."""
    n_rows, n_classes, n_components = mass.shape
    n_features = X.shape[1]
    counts = mass.sum(axis=0) + 1e-10
    means = (mass.reshape(n_rows, -1).T @ X).reshape(n_classes, n_components, -1)
    means /= counts[..., None]

    def scatter(weight: Array, centers: Array, sizes: Array) -> Array:
        if covariance == "diagonal":
            return weight @ X**2 - sizes @ centers**2
        # Most rows have next to no weight in a given class.
        rows = np.flatnonzero(weight > 1e-4 * weight.max())
        scaled = X[rows] * np.sqrt(weight[rows])[:, None]
        return scaled.T @ scaled - (centers.T * sizes) @ centers

    if covariance == "tied":
        spread = scatter(mass.sum(axis=(1, 2)), means.reshape(-1, n_features), counts.ravel())
        spread = spread[None] / counts.sum()
    else:
        own = np.array(
            [scatter(*each) for each in zip(mass.sum(axis=2).T, means, counts, strict=True)]
        )
        spread = (1 - pooling) * (own.T / counts.sum(axis=1)).T + pooling * own.sum(
            0
        ) / counts.sum()

    if covariance == "diagonal":
        spread = np.maximum(spread, 0)
        whiteners = ((1 - shrinkage) * spread + shrinkage * spread.mean() + 1e-6) ** -0.5
        log_volume = np.log(whiteners).sum(axis=1)
    else:
        sizes, axes = np.linalg.eigh(spread)
        sizes = np.maximum(sizes, 0)
        sizes = (1 - shrinkage) * sizes + shrinkage * sizes.mean() + 1e-6
        whiteners = axes / np.sqrt(sizes)[:, None, :]
        log_volume = -np.log(sizes).sum(axis=1) / 2
    return Gaussian(means, whiteners, np.log(counts / counts.sum()) + log_volume[:, None])


def _first_mass(data: Labeled, components: int) -> Array:
    """Split each class among components that start far apart, as k-means does best with."""
    mass = np.zeros((len(data), data.n_classes, components))
    for label in range(data.n_classes):
        rows = np.flatnonzero(data.y == label)
        X, weight = data.X[rows], data.weight[rows]
        centers = data.class_means[[label]]
        nearest = np.zeros(len(rows), dtype=int)
        for n_centers in range(2, components + 1):
            # Halve the widest component across its longest axis.
            residuals = (X - centers[nearest]) * np.sqrt(weight)[:, None]
            widest = np.bincount(nearest, (residuals**2).sum(axis=1)).argmax()
            axis = linalg.svd(residuals[nearest == widest], full_matrices=False)[2][0]
            nearest[(nearest == widest) & (residuals @ axis > 1e-9)] = n_centers - 1
            member = (nearest[:, None] == np.arange(n_centers)) * weight[:, None]
            centers = member.T @ X / (member.sum(axis=0)[:, None] + 1e-10)
        mass[rows, label, nearest] = weight
    return mass


def gaussians(
    data: Labeled,
    unlabeled: Array | None = None,
    *,
    components: int = 1,
    covariance: str = "full",
    pooling: float = 0.3,
    shrinkage: float = 0.1,
    unlabeled_weight: Array | float = 1.0,
    rounds: int = 10,
    heat: float = 1.0,
) -> Gaussian:
    """A mixture per class; `GaussianMixtureClassifier` explains the settings.

    A `heat` above 1 softens the memberships, which slows a class that is swallowing another.
    """
    mass = _first_mass(data, components)
    model = _maximize(data.X, mass, covariance, pooling, shrinkage)
    if unlabeled is None and components == 1:
        return model
    X = data.X if unlabeled is None else np.vstack([data.X, unlabeled])
    weight = np.r_[data.weight, np.broadcast_to(unlabeled_weight, len(X) - len(data))]
    forbidden = np.where(data.indicators, 0, -np.inf)[..., None]
    for _ in range(rounds):
        scores = model.components(X) / heat
        scores[: len(data)] += forbidden
        mass = softmax(scores.reshape(len(X), -1)).reshape(scores.shape) * weight[:, None, None]
        model = _maximize(X, mass, covariance, pooling, shrinkage)
    return model
