"""The base class of every classifier."""

from abc import abstractmethod
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils import check_consistent_length
from sklearn.utils.validation import check_is_fitted

from coensemble._engines.transforms import hedge
from coensemble._tables.labels import Labels, read_labels, read_truth, tags_hint
from coensemble._utils.errors import InputError
from coensemble._utils.limits import MAX_CLASSES, check_limit
from coensemble._utils.linalg import one_hot
from coensemble._utils.typing import Array, Table
from coensemble.base._data import TrainingSet
from coensemble.base._estimator import SemiSupervisedEstimator


class SemiSupervisedClassifier(ClassifierMixin, SemiSupervisedEstimator):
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
    fallbacks_ : list of str
        A sentence for each way in which `fit` had to depart from the method. Each is also logged.
    """

    def predict_proba(self, X: Table) -> Array:
        """Return the probability of each class in `classes_`, for each row of `X`."""
        check_is_fitted(self)
        X = self._check_X(X, reset=False)
        return self._hedge(X, self._predict_proba(X))

    def predict(self, X: Table) -> Array:
        """Return the class of each row of `X`."""
        codes = self._decide(self.predict_proba(X))
        return self.classes_[codes]

    def score(self, X: Table, y: Any, sample_weight: Any = None) -> float:
        """Return the accuracy on the labeled rows of `X`."""
        predicted = self.predict(X)
        check_consistent_length(predicted, y, sample_weight)
        rows, truth = read_truth(y, self.classes_)
        weight = None if sample_weight is None else np.asarray(sample_weight)[rows]
        return accuracy_score(truth, predicted[rows], sample_weight=weight)

    @abstractmethod
    def _predict_proba(self, X: Table) -> Array: ...

    def _outputs(self, X: Table) -> Array:
        return self._predict_proba(X)

    def _decide(self, proba: Array) -> Array:
        return proba.argmax(axis=1)

    def _read_labels(self, y: Any) -> Labels:
        labels = read_labels(y)
        _check_classes(labels)
        if len(labels.classes) == 1:
            self._check_single_class(labels.classes.tolist()[0])
        self.classes_ = labels.classes
        return labels

    def _check_single_class(self, name: Any) -> None:
        raise InputError(f"Only one class is labeled ({name}). Label rows of another class too.")

    def _fill(self, data: TrainingSet, labels: Labels) -> Self:
        proba = self._fill_gaps(data, labels, np.zeros((labels.n_rows, len(self.classes_))))
        # In a user's own graph it is the edges, not the features, that make a row near.
        proba = self._hedge(data.X, proba) if data.edges is None else proba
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


def _check_classes(labels: Labels) -> None:
    if len(labels.classes) == 0:
        raise InputError("No row has a label. Label a few rows of each class.")
    if labels.classes.dtype.kind == "f" and not all(map(float.is_integer, labels.classes.tolist())):
        raise InputError("Unknown label type: y is continuous, and a classifier needs classes.")
    try:
        check_limit(len(labels.classes), MAX_CLASSES, "classes")
    except InputError as error:
        raise InputError(" ".join([str(error), *tags_hint(labels.classes)])) from None
