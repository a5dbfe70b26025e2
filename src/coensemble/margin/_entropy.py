"""Entropy regularisation."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import log_softmax

from coensemble._utils.linalg import one_hot, softmax
from coensemble._utils.typing import Array, Matrix
from coensemble.margin._base import MarginClassifier, Rows, anneal


@dataclass(kw_only=True, eq=False, repr=False)
class EntropyRegularizedClassifier(MarginClassifier):
    """Logistic regression that prefers to be sure of the unlabeled rows.

    Helps when classes hardly overlap; where they do, it is overconfident and may misplace the
    boundary. It minimises the log loss on the labeled rows plus the weighted entropy of the
    predictions on the unlabeled ones, which is brought in by stages. Unlike in the paper, a further
    term keeps the predicted class shares near the labeled ones.

    Parameters
    ----------
    C : float, default=100.0
        The inverse strength of the penalty on the weights, for rows scaled to unit length.
    unlabeled_weight : float, default=1.0
        The weight of all unlabeled rows together, where the labeled ones have 1.
    kernel : {"gaussian", "linear"}, default="linear"
        Distances are Euclidean, so put a scaler in front of columns with different units.
    **others
        See `coensemble.margin.MarginClassifier`, which also lists the attributes.

    References
    ----------
    Grandvalet and Bengio, "Semi-supervised learning by entropy minimization", 2005.

    Examples
    --------
    >>> X = [[0.0], [1.0], [2.0], [3.0], [7.0], [8.0], [9.0]]
    >>> y = ["a", None, None, None, None, "b", None]
    >>> EntropyRegularizedClassifier().fit(X, y).transduction_.tolist()
    ['a', 'a', 'a', 'a', 'b', 'b', 'b']
    """

    C: float = 100.0
    unlabeled_weight: float = 1.0
    kernel: str = "linear"

    def _solve(self, rows: Rows, rng: np.random.RandomState) -> Array:
        return anneal(rows, lambda stage: partial(loss, rows, stage), self.C, rows.n_classes)

    def _predict_proba(self, X: Matrix) -> Array:
        return softmax(self.margins_(X))


def loss(rows: Rows, stage: float, scores: Array) -> tuple[float, Array]:
    labeled, free = rows.split(log_softmax(scores, axis=1))
    truth, proba = one_hot(rows.y, rows.n_classes, rows.weight), np.exp(free)
    imbalance, imbalance_slope = rows.imbalance(proba, rows.shares)
    information = -rows.unlabeled_weight[:, None] * free
    value = -(truth * labeled).sum() + stage * ((proba * information).sum() + imbalance)
    slope = stage * proba * (information + imbalance_slope)
    slope -= proba * slope.sum(axis=1, keepdims=True)
    return value, np.vstack([rows.weight[:, None] * np.exp(labeled) - truth, slope])
