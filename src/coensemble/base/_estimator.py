"""The base class of classifiers and regressors."""

import logging
from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_array
from sklearn.utils.validation import validate_data

from coensemble._engines.transforms import Scale, fit_region
from coensemble._tables.labels import Labels
from coensemble._utils.errors import InputError
from coensemble._utils.typing import Array, Table
from coensemble.base._data import TrainingSet, take

logger = logging.getLogger("coensemble")


class SemiSupervisedEstimator(BaseEstimator, ABC):
    """Checks the input and finds the unlabeled rows."""

    _dtype: type = np.float64
    _accepts_sparse = True

    def fit(self, X: Table, y: Any, sample_weight: Any = None) -> Self:
        """Learn from the labeled and the unlabeled rows of `X`.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (n_rows, n_features)
            All rows, labeled or not.
        y : array-like of shape (n_rows,)
            The labels, with gaps for the unlabeled rows.
        sample_weight : array-like of shape (n_rows,), default=None
            How much each row counts.
        """
        return self._fit_and_fill(*self._read(X, y, sample_weight))

    def _fit_and_fill(self, data: TrainingSet, labels: Labels) -> Self:
        self.fallbacks_: list[str] = []
        if n_outliers := np.count_nonzero(data.weight(np.arange(labels.n_rows))) - len(data.rows):
            self._record_fallback(
                f"{n_outliers} unlabeled rows are outliers, and were not learned from.",
                logging.INFO,
            )
        self._fit(data)
        return self._fill(data, labels)

    def _record_fallback(self, message: str, level: int = logging.WARNING) -> None:
        """Add `message` to `fallbacks_` and log it, once per fit."""
        if message not in self.fallbacks_:
            self.fallbacks_.append(message)
            logger.log(level, message)

    @abstractmethod
    def _fit(self, data: TrainingSet) -> None: ...

    @abstractmethod
    def _read_labels(self, y: Any) -> Labels: ...

    @abstractmethod
    def _fill(self, data: TrainingSet, labels: Labels) -> Self:
        """Set `transduction_`."""

    @abstractmethod
    def _outputs(self, X: Table) -> Array:
        """Return each row's class probabilities or predicted number."""

    def _transduce(self, data: TrainingSet) -> Array:
        """Return the outputs of the unlabeled rows; transductive methods know them already."""
        return self._outputs(take(data.X, data.unlabeled))

    @property
    def _needs_numbers(self) -> bool:
        """Return whether `X` must be numeric; if not, `_fit` gets it in its own container."""
        return True

    def _check_X(self, X: Table, *, reset: bool) -> Table:
        if self._needs_numbers:
            tags = self.__sklearn_tags__().input_tags
            accept = "csr" if tags.sparse else False
            finite = "allow-nan" if tags.allow_nan else True
            X = validate_data(
                self,
                X,
                reset=reset,
                accept_sparse=accept,
                dtype=self._dtype,
                ensure_all_finite=finite,
            )
            return sparse.csr_array(X) if sparse.issparse(X) else X
        if sparse.issparse(X):
            X = X.tocsr()
        elif not hasattr(X, "columns"):
            X = check_array(X, dtype=None, ensure_2d=False, ensure_all_finite=False, allow_nd=True)
        return validate_data(self, X, reset=reset, skip_check_array=True)

    def _read(
        self, X: Table, y: Any, sample_weight: Any, edges: sparse.csr_array | None = None
    ) -> tuple[TrainingSet, Labels]:
        X = self._check_X(X, reset=True)
        labels = self._read_labels(y)
        if X.shape[0] != labels.n_rows:
            raise InputError(f"X has {X.shape[0]} rows but y has {labels.n_rows}.")
        for note in labels.notes:
            logger.warning(note)
        weight = check_weights(sample_weight, labels.n_rows)
        counts = np.ones(labels.n_rows, dtype=bool) if weight is None else weight > 0
        kept = counts[labels.rows]
        _check_kept(labels, kept)
        counts[labels.rows] = False
        unlabeled = np.flatnonzero(counts)
        data = TrainingSet(
            X, labels.rows[kept], unlabeled, labels.codes[kept], labels.classes, weight, edges
        )
        self._known_region = None
        if self._needs_numbers:
            self._known_region = fit_region(X[data.rows], len(data.y))
        if self._known_region is not None and edges is None:
            data = replace(data, unlabeled=unlabeled[self._known_region(X[unlabeled]) > 0.1])
        return data, labels

    def _fill_gaps(self, data: TrainingSet, labels: Labels, outputs: Array) -> Array:
        """Put into `outputs` those of every row without a label, learned from or not."""
        if len(data.unlabeled):
            outputs[data.unlabeled] = self._transduce(data)
        is_left = np.ones(labels.n_rows, dtype=bool)
        is_left[labels.rows] = is_left[data.unlabeled] = False
        if is_left.any():
            outputs[is_left] = self._outputs(take(data.X, np.flatnonzero(is_left)))
        return outputs

    def _unit_scale(self) -> Scale:
        """Return a map that centres the data and scales all columns alike to about unit size."""
        assert self._known_region is not None
        center, radius = self._known_region.center, self._known_region.radius
        return Scale(center, np.full(len(center), 30 / radius))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = self._accepts_sparse
        return tags


def check_weights(sample_weight: Any, n_rows: int) -> Array | None:
    if sample_weight is None:
        return None
    weight = check_array(sample_weight, ensure_2d=False, dtype=float, input_name="sample_weight")
    if weight.shape != (n_rows,):
        raise InputError(f"sample_weight has shape {weight.shape}, not ({n_rows},).")
    if (weight < 0).any():
        raise InputError(f"sample_weight cannot be negative, but holds {weight.min()}.")
    return weight


def _check_kept(labels: Labels, kept: Array) -> None:
    if not kept.any():
        raise InputError("Every sample_weight of the labeled rows is zero.")
    is_classes = len(labels.classes) > 0 and labels.codes.ndim == 1
    if is_classes and not (totals := np.bincount(labels.codes, kept)).all():
        name = labels.classes[totals.argmin()]
        raise InputError(f"Every sample_weight of the class {name} is zero.")
