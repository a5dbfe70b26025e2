"""A fitted table model as plain data. It needs no scikit-learn, so it loads quickly."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from coensemble._linalg import softmax, total
from coensemble._typing import Array, Matrix, Table
from coensemble.forms import Form, Plain, Scale, hedge
from coensemble.tables import Encoder, as_frame

_CHUNK_ROWS = 5_000


def sharpen(proba: Array, sharpness: float) -> Array:
    return softmax(sharpness * np.log(proba + 1e-12))


def take_slice(X: Table, rows: slice) -> Table:
    return X.iloc[rows] if hasattr(X, "iloc") else X[rows]


class Member(Plain):
    """A form from rows to probabilities, and its weight. `raw` rows have not been encoded."""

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


class Predictor(Plain):
    """Everything that prediction needs.

    The `encoder` of a wide sparse matrix is a mere scaling. The members' weighted mean is
    calibrated by `sharpness`, and hedged by the product of the `trust` forms. A row's class is
    the one whose probability times its `preference` is largest.
    """

    encoder: Encoder | Scale
    members: list[Member]
    sharpness: float
    trust: list[Form]
    classes: Array
    preference: Array
    assurance: Assurance

    def encode(self, X: Table) -> Matrix:
        if isinstance(self.encoder, Encoder):
            return self.encoder(as_frame(X))
        return self.encoder(sparse.csr_array(X))

    def finish(self, mean: Array, encoded: Matrix) -> Array:
        """From the members' weighted mean to the final probabilities."""
        trust = np.prod([form(encoded).ravel() for form in self.trust], axis=0)
        return hedge(sharpen(mean, self.sharpness), trust)

    def _chunk_proba(self, X: Table) -> Array:
        encoded = self.encode(X)
        mean = total(each.weight * each.form(X if each.raw else encoded) for each in self.members)
        return self.finish(mean, encoded)

    def predict_proba(self, X: Table, n_threads: int = 1) -> Array:
        starts = range(0, X.shape[0], _CHUNK_ROWS)
        chunks = (take_slice(X, slice(start, start + _CHUNK_ROWS)) for start in starts)
        if len(starts) <= 1 and n_threads > 1:
            return self._chunk_proba(X)
        with threadpool_limits(1), ThreadPoolExecutor(n_threads) as threads:
            return np.concatenate(list(threads.map(self._chunk_proba, chunks)))

    def decide(self, proba: Array) -> Array:
        """The position in `classes` of each row's class."""
        return (proba * self.preference).argmax(axis=1)
