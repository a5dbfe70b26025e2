"""A Gaussian process with a null category."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import log_ndtr

from coensemble._engines.one_vs_rest import positive_classes, signs
from coensemble._utils.checks import check_not_negative
from coensemble._utils.linalg import softmax
from coensemble._utils.typing import Array, Matrix
from coensemble.margin._base import MarginClassifier, Rows, anneal


@dataclass(kw_only=True, eq=False, repr=False)
class NullCategoryGPClassifier(MarginClassifier):
    """A Gaussian process classifier with a band between the classes that no row falls in.

    The process, plus unit noise, is above `gap / 2` for one class and below `-gap / 2` for the
    other. An unlabeled row is known only to lie outside that band, which pushes the boundary
    towards low density. Each class is told from the rest.

    The paper approximates the posterior row by row. This finds its mode on inducing points, so
    probabilities leave out the uncertainty of the process. A further term keeps the predicted class
    shares near the labeled ones.

    Parameters
    ----------
    gap : float, default=2.0
        The width of the null category. 0 makes the unlabeled rows say nothing.
    C : float, default=30.0
        The prior variance of the process.
    unlabeled_weight : float, default=1.0
        The weight of all unlabeled rows together, where the labeled ones have 1.
    **others
        See `coensemble.margin.MarginClassifier`, which also lists the attributes.

    References
    ----------
    Lawrence and Jordan, "Semi-supervised learning via Gaussian processes", 2005.

    Examples
    --------
    >>> X = [[0.0], [1.0], [2.0], [3.0], [7.0], [8.0], [9.0]]
    >>> y = ["a", None, None, None, None, "b", None]
    >>> NullCategoryGPClassifier().fit(X, y).transduction_.tolist()
    ['a', 'a', 'a', 'a', 'b', 'b', 'b']
    """

    gap: float = 2.0
    C: float = 30.0
    unlabeled_weight: float = 1.0

    def _solve(self, rows: Rows, rng: np.random.RandomState) -> Array:
        check_not_negative(self, "gap")
        tasks = signs(rows.y, rows.n_classes)
        return anneal(
            rows, lambda stage: partial(loss, rows, tasks, self.gap, stage), self.C, tasks.shape[1]
        )

    def _predict_proba(self, X: Matrix) -> Array:
        f = self.margins_(X)
        above, below = log_ndtr(f - self.gap / 2), log_ndtr(-f - self.gap / 2)
        return softmax(np.c_[below, above] if f.shape[1] == 1 else above - below)


def _log_beyond(f: Array, gap: float) -> tuple[Array, Array]:
    """Return the log chance that `f` plus noise is above the band, and its derivative."""
    log_chance = log_ndtr(f - gap / 2)
    return log_chance, np.exp(-((f - gap / 2) ** 2) / 2 - log_chance) / np.sqrt(2 * np.pi)


def loss(rows: Rows, tasks: Array, gap: float, stage: float, scores: Array) -> tuple[float, Array]:
    labeled, free = rows.split(scores)
    right, pull = _log_beyond(tasks * labeled, gap)
    (above, up), (below, down) = _log_beyond(free, gap), _log_beyond(-free, gap)
    outside = np.logaddexp(above, below)
    proba = np.exp(above - outside)
    imbalance, imbalance_slope = rows.imbalance(
        proba, rows.shares[positive_classes(rows.n_classes)]
    )
    value = (
        stage * (imbalance - (rows.unlabeled_weight @ outside).sum()) - (rows.weight @ right).sum()
    )
    slope = imbalance_slope * proba * (1 - proba) * (up + down)
    slope -= rows.unlabeled_weight[:, None] * (proba * up - (1 - proba) * down)
    return value, np.vstack([-rows.weight[:, None] * tasks * pull, stage * slope])
