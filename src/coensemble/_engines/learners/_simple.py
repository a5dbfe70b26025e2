"""Linear models, networks and nearest neighbours, for classes and for numbers."""

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neural_network import MLPClassifier, MLPRegressor

from coensemble._engines.learners._labeled import Labeled
from coensemble._engines.transforms import Chain, Linear, Log, Neighbors, Rectify, Transform
from coensemble._utils.typing import Array


def output_layer(weights: Array, bias: Array) -> Linear:
    """A score for every class; for two classes scikit-learn has only their difference."""
    if weights.shape[1] == 1:
        weights, bias = weights * [-0.5, 0.5], bias * [-0.5, 0.5]
    return Linear(weights.astype(np.float64), bias.astype(np.float64))


def logistic(data: Labeled, *, cost: float = 1.0) -> Transform:
    """Multinomial logistic regression."""
    model = LogisticRegression(C=cost, max_iter=150, tol=min(1e-3, 1e-3 / cost))
    # Most words of a large vocabulary are in no labeled row, and would only slow the solver.
    used = np.unique(np.r_[0, data.X.indices]) if sparse.issparse(data.X) else slice(None)
    model.fit(data.X[:, used], data.y, sample_weight=data.weight)
    weights = np.zeros((data.X.shape[1], len(model.coef_)))
    weights[used] = model.coef_.T
    return output_layer(weights, model.intercept_)


def ridge(data: Labeled, *, cost: float = 1.0) -> Transform:
    """Linear least squares, with a penalty of `1 / cost`."""
    model = Ridge(1 / cost, tol=1e-3).fit(data.X, data.targets, sample_weight=data.weight)
    return Linear(np.atleast_2d(model.coef_).T, np.atleast_1d(model.intercept_))


def network(
    data: Labeled,
    *,
    units: int = 128,
    depth: int = 1,
    decay: float = 0.01,
    rate: float = 0.01,
    steps: int = 300,
    batch: int = 128,
) -> Transform:
    """A multilayer perceptron, trained for a number of steps that ignores the table's size."""
    batch = min(len(data), batch)
    data = data.sample(steps * batch)
    epochs = max(1, steps // -(-len(data) // batch))
    model = (MLPClassifier if data.values is None else MLPRegressor)(
        hidden_layer_sizes=(units,) * depth,
        alpha=decay,
        batch_size=batch,
        learning_rate_init=rate,
        max_iter=epochs,
        random_state=data.seed,
    )
    y = data.y if data.values is None else data.values.astype(np.float32)
    model.fit(data.X.astype(np.float32), y, sample_weight=data.weight.astype(np.float32))
    layers: list[Transform] = []
    for weights, bias in zip(model.coefs_[:-1], model.intercepts_[:-1], strict=True):
        layers += [Linear(weights, bias), Rectify()]
    last = output_layer if data.values is None else Linear
    return Chain([*layers, last(model.coefs_[-1], model.intercepts_[-1])])


def neighbors(data: Labeled, *, k: int = 10, decay: float = 4.0) -> Transform:
    """A distance-weighted vote, or mean, of the nearest labeled rows."""
    data = data.sample(10_000)
    if data.values is not None:
        return Neighbors(data.X.astype(np.float32), data.values, k, decay)
    votes = data.indicators * data.weight[:, None]
    return Chain([Neighbors(data.X.astype(np.float32), votes, k, decay), Log(0.01)])
