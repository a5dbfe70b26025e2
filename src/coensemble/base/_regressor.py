"""The base class of every regressor."""

from abc import abstractmethod
from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils import check_consistent_length
from sklearn.utils.validation import check_is_fitted

from coensemble._tables.labels import Labels, read_values
from coensemble._utils.typing import Array, Table
from coensemble.base._data import TrainingSet
from coensemble.base._estimator import SemiSupervisedEstimator


class SemiSupervisedRegressor(RegressorMixin, SemiSupervisedEstimator):
    """Base class of regressors that learn from labeled and unlabeled rows.

    A method implements `_fit` and `_predict`. Missing values in `y` (None, NaN, NA, blank text)
    mark the unlabeled rows; -1 is a number like any other.

    Attributes
    ----------
    transduction_ : ndarray of shape (n_rows,)
        A number for every row passed to `fit`; the given ones are unchanged.
    fallbacks_ : list of str
        A sentence for each way in which `fit` had to depart from the method. Each is also logged.
    """

    def predict(self, X: Table) -> Array:
        """Return the predicted number for each row of `X`."""
        check_is_fitted(self)
        return self._predict(self._check_X(X, reset=False))

    def score(self, X: Table, y: Any, sample_weight: Any = None) -> float:
        """Return R² on the labeled rows of `X`."""
        predicted, labels = self.predict(X), read_values(y)
        check_consistent_length(predicted, y, sample_weight)
        weight = None if sample_weight is None else np.asarray(sample_weight)[labels.rows]
        return r2_score(labels.codes, predicted[labels.rows], sample_weight=weight)

    @abstractmethod
    def _predict(self, X: Table) -> Array: ...

    def _outputs(self, X: Table) -> Array:
        return self._predict(X)

    def _read_labels(self, y: Any) -> Labels:
        return read_values(y)

    def _fill(self, data: TrainingSet, labels: Labels) -> Self:
        self.transduction_ = self._fill_gaps(data, labels, np.zeros(labels.n_rows))
        self.transduction_[labels.rows] = labels.given
        return self
