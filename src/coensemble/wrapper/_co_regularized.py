"""Co-regularised least squares: views tied in one objective."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from coensemble._engines.learners import solve_positive
from coensemble._utils.checks import check_not_negative, check_positive
from coensemble._utils.typing import Seed
from coensemble.base import TrainingSet
from coensemble.wrapper._view_regression import ViewRegression


@dataclass(kw_only=True, eq=False, repr=False)
class CoRegularizedClassifier(ViewRegression):
    """A least-squares model per view, with a penalty on their disagreement on unlabeled rows.

    It is co-training without pseudo-labels or rounds: one convex problem, solved exactly. Helps
    when each view is enough on its own, since agreement then filters out each view's noise.

    It minimises each view's squared error on the `l` labeled rows, plus `ridge` times its squared
    norm, plus `agreement * l` times the mean squared gap between each two views on the unlabeled
    rows. Columns are standardised, and the views' scores are averaged.

    Parameters
    ----------
    views : list of lists or {"random", "mutual_information", "pca", "learned"}
        Column names or positions for each view, or how to split the columns into two: at random
        (the default), by what each tells of the labels, as principal components, or so that
        each half tells the class.
    agreement : float, default=0.1
        Weight of the disagreement. 0 gives independent supervised models.
    ridge : float, default=0.1
        Weight of the norms.
    kernel : {"gaussian", "linear"}, default="gaussian"
        The kind of model on each view.
    n_centers : int, default=500
        The most labeled rows that a Gaussian model is built on.
    random_state : int, RandomState or None, default=None
        Seeds the views and the choice of those rows.

    Attributes
    ----------
    disagreement_ : float
        The mean squared gap between the views that is left on the unlabeled rows.
    classes_, transduction_, label_distributions_ : ndarray
        See `coensemble.base.SemiSupervisedClassifier`.

    References
    ----------
    Sindhwani, Niyogi and Belkin, "A co-regularization approach to semi-supervised learning with
    multiple views", 2005.

    Examples
    --------
    >>> X = [[i / 10, i % 3 / 10] for i in range(20)] + [[9 + i / 10, 5] for i in range(20)]
    >>> y = ["a", None] * 10 + ["b", None] * 10
    >>> CoRegularizedClassifier(random_state=0).fit(X, y).predict([[1, 0], [9, 5]]).tolist()
    ['a', 'b']
    """

    views: Any = "random"
    agreement: float = 0.1
    ridge: float = 0.1
    kernel: str = "gaussian"
    n_centers: int = 500
    random_state: Seed = None

    def _fit(self, data: TrainingSet) -> None:
        check_not_negative(self, "agreement")
        check_positive(self, "ridge")
        products, targets = self._prepare(data)
        gaps = self._products(data, data.unlabeled) / (data.weight(data.unlabeled).sum() or 1)
        gaps *= np.where(self._is_same_view, len(self._views) - 1, -1)
        system = products * self._is_same_view + self.ridge * np.eye(len(products))
        weights = solve_positive(
            system + self.agreement * data.weight(data.labeled).sum() * gaps, targets
        )
        self.disagreement_ = float(np.trace(weights.T @ gaps @ weights))
        self._solution = weights / len(self._views)
