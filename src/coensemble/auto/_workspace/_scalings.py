"""The ways of scaling and combining features that need no labels."""

from collections.abc import Callable

import numpy as np
from sklearn.linear_model import Ridge
from sklearn.utils.extmath import randomized_svd

from coensemble._engines.learners import standard
from coensemble._engines.transforms import (
    Average,
    Chain,
    Levels,
    Linear,
    Neighbors,
    Products,
    Quantiles,
    Scale,
    Transform,
    UnitRows,
)
from coensemble._tables.columns import FEW_LEVELS
from coensemble._utils.linalg import at_most, blocks, flag_columns, inverse
from coensemble._utils.neighbors import nearest
from coensemble._utils.typing import Array

_MAX_FEATURES = 500


def _then(first: Transform, X: Array, second: Callable[[Array], Transform]) -> Transform:
    return Chain([first, second(first(X))])


def _to_unit_size(X: Array) -> Transform:
    """Centre the features, and scale them all alike to a mean variance of 1."""
    return Scale(X.mean(axis=0), np.full(X.shape[1], inverse(np.sqrt(X.var(axis=0).mean()))))


def _from_minimum(X: Array) -> Transform:
    return Scale(X.min(axis=0), inverse(np.ptp(X, axis=0)), limit=1.5)


def ranges(X: Array) -> Transform:
    """Return equal ranges, which suits columns that share a unit, such as pixels and counts."""
    return _then(_from_minimum(X), X, _to_unit_size)


def ranks(X: Array) -> Transform:
    """Return each value's share of smaller values, which suits skewed columns."""
    ordered = np.sort(X, axis=0).T
    knots = ordered[:, np.linspace(0, len(X) - 1, min(len(X), 128)).round().astype(int)]
    values = [
        (np.searchsorted(column, at, "left") + np.searchsorted(column, at, "right")) / (2 * len(X))
        for column, at in zip(ordered, knots, strict=True)
    ]
    return _then(Quantiles(knots, np.array(values)), X, _to_unit_size)


def rows(X: Array) -> Transform:
    """Return each row's shape without its size, which suits spectra, profiles and word counts."""
    return _then(Chain([_from_minimum(X), UnitRows()]), X, _to_unit_size)


def levels(X: Array) -> Transform:
    """Return columns with a few values as one flag per value, in case they are codes."""
    values = [np.unique(column) for column in X.T]
    coded = [j for j, each in enumerate(values) if 2 < len(each) <= FEW_LEVELS][:200]
    flags = Levels(
        np.repeat(coded, [len(values[j]) for j in coded]).astype(int),
        np.concatenate([[], *(values[j] for j in coded)]),
        np.setdiff1d(np.arange(X.shape[1]), coded),
    )
    return _then(flags, X, standard)


def products(X: Array) -> Transform:
    """Return standard scores and their products; for a wide table, of its main components."""
    base: Transform = standard(X)
    if X.shape[1] > 20:
        base = _then(base, X, lambda scaled: principal(scaled, 12, 0.0))
    return Chain([base, Products(*np.triu_indices(base(X[:1]).shape[1]))])


def residuals(X: Array) -> Transform:
    """Return the numbers less what the categories explain, such as offsets of sites."""
    is_flag = flag_columns(X)
    if is_flag.all() or not is_flag.any() or X.shape[1] > _MAX_FEATURES:
        return standard(X)
    sample, unit = X[at_most(len(X), 5000, 0)], inverse(np.ptp(X[:, is_flag], axis=0))
    # The penalty shrinks a level's offset as three more rows at the mean would.
    offsets = Ridge(3.0).fit(sample[:, is_flag] * unit, sample[:, ~is_flag]).coef_
    weights = np.eye(X.shape[1])[:, ~is_flag]
    weights[is_flag] = -(np.atleast_2d(offsets) * unit).T
    return _then(Linear(weights, np.zeros(weights.shape[1])), X, standard)


def correlated(X: Array) -> Transform:
    """Return standard scores, weighted by their best correlation, of which noise has none."""

    def weigh(scaled: Array) -> Transform:
        Z = scaled[at_most(len(scaled), 4000, 0)]
        Z = ((Z - Z.mean(axis=0)) * inverse(Z.std(axis=0) * np.sqrt(len(Z)))).astype(np.float32)
        width = Z.shape[1]
        # Each column correlates best with itself, so it is the runner-up that counts.
        best = [
            np.sort((Z[:, part].T @ Z) ** 2)[:, -min(2, width)] for part in blocks(width, width)
        ]
        excess = np.maximum(np.concatenate(best) - 2 * np.log(width) / len(Z), 1e-4)
        return Scale(np.zeros(width), np.sqrt(excess / excess.mean()))

    return _then(standard(X), X, weigh)


def local(X: Array) -> Transform:
    """Return whitened differences between neighbours, which mostly lie within a class."""

    def whiten(scaled: Array) -> Transform:
        Z = scaled[at_most(len(scaled), 3000, 0)]
        steps = (Z[nearest(Z, Z, 6)[0]] - Z[:, None]).reshape(-1, Z.shape[1])
        spread, axes = np.linalg.eigh(steps.T @ steps)
        spread = spread * inverse(spread.mean()) + (0.05 if len(spread) < 30 else 0.5)
        return _then(Linear(axes / np.sqrt(spread), np.zeros(len(spread))), Z, _to_unit_size)

    return _then(_then(standard(X), X, lambda scaled: principal(scaled, 60, 0.0)), X, whiten)


def smoothed(X: Array) -> Transform:
    """Return each row moved towards the mean of its neighbours, which removes noise."""

    def smooth(Z: Array) -> Transform:
        anchors = Z[at_most(len(Z), 4000, 0)].astype(np.float32)
        return Average([Chain([]), Neighbors(anchors, anchors, 10, 0.0)], np.array([0.3, 0.7]))

    return _then(_then(ranges(X), X, lambda scaled: principal(scaled, 50, 0.0)), X, smooth)


SCALINGS: dict[str, Callable[[Array], Transform]] = {
    function.__name__: function
    for function in (
        standard,
        ranges,
        ranks,
        rows,
        levels,
        products,
        residuals,
        correlated,
        local,
        smoothed,
    )
}


def _main_axes(X: Array, n_axes: int) -> tuple[Array, Array]:
    """Return the largest mean squares of `X` along orthogonal axes, and those axes as columns."""
    if X.shape[1] <= min(500, 4 * len(X)):
        squares, axes = np.linalg.eigh(X.T @ X)
        squares, axes = np.maximum(squares[::-1][:n_axes], 0), axes[:, ::-1][:, :n_axes]
    else:
        _, sizes, transposed = randomized_svd(X, min(n_axes, *X.shape), n_iter=3, random_state=0)
        squares, axes = sizes**2, transposed.T
    return squares / X.shape[0], axes


def principal(X: Array, n_components: int, whiten: float) -> Transform:
    """Return the main components; `whiten` from 0 to 1 evens out their variances."""
    sample = X[at_most(len(X), 5000, 0)]
    mean = sample.mean(axis=0)
    variances, axes = _main_axes(sample - mean, n_components)
    factor = (variances + 1e-3 * variances.mean() + 1e-12) ** (-whiten / 2)
    weights = axes * factor * inverse(np.sqrt((variances * factor**2).mean()))
    return Linear(weights, -mean @ weights)
