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
            return np.reshape(self.estimator.predict(X), (-1, 1))
        if hasattr(self.estimator, "predict_proba"):
            return Log(1e-4)(self.estimator.predict_proba(X))
        if hasattr(self.estimator, "decision_function"):
            scores = self.estimator.decision_function(X)
            return np.c_[-scores, scores] if scores.ndim == 1 else scores
        return one_hot(np.searchsorted(self.classes, self.estimator.predict(X)), len(self.classes))
