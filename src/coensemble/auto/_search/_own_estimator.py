"""A user's scikit-learn estimator as a learner of the search."""

from typing import Any

import numpy as np

from coensemble._engines.transforms import Log, Transform
from coensemble._utils.linalg import one_hot
from coensemble._utils.typing import Array, Table


class EstimatorScores(Transform):
    """The scores of a fitted estimator. It is not plain data, so it pickles but is not saved."""

    estimator: Any
    classes: Array | None

    def __call__(self, X: Table) -> Array:
        if self.classes is None:
            return self._numbers(X)
        if hasattr(self.estimator, "predict_proba"):
            return Log(1e-4)(self.estimator.predict_proba(X))
        if hasattr(self.estimator, "decision_function"):
            scores = self.estimator.decision_function(X)
            return np.c_[-scores, scores] if scores.ndim == 1 else scores
        return one_hot(np.searchsorted(self.classes, self.estimator.predict(X)), len(self.classes))

    def _numbers(self, X: Table) -> Array:
        """Return a regressor's numbers, or a multilabel classifier's probability of each tag."""
        if not hasattr(self.estimator, "predict_proba"):
            return np.reshape(self.estimator.predict(X), (X.shape[0], -1))
        proba = self.estimator.predict_proba(X)
        if not isinstance(proba, list):
            return proba
        return np.column_stack([p @ k for p, k in zip(proba, self.estimator.classes_, strict=True)])
