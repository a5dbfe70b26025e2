"""Co-regularised least squares: views tied in one objective."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from scipy import linalg

from coensemble._engines.learners import Nystroem, solve_positive
from coensemble._engines.transforms import Chain, Log, Scale, Softmax, Transform
from coensemble._utils.checks import check_not_negative, check_option, check_positive
from coensemble._utils.linalg import blocks, by_blocks, one_hot
from coensemble._utils.seeds import draw_seed, make_rng
from coensemble._utils.typing import Array, Seed
from coensemble.base import SemiSupervisedClassifier, TrainingSet
from coensemble.meta import make_views


@dataclass(kw_only=True, eq=False, repr=False)
class CoRegularizedClassifier(SemiSupervisedClassifier):
    """A least-squares model per view, with a penalty on their disagreement on unlabeled rows.

    It is co-training without pseudo-labels or rounds: one convex problem, solved exactly. Helps
    when each view is enough on its own, since agreement then filters out each view's noise.

    It minimises each view's squared error on the `l` labeled rows, plus `ridge` times its squared
    norm, plus `agreement * l` times the mean squared gap between each two views on the unlabeled
    rows. Columns are standardised, and the views' scores are averaged.

    Parameters
    ----------
    views : list of lists or {"random", "mutual_information", "pca"}, default="random"
        Column names or positions for each view, or how to deal the columns out into two: at
        random, in the order of what they tell of the labels, or as principal components.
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

    _accepts_sparse = False

    def _fit(self, data: TrainingSet) -> None:
        check_not_negative(self, "agreement")
        check_positive(self, "ridge")
        check_option(self.kernel, "kernel", ["gaussian", "linear"])
        check_positive(self, "n_centers", kind=Integral)
        rng = make_rng(self.random_state)
        self._views = make_views(self, data, rng)
        seed = draw_seed(rng)
        self._maps = [self._feature_map(view(data.X[data.labeled]), seed) for view in self._views]

        weight = data.weight(data.labeled)
        mass = one_hot(data.y, len(data.classes), weight)
        self._shares = mass.sum(axis=0) / weight.sum()
        features = self._features(data.X[data.labeled])
        system = linalg.block_diag(*((each.T * weight) @ each for each in features))
        system[np.diag_indices_from(system)] += self.ridge
        self._bounds = np.cumsum([each.shape[1] for each in features])[:-1]
        gaps = self._gap_matrix(data, len(system))
        targets = np.hstack(features).T @ (mass - np.outer(weight, self._shares))
        self._solution = solve_positive(system + self.agreement * weight.sum() * gaps, targets)
        self.disagreement_ = float(np.trace(self._solution.T @ gaps @ self._solution))

    def _feature_map(self, X: Array, seed: int) -> Transform:
        X = np.unique(X, axis=0)
        scale = Scale(X.mean(axis=0), 1 / np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), np.inf))
        if self.kernel == "linear":
            return scale
        kernel = Nystroem(scale(X), 1, self.n_centers, seed)
        size = len(kernel.centers)
        return Chain([scale, kernel.transform(np.eye(size), np.zeros(size))])

    def _features(self, X: Array) -> list[Array]:
        return [transform(view(X)) for view, transform in zip(self._views, self._maps, strict=True)]

    def _gap_matrix(self, data: TrainingSet, size: int) -> Array:
        """Return the quadratic form of the views' mean squared gap on the unlabeled rows."""
        products, weight = np.zeros((size, size)), data.weight(data.unlabeled)
        for rows in blocks(len(weight), size) if len(weight) else []:
            features = np.hstack(self._features(data.X[data.unlabeled[rows]]))
            features *= np.sqrt(weight[rows] / weight.sum())[:, None]
            products += features.T @ features
        view = np.searchsorted(self._bounds, np.arange(size), side="right")
        return products * np.where(view[:, None] == view, len(self._views) - 1, -1)

    def _predict_proba(self, X: Array) -> Array:
        def scores(rows: Array) -> Array:
            return np.hstack(self._features(rows)) @ self._solution / len(self._views)

        return Softmax()(Log(1e-6)(by_blocks(scores, X, len(self._solution)) + self._shares))
