"""The base class of methods that fit one least-squares model to each view."""

from numbers import Integral
from typing import Any

import numpy as np

from coensemble._engines.learners import Nystroem
from coensemble._engines.transforms import Chain, Log, Scale, Softmax, Transform
from coensemble._utils.checks import check_option, check_positive
from coensemble._utils.linalg import blocks, by_blocks, one_hot
from coensemble._utils.seeds import draw_seed, make_rng
from coensemble._utils.typing import Array, Seed
from coensemble.base import SemiSupervisedClassifier, TrainingSet
from coensemble.meta import make_views


class ViewRegression(SemiSupervisedClassifier):
    """A linear model of all views' features side by side, whose weights are `_solution`."""

    kernel: str
    n_centers: int
    random_state: Seed
    _solution: Any
    _accepts_sparse = False

    def _prepare(self, data: TrainingSet) -> tuple[Array, Array]:
        """Build each view's features on the labeled rows.

        Return those rows' products of features with features, and with the centred classes.
        """
        check_option(self.kernel, "kernel", ["gaussian", "linear"])
        check_positive(self, "n_centers", kind=Integral)
        rng = make_rng(self.random_state)
        self._views = make_views(self, data, rng)
        seed, weight = draw_seed(rng), data.weight(data.labeled)
        self._maps = [self._feature_map(view(data.X[data.labeled]), seed) for view in self._views]
        parts = self._features(data.X[data.labeled])
        #: The view of each feature.
        self._view_of = np.repeat(np.arange(len(parts)), [each.shape[1] for each in parts])
        mass, features = one_hot(data.y, len(data.classes), weight), np.hstack(parts)
        self._shares = mass.sum(axis=0) / weight.sum()
        return (features.T * weight) @ features, features.T @ (
            mass - np.outer(weight, self._shares)
        )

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

    @property
    def _is_same_view(self) -> Array:
        return self._view_of[:, None] == self._view_of

    def _products(self, data: TrainingSet, rows: Array) -> Array:
        """Return the weighted sums over some rows of the products of all pairs of features."""
        products, weight = np.zeros((len(self._view_of),) * 2), data.weight(rows)
        for some in blocks(len(rows), len(products)) if len(rows) else []:
            features = (
                np.hstack(self._features(data.X[rows[some]])) * np.sqrt(weight[some])[:, None]
            )
            products += features.T @ features
        return products

    def _predict_proba(self, X: Array) -> Array:
        def scores(rows: Array) -> Array:
            return np.hstack(self._features(rows)) @ self._solution

        return Softmax()(Log(1e-6)(by_blocks(scores, X, len(self._solution)) + self._shares))
