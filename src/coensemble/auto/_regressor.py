"""The main job for a numeric target."""

from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from coensemble._model.predictor import NumberPredictor
from coensemble._tables.labels import Labels
from coensemble._utils.errors import InputError
from coensemble._utils.typing import Array, Table
from coensemble.auto._estimator import AutoEstimator
from coensemble.auto._targets import Numbers
from coensemble.base import SemiSupervisedRegressor, TrainingSet


class AutoCoEnsembleRegressor(AutoEstimator, SemiSupervisedRegressor):
    """Fill in the empty numbers of a column, with a model that is found automatically.

    This is the search of `AutoCoEnsembleClassifier` for the least squared error, with the same
    tables, parameters (but for `metric`, `recipe` and `networks`), fallback, model file and report.
    Unlabeled rows seldom add much to a regression; `summary_` says whether they did.

    Attributes
    ----------
    transduction_ : ndarray of shape (n_rows,)
        A number for every row passed to `fit`; the given ones are unchanged.
    transduction_intervals_ : ndarray of shape (n_rows, 2)
        Their 90% prediction intervals, which have no width for a given number.
    summary_ : dict
        Plain data: error, gain, warnings, columns, members, trials, fallbacks and timings.
    predictor_ : coensemble._model.predictor.NumberPredictor
        The fitted ensemble, as the plain arrays that `save` writes.

    Examples
    --------
    >>> X = [[size] for size in range(30)]
    >>> y = [None if size % 3 == 1 else 10 * size for size in range(30)]
    >>> print(AutoCoEnsembleRegressor().fit(X, y).transduction_[13].round(-1))
    130.0
    """

    predictor_: NumberPredictor

    def predict_interval(self, X: Table, coverage: float = 0.9) -> Array:
        """Return the ends of intervals that hold the truth in about `coverage` of the rows.

        They come from the errors on held-out labels, and are wider where those were larger.
        Where no labels represent the table, they are unbounded.
        """
        check_is_fitted(self)
        outputs = self._outputs(self._check_X(X, reset=False))
        return self.predictor_.intervals(outputs, coverage)

    def _read_labels(self, y: Any) -> Labels:
        labels = super()._read_labels(y)
        if len(labels.rows) == 1:
            raise InputError("Only 1 sample has a label. Fill in the numbers of a few more rows.")
        return labels

    def _make_target(self, data: TrainingSet) -> Numbers:
        return Numbers.of(data.y, data.weight(data.labeled))

    def _fill(self, data: TrainingSet, labels: Labels) -> Self:
        outputs = self._outputs_of_rows = np.zeros((labels.n_rows, 2))
        self._fill_gaps(data, labels, outputs)[labels.rows, 0] = labels.given
        self.transduction_ = outputs[:, 0].copy()
        self.transduction_intervals_ = self.predictor_.intervals(outputs, 0.9)
        return self

    def _predict(self, X: Table) -> Array:
        return self._outputs(X)[:, 0]

    @property
    def row_outputs_(self) -> Array:
        return self._outputs_of_rows
