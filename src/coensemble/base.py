"""The base class of every classifier: validation, unlabeled rows, and prediction."""

import logging
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils import Tags, _safe_indexing, check_array, check_consistent_length
from sklearn.utils.validation import check_is_fitted, validate_data

from coensemble._labels import Labels, read_labels, read_truth
from coensemble._linalg import one_hot
from coensemble._typing import Array, Table
from coensemble.forms import Scale, fit_region, hedge
from coensemble.limits import MAX_CLASSES, check_limit

logger = logging.getLogger("coensemble")


def take(X: Table, rows: Array) -> Table:
    """Some rows of an array, sparse matrix or frame, in the same kind of container."""
    return X[rows] if isinstance(X, np.ndarray) else _safe_indexing(X, rows)


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """What a method learns from.

    `labeled` and `unlabeled` index the rows of `X`. `y` holds the classes of the labeled rows
    as `0 .. len(classes) - 1`. Rows with a weight of zero are in neither list, and nor are
    unlabeled rows so far from all others that they would only distort a model.
    """

    X: Table
    labeled: Array
    unlabeled: Array
    y: Array
    classes: Array
    sample_weight: Array | None

    @property
    def rows(self) -> Array:
        """The labeled rows, then the unlabeled ones."""
        return np.concatenate([self.labeled, self.unlabeled])

    def given_weight(self, rows: Array) -> Array | None:
        """The weights to pass on to a base learner, which may not take any."""
        return None if self.sample_weight is None else self.sample_weight[rows]

    def weight(self, rows: Array) -> Array:
        return np.ones(len(rows)) if self.sample_weight is None else self.sample_weight[rows]


class SemiSupervisedClassifier(ClassifierMixin, BaseEstimator, ABC):
    """Base class of classifiers that learn from labeled and unlabeled rows.

    A method implements `_fit` and `_predict_proba`. This class checks the input, finds the
    unlabeled rows, numbers the classes, and derives everything else.

    Missing values in `y` (None, NaN, NA, blank text) mark the unlabeled rows, and -1 is then a
    class like any other. If `y` has none, -1 marks them, as in scikit-learn.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The classes, in the type they were given in.
    transduction_ : ndarray of shape (n_rows,)
        A label for every row passed to `fit`; the given ones are unchanged.
    label_distributions_ : ndarray of shape (n_rows, n_classes)
        The class probabilities of those rows; 1 for a given label.
    """

    _dtype: type = np.float64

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
        data, labels = self._read(X, y, sample_weight)
        self._fit(data)
        return self._fill(data, labels)

    def predict_proba(self, X: Table) -> Array:
        """The probability of each class in `classes_`, for each row of `X`."""
        check_is_fitted(self)
        X = self._check_X(X, reset=False)
        return self._hedge(X, self._predict_proba(X))

    def predict(self, X: Table) -> Array:
        """The class of each row of `X`."""
        codes = self._decide(self.predict_proba(X))
        return self.classes_[codes]

    def score(self, X: Table, y: Any, sample_weight: Any = None) -> float:
        """The accuracy on the labeled rows of `X`."""
        predicted = self.predict(X)
        check_consistent_length(predicted, y, sample_weight)
        rows, truth = read_truth(y, self.classes_)
        weight = None if sample_weight is None else np.asarray(sample_weight)[rows]
        return accuracy_score(truth, predicted[rows], sample_weight=weight)

    @abstractmethod
    def _fit(self, data: TrainingSet) -> None: ...

    @abstractmethod
    def _predict_proba(self, X: Table) -> Array: ...

    def _transduce(self, data: TrainingSet) -> Array:
        """The probabilities of the unlabeled rows; transductive methods know them already."""
        return self._predict_proba(take(data.X, data.unlabeled))

    def _decide(self, proba: Array) -> Array:
        return proba.argmax(axis=1)

    @property
    def _needs_numbers(self) -> bool:
        """Whether `X` must be numeric. If not, it reaches `_fit` in the container it came in."""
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

    def _read(self, X: Table, y: Any, sample_weight: Any) -> tuple[TrainingSet, Labels]:
        X = self._check_X(X, reset=True)
        labels = read_labels(y)
        if X.shape[0] != labels.n_rows:
            raise ValueError(f"X has {X.shape[0]} rows but y has {labels.n_rows}.")
        _check_classes(labels)
        for note in labels.notes:
            logger.warning(note)
        self.classes_ = labels.classes
        weight = _check_weights(sample_weight, labels)
        counts = np.ones(labels.n_rows, dtype=bool) if weight is None else weight > 0
        kept = counts[labels.rows]
        counts[labels.rows] = False
        unlabeled = np.flatnonzero(counts)
        data = TrainingSet(
            X, labels.rows[kept], unlabeled, labels.codes[kept], labels.classes, weight
        )
        self._known_region = None
        if self._needs_numbers:
            self._known_region = fit_region(X[data.rows], len(data.y))
            data = replace(data, unlabeled=unlabeled[self._known_region(X[unlabeled]) > 0.1])
        return data, labels

    def _fill(self, data: TrainingSet, labels: Labels) -> Self:
        proba = np.zeros((labels.n_rows, len(self.classes_)))
        if len(data.unlabeled):
            proba[data.unlabeled] = self._transduce(data)
        is_left = np.ones(labels.n_rows, dtype=bool)
        is_left[labels.rows] = is_left[data.unlabeled] = False
        if is_left.any():
            proba[is_left] = self._predict_proba(take(data.X, np.flatnonzero(is_left)))
        proba = self._hedge(data.X, proba)
        proba[labels.rows] = one_hot(labels.codes, len(self.classes_))
        self.label_distributions_ = proba
        self.transduction_ = self.classes_[self._decide(proba)]
        self.transduction_[labels.rows] = labels.given
        return self

    def _hedge(self, X: Table, proba: Array) -> Array:
        """Move rows far outside the training data towards equal odds, keeping their class."""
        if self._known_region is None:
            return proba
        return hedge(proba, self._known_region(X))

    def _unit_scale(self) -> Scale:
        """A map that keeps the shape of the data and brings it to about unit size."""
        assert self._known_region is not None
        center, radius = self._known_region.center, self._known_region.radius
        return Scale(center, np.full(len(center), 30 / radius))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def _check_classes(labels: Labels) -> None:
    if len(labels.classes) == 0:
        raise ValueError("No row has a label. Label a few rows of each class.")
    if labels.classes.dtype.kind == "f" and not all(map(float.is_integer, labels.classes.tolist())):
        raise ValueError("Unknown label type: y is continuous, and a classifier needs classes.")
    check_limit(len(labels.classes), MAX_CLASSES, "classes")
    if len(labels.classes) == 1:
        raise ValueError(
            f"Only one class is labeled ({labels.classes[0]}). Label rows of another class too."
        )


def _check_weights(sample_weight: Any, labels: Labels) -> Array | None:
    if sample_weight is None:
        return None
    weight = check_array(sample_weight, ensure_2d=False, dtype=float, input_name="sample_weight")
    if weight.shape != (labels.n_rows,):
        raise ValueError(f"sample_weight has shape {weight.shape}, not ({labels.n_rows},).")
    if (weight < 0).any():
        raise ValueError(f"sample_weight cannot be negative, but holds {weight.min()}.")
    totals = np.bincount(labels.codes, weight[labels.rows])
    if not totals.all():
        name = labels.classes[totals.argmin()]
        raise ValueError(f"Every sample_weight of the class {name} is zero.")
    return weight
