"""Bayesian co-training."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import linalg, optimize
from sklearn.utils import Tags

from coensemble._utils.checks import check_not_negative, check_positive
from coensemble._utils.errors import InputError
from coensemble._utils.typing import Array, Seed
from coensemble.base import TrainingSet
from coensemble.wrapper._view_regression import ViewRegression


@dataclass(kw_only=True, eq=False, repr=False)
class BayesianCoTrainingClassifier(ViewRegression):
    """A Gaussian process for each view, all tied to one consensus that the labels are about.

    Functions on which the views disagree, on any row, become unlikely. How closely a view is tied
    is learned, so a useless view is left aside. Helps when the views are each enough on their own.
    Unlike the paper, it regresses on class indicators, and predicts new rows too.

    Parameters
    ----------
    views : list of lists or {"random", "mutual_information", "pca", "learned"}, default="random"
        Column names or positions for each view, or how to split the columns into two.
    view_precision : "learn" or list of float, default="learn"
        How closely each view follows the consensus. "learn" maximises the labels' likelihood.
    unlabeled_weight : float or None, default=0.02
        The weight of all unlabeled rows together, where the labeled ones have 1. None gives each
        the weight of a labeled row, as in the paper, which harms unless the views are sound.
    noise : float, default=0.03
        The variance of a label around the consensus. Unlabeled rows narrow the prior, so with a
        larger value the model underfits.
    kernel : {"gaussian", "linear"}, default="gaussian"
        The kind of model on each view.
    n_centers : int, default=200
        The most labeled rows that a Gaussian model is built on.
    random_state : int, RandomState or None, default=None
        Seeds the views and the choice of those rows.

    Attributes
    ----------
    view_precision_ : ndarray of shape (n_views,)
        The precisions that were used.
    classes_, transduction_, label_distributions_ : ndarray
        See `coensemble.base.SemiSupervisedClassifier`.

    References
    ----------
    Yu, Krishnapuram, Rosales and Rao, "Bayesian co-training", JMLR 2011.

    Examples
    --------
    >>> X = [[0.0], [1.0], [2.0], [3.0], [7.0], [8.0], [9.0]]
    >>> y = ["a", None, None, None, None, "b", None]
    >>> model = BayesianCoTrainingClassifier(random_state=0)
    >>> model.fit(X, y).transduction_.tolist()
    ['a', 'a', 'a', 'a', 'b', 'b', 'b']
    """

    views: Any = "random"
    view_precision: Any = "learn"
    unlabeled_weight: float | None = 0.02
    noise: float = 0.03
    kernel: str = "gaussian"
    n_centers: int = 200
    random_state: Seed = None

    def _fit(self, data: TrainingSet) -> None:
        check_positive(self, "noise")
        labeled, targets = self._prepare(data)
        n_labels, n_classes = data.weight(data.labeled).sum(), len(data.classes)
        factor = 1.0
        if self.unlabeled_weight is not None:
            check_not_negative(self, "unlabeled_weight")
            factor = self.unlabeled_weight * n_labels / (data.weight(data.unlabeled).sum() or 1)
        every = labeled + factor * self._products(data, data.unlabeled)
        squares = n_labels * (1 - self._shares @ self._shares)

        def solve(precision: Array) -> tuple[Array, float]:
            """Return the posterior mean's weights, and minus twice the log likelihood."""
            share, variance = (
                precision[self._view_of] / precision.sum(),
                self.noise + 1 / precision.sum(),
            )
            both = np.outer(share, share)
            prior = np.eye(len(share)) + precision.sum() * every * (
                self._is_same_view * share - both
            )
            roots = [
                linalg.cholesky(m, check_finite=False)
                for m in (prior, prior + both * labeled / variance)
            ]
            pulls = share[:, None] * targets / variance
            weights = linalg.cho_solve((roots[1], False), pulls)
            volume = 2 * np.log(np.diag(roots[1]) / np.diag(roots[0])).sum() + n_labels * np.log(
                variance
            )
            return share[:, None] * weights, squares / variance - np.vdot(
                pulls, weights
            ) + n_classes * volume

        if isinstance(self.view_precision, str) and self.view_precision == "learn":
            logs = optimize.minimize(
                lambda logs: solve(np.exp(logs))[1] + logs @ logs / 4,
                np.zeros(len(self._views)),
                method="L-BFGS-B",
                bounds=[(-7, 7)] * len(self._views),
                options={"maxiter": 8, "eps": 1e-4},
            ).x
            # Rounding keeps the last digits of a sum from steering the result.
            self.view_precision_ = np.exp(logs.round(2))
        elif np.shape(self.view_precision) == (len(self._views),) and min(self.view_precision) > 0:
            self.view_precision_ = np.array(self.view_precision, dtype=float)
        else:
            raise InputError(
                f"view_precision must be 'learn', or a positive number for each view; "
                f"got {self.view_precision!r}."
            )
        self._solution = solve(self.view_precision_)[0]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        # Views of one column each, which that check's table gives, are not enough on their own.
        tags.classifier_tags.poor_score = True
        return tags
