"""Naive Bayes models in the leaves of a tree (Kohavi's NBTree)."""

import numpy as np
from sklearn.naive_bayes import GaussianNB

from coensemble._engines.learners import Labeled
from coensemble._utils.typing import Array
from coensemble.forest._editable import EditableTree

MIN_SPLIT = 30
_MIN_GAIN = 0.05
_FOLDS = 5


class BayesLeaves:
    """Prunes a tree to the splits that help naive Bayes, and predicts with the leaves' models."""

    def __init__(self, tree: EditableTree, data: Labeled):
        self._n_classes = data.n_classes
        present = np.maximum((~np.isnan(data.X)).sum(axis=0), 1)
        self._means = np.nansum(data.X, axis=0, dtype=np.float64) / present
        X = self._fill_gaps(data.X)
        self._floor = 1e-9 * X.var(axis=0).max() + 1e-30
        self._models: dict[int, GaussianNB] = {}
        for index, rows, _ in tree.walk(data.X):
            node = tree.nodes[index]
            if node.feature >= 0:
                right = node.goes_right(data.X, rows)
                apart = self._errors(X, data, rows[right]) + self._errors(X, data, rows[~right])
                if apart < (1 - _MIN_GAIN) * self._errors(X, data, rows):
                    continue
            node.feature = -1
            self._models[index] = self._fit(X, data, rows)
        self.router = tree.flatten(np.arange(len(tree.nodes), dtype=float)[:, None])

    def _fill_gaps(self, X: Array) -> Array:
        return np.where(np.isnan(X), self._means, X)

    def _fit(self, X: Array, data: Labeled, rows: Array) -> GaussianNB:
        model = GaussianNB(var_smoothing=0).fit(X[rows], data.y[rows], data.weight[rows])
        # The floor comes from the whole table, since a leaf may have no variance at all.
        model.var_ += self._floor
        return model

    def _errors(self, X: Array, data: Labeled, rows: Array) -> float:
        """Return the weight of the `rows` that cross-validated naive Bayes gets wrong."""
        rows = rows[np.argsort(data.y[rows], kind="stable")]
        if len(rows) == 1:
            return data.weight[rows[0]]
        fold, wrong = np.arange(len(rows)) % _FOLDS, 0.0
        for k in range(fold.max() + 1):
            test = rows[fold == k]
            predicted = self._fit(X, data, rows[fold != k]).predict(X[test])
            wrong += data.weight[test] @ (predicted != data.y[test])
        return wrong

    def __call__(self, X: Array) -> Array:
        leaves, proba = self.router(X).ravel().astype(int), np.zeros((len(X), self._n_classes))
        for leaf in np.unique(leaves):
            rows, model = np.flatnonzero(leaves == leaf), self._models[leaf]
            proba[np.ix_(rows, model.classes_)] = model.predict_proba(self._fill_gaps(X[rows]))
        return proba
