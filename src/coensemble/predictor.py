"""A fitted table model as plain data. It needs no scikit-learn, so it loads quickly."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import field

import numpy as np
from scipy import sparse

from coensemble._linalg import softmax, total
from coensemble._threads import one_thread
from coensemble._typing import Array, Matrix, Table
from coensemble.forms import Form, Plain, Scale, hedge
from coensemble.tables import Encoder, as_frame

_CHUNK_ROWS = 5_000
_FEW_ROWS = 500


def sharpen(proba: Array, sharpness: float) -> Array:
    return softmax(sharpness * np.log(proba + 1e-12))


def take_slice(X: Table, rows: slice) -> Table:
    return X.iloc[rows] if hasattr(X, "iloc") else X[rows]


class Member(Plain):
    """A form from rows to probabilities or a number, and its weight. `raw` rows are not encoded."""

    form: Form
    weight: float
    raw: bool = False


class Assurance(Plain):
    """What held-out rows say about the model's probabilities.

    `true_proba` is the sorted probability that each gave its true class. Of the rows with a
    confidence of at least `thresholds[i]`, a share of about `errors[i]` is wrong.
    """

    true_proba: Array
    thresholds: Array
    errors: Array

    def _check(self, share: float, name: str) -> None:
        if not 0 < share < 1:
            raise ValueError(f"{name} must be between 0 and 1; got {share}.")
        if len(self.true_proba) == 0:
            raise ValueError(f"{name} needs an accuracy estimate, and there are too few labels.")

    def threshold(self, max_error: float) -> float:
        """The lowest confidence from which at most `max_error` of the rows are wrong."""
        self._check(max_error, "max_error")
        return float(self.thresholds[self.errors <= max_error].min(initial=np.inf))

    def sets(self, proba: Array, coverage: float) -> Array:
        """For each row, the classes of a set that holds the true one in `coverage` of the rows."""
        self._check(coverage, "coverage")
        n_missed = int((len(self.true_proba) + 1) * (1 - coverage) + 1e-9)
        cutoff = self.true_proba[n_missed - 1] if n_missed else 0
        return proba >= np.minimum(cutoff, proba.max(axis=1, keepdims=True))


class Shortcut(Plain):
    """A small model that imitates the members, and answers in their place where it is sure.

    It is sure of a row if its largest output reaches `threshold`, and always if that is None.
    """

    form: Form
    threshold: float | None


class Ensemble(Plain):
    """Everything that prediction needs.

    The `encoder` of a wide sparse matrix is a mere scaling. The product of the `trust` forms is
    below 1 for rows that are unlike the labeled ones.
    """

    encoder: Encoder | Scale
    members: list[Member]
    trust: list[Form]
    shortcut: Shortcut | None = field(default=None, kw_only=True)

    def encode(self, X: Table) -> Matrix:
        if isinstance(self.encoder, Encoder):
            return self.encoder(as_frame(X))
        return self.encoder(sparse.csr_array(X))

    def finish(self, mean: Array, encoded: Matrix) -> Array:
        """From the members' weighted mean to the outputs."""
        return self._finish(mean, np.prod([form(encoded).ravel() for form in self.trust], axis=0))

    def _finish(self, mean: Array, trust: Array) -> Array:
        raise NotImplementedError

    def mean(self, X: Table, encoded: Matrix) -> Array:
        """The members' weighted mean."""
        return total(each.weight * each.form(X if each.raw else encoded) for each in self.members)

    def _chunk_outputs(self, X: Table) -> Array:
        encoded = self.encode(X)
        if self.shortcut is None:
            return self.finish(self.mean(X, encoded), encoded)
        mean, threshold = self.shortcut.form(encoded), self.shortcut.threshold
        if threshold is not None and len(hard := np.flatnonzero(mean.max(axis=1) < threshold)):
            mean[hard] = self.mean(None, encoded[hard])
        return self.finish(mean, encoded)

    def outputs(self, X: Table, n_threads: int = 1) -> Array:
        """A row of numbers for each row of `X`; the subclasses say which."""
        return in_chunks(self._chunk_outputs, X, n_threads)


def in_chunks(function: Callable[[Table], Array], X: Table, n_threads: int) -> Array:
    if X.shape[0] <= _FEW_ROWS:
        return function(X)
    # The chunks do not depend on the threads, or the rounding would.
    size = int(np.clip(-(-X.shape[0] // 4), _FEW_ROWS, _CHUNK_ROWS))
    chunks = (take_slice(X, slice(start, start + size)) for start in range(0, X.shape[0], size))
    with one_thread(), ThreadPoolExecutor(n_threads) as threads:
        return np.concatenate(list(threads.map(function, chunks)))


class Predictor(Ensemble):
    """An ensemble whose outputs are class probabilities.

    The members' mean is calibrated by `sharpness`, and hedged where trust is low. A row's class
    is the one whose probability times its `preference` is largest.
    """

    sharpness: float
    classes: Array
    preference: Array
    assurance: Assurance

    def _finish(self, mean: Array, trust: Array) -> Array:
        return hedge(sharpen(mean, self.sharpness), trust)

    def decide(self, proba: Array) -> Array:
        """The position in `classes` of each row's class."""
        return (proba * self.preference).argmax(axis=1)


class NumberPredictor(Ensemble):
    """An ensemble whose two outputs are a number and the typical size of its error.

    The members predict in standard units, which `unit` and `center` undo. `spread` gives the
    size of the error from the prediction; it grows where trust is low. `scores` are the sorted
    errors of held-out rows, as multiples of that size.
    """

    center: float
    unit: float
    spread: Form
    scores: Array

    def _finish(self, mean: Array, trust: Array) -> Array:
        spread = self.spread(mean)[:, 0] / np.sqrt(trust)
        return np.c_[self.center + self.unit * mean[:, 0], self.unit * spread]

    def intervals(self, outputs: Array, coverage: float) -> Array:
        """The low and high end of intervals that hold the truth in `coverage` of the rows."""
        if not 0 < coverage < 1:
            raise ValueError(f"coverage must be between 0 and 1; got {coverage}.")
        n = len(self.scores)
        # Beyond the largest held-out error, the tail is taken to be exponential.
        beyond = max(np.log(1 / (n + 1) / (1 - coverage)), 0) * self.scores.mean()
        reach = np.interp(coverage * (n + 1), np.arange(n + 1), np.r_[0, self.scores]) + beyond
        return outputs[:, :1] + reach * outputs[:, 1:] * [-1, 1]
