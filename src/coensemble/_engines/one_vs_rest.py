"""One class against the rest, for methods that know only two classes."""

import numpy as np
from sklearn.svm import LinearSVC

from coensemble._utils.linalg import softmax
from coensemble._utils.typing import Array, Matrix


def positive_classes(n_classes: int) -> list[int]:
    """Return the class that each task tells from the rest. Two classes need one task."""
    return [1] if n_classes == 2 else list(range(n_classes))


def signs(y: Array, n_classes: int) -> Array:
    """Return +1 or -1 for each row and task."""
    return np.where(y[:, None] == positive_classes(n_classes), 1.0, -1.0)


def one_vs_rest_proba(positive: Array) -> Array:
    """Return class probabilities from each task's probability of its own class."""
    if positive.shape[1] == 1:
        return np.c_[1 - positive, positive]
    positive = positive + 1e-9
    return positive / positive.sum(axis=1, keepdims=True)


def margin_proba(margins: Array) -> Array:
    """Return uncalibrated class probabilities from each task's margin on the scale of an SVM."""
    return softmax(1.5 * np.c_[-margins, margins] if margins.shape[1] == 1 else 3 * margins)


def linear_svms(X: Matrix, signs: Array, weight: Array) -> tuple[Array, Array]:
    """Return the weights and biases of a squared-hinge SVM for each column of `signs`.

    A row's `weight` is its cost C.
    """
    machines = [
        LinearSVC(dual=False, tol=1e-3, intercept_scaling=3, random_state=0).fit(X, task, weight)
        for task in signs.T
    ]
    return np.vstack([m.coef_ for m in machines]).T, np.hstack([m.intercept_ for m in machines])
