"""Multinomial naive Bayes, fitted by expectation maximisation."""

from dataclasses import dataclass
from functools import cached_property
from numbers import Integral

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import log_softmax

from coensemble._engines.transforms import Linear
from coensemble._utils.checks import check_not_negative, check_option, check_positive
from coensemble._utils.errors import InputError
from coensemble._utils.linalg import dense, one_hot, softmax
from coensemble._utils.statistics import clearly_best
from coensemble._utils.typing import Array, Matrix
from coensemble.base import SemiSupervisedClassifier, TrainingSet

_KNOTS = 8
_WEIGHTS = (0.0, 0.01, 0.1, 1.0)


def _logs(counts: Array) -> Array:
    return np.log(counts / counts.sum(axis=0))


@dataclass(frozen=True, eq=False)
class _Rows:
    """The word counts and weights of the labeled and of the unlabeled rows."""

    labeled: sparse.csr_array
    y: Array
    weight: Array
    unlabeled: sparse.csr_array
    unlabeled_weight: Array

    @cached_property
    def mass(self) -> Array:
        return one_hot(self.y, self.y.max() + 1, self.weight)

    def left_out(self, counts: Array) -> Array:
        """Return each labeled row's log likelihoods, from `counts` without its own words."""
        scores, cells, share = (
            self.labeled @ _logs(counts),
            self.labeled.tocoo(),
            np.minimum(self.weight, 1),
        )
        rest = counts[cells.col, self.y[cells.row]] - share[cells.row] * cells.data
        lengths = self.labeled.sum(axis=1)
        own = np.bincount(cells.row, cells.data * np.log(rest), len(self.y))
        scores[np.arange(len(self.y)), self.y] = own - lengths * np.log(
            counts.sum(axis=0)[self.y] - share * lengths
        )
        return scores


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
        The weight of an unlabeled row (λ), where a labeled one has 1. None means 0.1 for counts of
        more words than there are labels, and otherwise 0, unless one of 0, 0.01, 0.1 and 1 clearly
        predicts each label better when that is left out.
    n_iter : int, default=10
        Rounds of expectation maximisation, which start from the supervised model.
    counts : bool, default=None
        Whether `X` holds counts. None takes it so if no cell is negative and at least half are 0.
    hybrid : bool, default=False
        Whether the unlabeled rows instead get a model of their own, which corrects the labeled
        one's bias. The two are weighted to predict the labels best (Fujino, Ueda and Saito, 2005).

    Attributes
    ----------
    unlabeled_weight_ : float
        The weight that was used; for the hybrid, that of the correction beside the labeled model.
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
    hybrid: bool = False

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
        words = sparse.csr_array(self._words(X))
        rows = _Rows(
            words[:n_labeled],
            data.y,
            data.weight(data.labeled),
            words[n_labeled:],
            data.weight(data.unlabeled),
        )
        if self.hybrid:
            self._transform = self._fit_hybrid(rows)
        else:
            options = _WEIGHTS if self.unlabeled_weight is None else [self.unlabeled_weight]
            fits = [self._fit_em(rows, factor) for factor in options]
            # A few labels cannot tell the options apart, and then the usual one stays.
            has_rare_words = self.counts_ and X.shape[1] > rows.weight.sum()
            usual = _WEIGHTS.index(0.1) if has_rare_words and len(options) > 1 else 0
            best = clearly_best(np.array([losses for _, losses in fits]), rows.weight, usual)
            self._transform, self.unlabeled_weight_ = fits[best][0], options[best]
        self.feature_log_prob_ = self._transform.weights.T

    def _fit_em(self, rows: "_Rows", factor: float) -> tuple[Linear, Array]:
        """Return the model for this weight of unlabeled rows, and its leave-one-out losses."""
        counts, sizes = given = rows.labeled.T @ rows.mass + self.alpha, rows.mass.sum(axis=0)
        for _ in range(self.n_iter if factor and len(rows.unlabeled_weight) else 0):
            mass = (
                factor
                * rows.unlabeled_weight[:, None]
                * softmax(rows.unlabeled @ _logs(counts) + np.log(sizes))
            )
            counts, sizes = given[0] + rows.unlabeled.T @ mass, given[1] + mass.sum(axis=0)
        scores = rows.left_out(counts) + np.log(sizes)
        # Naive Bayes is overconfident, so each model is judged at its own best temperature.
        scale = 1 / (np.average(scores.std(axis=1), weights=rows.weight) + 1e-12)
        losses = (
            ((softmax(t * scale * scores) - (rows.mass > 0)) ** 2).sum(axis=1)
            for t in 2.0 ** np.arange(-1, 6)
        )
        return Linear(_logs(counts), np.log(sizes)), min(losses, key=rows.weight.dot)

    def _fit_hybrid(self, rows: "_Rows") -> Linear:
        counts, sizes = rows.labeled.T @ rows.mass + self.alpha, rows.mass.sum(axis=0)
        start, own = np.r_[1, 0, np.log(sizes / sizes.sum())], rows.left_out(counts)
        model, found = Linear(_logs(counts), start[2:]), start

        def loss(theta: Array, scores: Array) -> tuple[float, Array]:
            logs = log_softmax(scores @ theta[:2] + theta[2:], axis=1)
            slope = rows.weight[:, None] * np.exp(logs) - rows.mass
            gradient = np.r_[np.tensordot(slope, scores, 2), slope.sum(axis=0)] + theta - start
            return ((theta - start) ** 2).sum() / 2 - (rows.mass * logs).sum(), gradient

        for _ in range(self.n_iter):
            mass = rows.unlabeled_weight[:, None] * softmax(model(rows.unlabeled))
            correction = _logs(rows.unlabeled.T @ mass + self.alpha)
            scores, bounds = (
                np.dstack([own, rows.labeled @ correction]),
                [(1e-6, None), (0, None), *[(None, None)] * len(sizes)],
            )
            found = minimize(loss, found, (scores,), "L-BFGS-B", True, bounds=bounds).x
            model = Linear(found[0] * _logs(counts) + found[1] * correction, found[2:])
        self.unlabeled_weight_ = float(found[1] / found[0])
        return model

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
