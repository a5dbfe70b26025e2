"""Multinomial naive Bayes, fitted by expectation maximisation."""

from dataclasses import dataclass
from numbers import Integral

import numpy as np
from scipy import sparse

from coensemble._engines.transforms import Linear
from coensemble._utils.checks import check_not_negative, check_option, check_positive
from coensemble._utils.errors import InputError
from coensemble._utils.linalg import dense, one_hot, softmax
from coensemble._utils.typing import Array, Matrix
from coensemble.base import SemiSupervisedClassifier, TrainingSet

_KNOTS = 8


@dataclass(kw_only=True, eq=False, repr=False)
class NaiveBayesEMClassifier(SemiSupervisedClassifier):
    """Naive Bayes for word counts, with the classes of unlabeled texts as hidden variables.

    Helps on sparse counts or TF-IDF when each class is about one topic and labels are few. With
    many labels, or classes that cut across topics, the unlabeled rows hurt; lower their weight
    then.

    A table that is not counts is read as if each cell were a word that names its range: its weight
    is shared between the two nearest of eight evenly spaced values of its column.

    Parameters
    ----------
    alpha : float, default=0.1
        The count that is added for each word and class. The paper uses 1.
    unlabeled_weight : float, default=None
        The weight of an unlabeled row (λ), where a labeled one has 1. None means 0.1 for counts,
        and 0.01 for other tables, which fit the model less well.
    n_iter : int, default=10
        Rounds of expectation maximisation, which start from the supervised model.
    counts : bool, default=None
        Whether `X` holds counts. None takes it so if no cell is negative and at least half are 0.

    Attributes
    ----------
    counts_ : bool
        How `X` was read.
    feature_log_prob_ : ndarray of shape (n_classes, n_words)
        The log probability of each word in each class.
    classes_, transduction_, label_distributions_ : ndarray
        See `coensemble.base.SemiSupervisedClassifier`.

    References
    ----------
    Nigam, McCallum, Thrun and Mitchell, "Text classification from labeled and unlabeled documents
    using EM", 2000.

    Examples
    --------
    >>> X = [[2, 0, 0, 0], [1, 1, 0, 0], [0, 2, 0, 0], [0, 0, 0, 2], [0, 0, 1, 1], [0, 0, 2, 0]]
    >>> y = ["sport", None, None, "trade", None, None]
    >>> NaiveBayesEMClassifier().fit(X, y).transduction_.tolist()
    ['sport', 'sport', 'sport', 'trade', 'trade', 'trade']
    """

    alpha: float = 0.1
    unlabeled_weight: float | None = None
    n_iter: int = 10
    counts: bool | None = None

    def _fit(self, data: TrainingSet) -> None:
        check_positive(self, "alpha")
        check_positive(self, "n_iter", kind=Integral)
        if self.unlabeled_weight is not None:
            check_not_negative(self, "unlabeled_weight")
        check_option(self.counts, "counts", [None, True, False])
        X, n_labeled = data.X[data.rows], len(data.y)
        filled = data.weight(data.rows) @ (X != 0).sum(axis=1) / data.weight(data.rows).sum()
        self.counts_ = self.counts
        if self.counts is None:
            self.counts_ = bool(X.min() >= 0 and 2 * filled <= X.shape[1])
        self._low, self._high = (dense(end(axis=0)).ravel() for end in (X.min, X.max))
        words = self._words(X)
        mass = np.zeros((X.shape[0], len(data.classes)))
        mass[:n_labeled] = one_hot(data.y, len(data.classes), data.weight(data.labeled))
        factor = self.unlabeled_weight
        factor = (0.1 if self.counts_ else 0.01) if factor is None else factor
        weight = factor * data.weight(data.unlabeled)[:, None]
        self._maximize(words, mass)
        for _ in range(self.n_iter if weight.any() else 0):
            mass[n_labeled:] = weight * softmax(self._transform(words)[n_labeled:])
            self._maximize(words, mass)

    def _maximize(self, words: Matrix, mass: Array) -> None:
        counts = words.T @ mass + self.alpha
        self._transform = Linear(np.log(counts / counts.sum(axis=0)), np.log(mass.sum(axis=0)))
        self.feature_log_prob_ = self._transform.weights.T

    def _words(self, X: Matrix) -> Matrix:
        if self.counts_:
            if X.min() < 0:
                raise InputError(f"X holds {X.min()}, but was read as counts. Set counts=False.")
            return X
        extent = np.where(self._high > self._low, self._high - self._low, np.inf)
        place = np.clip((dense(X) - self._low) / extent, 0, 1 - 1e-9) * (_KNOTS - 1)
        below = place.astype(np.int32) + _KNOTS * np.arange(X.shape[1], dtype=np.int32)
        shares, words = np.dstack([1 - place % 1, place % 1]), np.dstack([below, below + 1])
        starts = np.arange(0, words.size + 1, 2 * X.shape[1])
        shape = (X.shape[0], _KNOTS * X.shape[1])
        return sparse.csr_array((shares.ravel(), words.ravel(), starts), shape=shape)

    def _predict_proba(self, X: Matrix) -> Array:
        return softmax(self._transform(self._words(X)))
