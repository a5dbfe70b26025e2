"""Entropy regularisation."""

from dataclasses import dataclass
from functools import partial
from numbers import Integral

import numpy as np
from scipy import sparse
from scipy.special import log_softmax

from coensemble._utils.checks import check_option, check_positive
from coensemble._utils.linalg import one_hot, softmax
from coensemble._utils.typing import Array, Matrix
from coensemble.graph import nearest_others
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
    penalty : {"entropy", "information"}, default="entropy"
        "information" penalises instead how much a row tells about its class within each small
        region, so that probabilities change only where rows are few (Szummer and Jaakkola, 2002).
    n_neighbors : int, default=10
        For that penalty, a region is a row with so many of its nearest.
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
    penalty: str = "entropy"
    n_neighbors: int = 10

    def _solve(self, rows: Rows, rng: np.random.RandomState) -> Array:
        check_option(self.penalty, "penalty", ["entropy", "information"])
        check_positive(self, "n_neighbors", kind=Integral)
        regions = regions_of(rows, self.n_neighbors) if self.penalty == "information" else None
        return anneal(
            rows, lambda stage: partial(loss, rows, stage, regions=regions), self.C, rows.n_classes
        )

    def _predict_proba(self, X: Matrix) -> Array:
        return softmax(self.margins_(X))


def regions_of(rows: Rows, k: int) -> sparse.csr_array:
    """Return a matrix that averages over each row and its `k` nearest."""
    n_rows = rows.features.shape[0]
    index = np.c_[np.arange(n_rows), nearest_others(rows.features, k)[0]]
    starts = np.arange(0, index.size + 1, index.shape[1])
    return sparse.csr_array(
        (np.full(index.size, 1 / index.shape[1]), index.ravel(), starts), (n_rows, n_rows)
    )


def loss(
    rows: Rows, stage: float, scores: Array, regions: sparse.csr_array | None = None
) -> tuple[float, Array]:
    logs, n_labeled = log_softmax(scores, axis=1), len(rows.y)
    truth, proba = one_hot(rows.y, rows.n_classes, rows.weight), np.exp(logs)
    if regions is None:
        penalties = -np.r_[np.zeros(n_labeled), rows.unlabeled_weight][:, None] * logs
    else:
        # The mean KL divergence of a region's rows from their mean is their mutual information.
        around = regions.T @ np.log(regions @ proba + 1e-300)
        penalties = (
            rows.unlabeled_weight.sum() / len(logs) * (regions.sum(axis=0)[:, None] * logs - around)
        )
    imbalance, imbalance_slope = rows.imbalance(proba[n_labeled:], rows.shares)
    value = -(truth * logs[:n_labeled]).sum() + stage * ((proba * penalties).sum() + imbalance)
    penalties[n_labeled:] += imbalance_slope
    slope = stage * proba * penalties
    slope -= proba * slope.sum(axis=1, keepdims=True)
    slope[:n_labeled] += rows.weight[:, None] * proba[:n_labeled] - truth
    return value, slope
