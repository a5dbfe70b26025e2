"""A fitted table model as plain data. It needs no scikit-learn, so it loads quickly."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import field, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from coensemble._engines.transforms import Record, Scale, Transform, hedge
from coensemble._model.drift import Drift, find_drift
from coensemble._model.profile import LEAST_TRUST, Profile
from coensemble._tables.features import Features, TableEncoder, as_frame
from coensemble._utils.errors import InputError
from coensemble._utils.linalg import margins, softmax, total
from coensemble._utils.statistics import rows_needed
from coensemble._utils.threads import one_thread
from coensemble._utils.typing import Array, Table

_CHUNK_ROWS = 5_000
_CHUNK_BYTES = 1_000_000
_FEW_ROWS = 500


def temper(proba: Array, inverse_temperature: float) -> Array:
    return softmax(inverse_temperature * np.log(proba + 1e-12))


def take_slice(X: Table, rows: slice) -> Table:
    return X.iloc[rows] if hasattr(X, "iloc") else X[rows]


def encode(encoder: TableEncoder | Scale, X: Table, *, embed: bool = True) -> Features:
    if isinstance(encoder, TableEncoder):
        return encoder(as_frame(X), embed=embed)
    return Features({"sparse": encoder(sparse.csr_array(X))})


class Member(Record):
    """One model of the ensemble and its weight. A `raw` one takes the table, not its features."""

    transform: Transform
    weight: float
    raw: bool = False


class ErrorRates(Record):
    """What held-out rows that represent the table say about the model's probabilities.

    `true_proba` is the sorted probability that each gave its true class. Of the rows with a
    confidence of at least `thresholds[i]`, a share of at most `errors[i]` is wrong.
    """

    true_proba: Array
    thresholds: Array
    errors: Array

    def threshold(self, max_error: float) -> float:
        """Return the lowest confidence from which at most `max_error` of the rows are wrong."""
        _check_share(max_error, "max_error")
        return float(self.thresholds[self.errors <= max_error].min(initial=np.inf))

    def why_no_threshold(self, max_error: float) -> str:
        """Return a sentence on why no confidence is high enough, and on what it would take."""
        n_rows, n_needed = len(self.true_proba), rows_needed(max_error)
        limit = f"An error of at most {100 * max_error:.3g}% cannot be guaranteed"
        if n_rows < n_needed:
            return (
                f"{limit}: that takes at least {n_needed:,} labels of rows drawn at random, and "
                f"there are {n_rows:,}."
            )
        best = np.ceil(100 * self.errors.min())
        return (
            f"{limit}: the {n_rows:,} held-out labels allow {best:.0f}% at best. It takes "
            f"the {n_needed:,} surest of them to be right, or more with a few mistakes."
        )

    def sets(self, proba: Array, coverage: float) -> Array:
        """Return sets of classes that hold the true one in `coverage` of the rows."""
        _check_share(coverage, "coverage")
        n_missed = int((len(self.true_proba) + 1) * (1 - coverage) + 1e-9)
        cutoff = self.true_proba[n_missed - 1] if n_missed else 0
        return proba >= np.minimum(cutoff, proba.max(axis=1, keepdims=True))


def _check_share(share: float, name: str) -> None:
    if not 0 < share < 1:
        raise InputError(f"{name} must be between 0 and 1; got {share}.")


class Distilled(Record):
    """A small model that imitates the members, and answers in their place where it is sure.

    It is sure of a row if its largest output reaches `threshold`, and always if that is None.
    """

    transform: Transform
    threshold: float | None


class Ensemble(Record):
    """Everything that prediction needs.

    The `encoder` of a wide sparse matrix is a mere scaling. The product of the `trust` transforms
    is below 1 for rows that are unlike the labeled ones, and the `profile` lowers it further for
    rows that are unlike the whole table.
    """

    encoder: TableEncoder | Scale
    members: list[Member]
    trust: list[Transform]
    distilled: Distilled | None = field(default=None, kw_only=True)
    profile: Profile | None = field(default=None, kw_only=True)

    @property
    def parts(self) -> tuple[TableEncoder | Scale, list[Member], list[Transform]]:
        """The fields that every kind of predictor starts with."""
        return self.encoder, self.members, self.trust

    def encode(self, X: Table, *, embed: bool = True) -> Features:
        return encode(self.encoder, X, embed=embed)

    def facing(self, X: Table) -> tuple[Self, list[Drift]]:
        """Return this predictor distrusting the broken columns of `X`, and all that changed."""
        if self.profile is None or not isinstance(self.encoder, TableEncoder):
            return self, []
        found = find_drift(self.profile, self.encoder, as_frame(X))
        names = {each.column for each in found if each.is_broken}
        broken = [j for j, column in enumerate(self.encoder.columns) if column.name in names]
        return replace(self, profile=replace(self.profile, broken=broken)), found

    def finish(self, mean: Array, encoded: Features, X: Table = None) -> Array:
        """Turn the members' weighted mean into the outputs. New rows are also given as `X`."""
        trust = [np.ones(len(mean)), *(transform(encoded).ravel() for transform in self.trust)]
        if X is not None and self.profile is not None and isinstance(self.encoder, TableEncoder):
            trust.append(self.profile.trust(self.encoder, as_frame(X)))
        return self._finish(mean, np.prod(trust, axis=0))

    def _finish(self, mean: Array, trust: Array) -> Array:
        raise NotImplementedError

    def doubt(self, outputs: Array) -> Array:
        """Return how unsure the model is of each row, from 0 to 1."""
        raise NotImplementedError

    def mean(self, X: Table, encoded: Features) -> Array:
        """Return the members' weighted mean."""
        return total(
            each.weight * each.transform(X if each.raw else encoded) for each in self.members
        )

    def _chunk_outputs(self, X: Table) -> Array:
        # Beside words, neither a distilled model nor the trust takes embeddings.
        embed = self.distilled is None or not getattr(self.encoder, "words", None)
        encoded = self.encode(X, embed=embed)
        if self.distilled is None:
            return self.finish(self.mean(X, encoded), encoded, X)
        mean, threshold = self.distilled.transform(encoded), self.distilled.threshold
        if threshold is not None and len(hard := np.flatnonzero(mean.max(axis=1) < threshold)):
            rows = encoded[hard] if embed else self.encode(as_frame(X).iloc[hard])
            mean[hard] = self.mean(None, rows)
        return self.finish(mean, encoded, X)

    def outputs(self, X: Table, n_threads: int = 1) -> Array:
        """Return a row of numbers for each row of `X`; the subclasses say which."""
        return in_chunks(self._chunk_outputs, X, n_threads)


def in_chunks(function: Callable[[Table], Array], X: Table, n_threads: int) -> Array:
    if X.shape[0] <= _FEW_ROWS:
        return function(X)
    # The chunks do not depend on the threads, or the rounding would.
    size = int(np.clip(-(-X.shape[0] // 4), _FEW_ROWS, _CHUNK_ROWS))
    if isinstance(X, pd.DataFrame):
        # The features of a long text take many times its own memory.
        row_bytes = (
            1 + X.iloc[:100].select_dtypes(exclude="number").memory_usage(deep=True).sum() // 100
        )
        size = min(size, max(100, _CHUNK_BYTES // row_bytes))
    chunks = (take_slice(X, slice(start, start + size)) for start in range(0, X.shape[0], size))
    with one_thread(), ThreadPoolExecutor(n_threads) as threads:
        return np.concatenate(list(threads.map(function, chunks)))


class Predictor(Ensemble):
    """An ensemble whose outputs are class probabilities.

    The members' mean is calibrated by `inverse_temperature`, and hedged where trust is low.
    A row's class is the one whose probability times its `class_weight` is largest.
    """

    inverse_temperature: float
    classes: Array
    class_weight: Array
    error_rates: ErrorRates

    def _finish(self, mean: Array, trust: Array) -> Array:
        proba = temper(mean, self.inverse_temperature)
        if np.ptp(self.class_weight) == 0:
            return hedge(proba, trust)
        # Far from all labels, flat probabilities are no evidence for a rare class. So there the
        # class weights fade, and what is hedged is the product that `decide` compares.
        far, weight = trust < 1, self.class_weight
        weighted = softmax(np.log(proba[far] + 1e-300) + trust[far, None] * np.log(weight))
        proba[far] = softmax(np.log(hedge(weighted, trust[far]) / weight))
        return proba

    def doubt(self, outputs: Array) -> Array:
        return 1 - margins(outputs)

    def guesses(self, outputs: Array) -> dict[str, Array]:
        """Return each row's `guess`, `confidence`, `runner_up` and nine `likeliest` classes."""
        ranked = np.argsort(-outputs * self.class_weight, axis=1, kind="stable")[:, :9]
        names = self.classes.astype(object)[ranked]
        return {
            "guess": names[:, 0],
            "confidence": outputs[np.arange(len(outputs)), ranked[:, 0]],
            "runner_up": names[:, 1],
            "likeliest": np.fromiter(names.tolist(), object),
        }

    def threshold(self, max_error: float) -> float:
        """Return the confidence from which at most `max_error` of the rows are wrong."""
        threshold = self.error_rates.threshold(max_error)
        if self.profile is None:
            return threshold
        # No guarantee holds for rows that are unlike the table, so they must stay below it.
        return max(threshold, LEAST_TRUST + (1 - LEAST_TRUST) / len(self.classes) + 1e-9)

    def decide(self, proba: Array) -> Array:
        """Return the position in `classes` of each row's class."""
        return (proba * self.class_weight).argmax(axis=1)


class NumberPredictor(Ensemble):
    """An ensemble whose two outputs are a number and the typical size of its error.

    The members predict in standard units, which `unit` and `center` undo. `spread` gives the
    size of the error from the prediction; it grows where trust is low. `scores` are the sorted
    errors of held-out rows, as multiples of that size; without any, intervals are unbounded.
    Numbers and intervals stay between `lowest` and `highest`, where the target has such limits.
    """

    center: float
    unit: float
    spread: Transform
    scores: Array
    lowest: float | None = None
    highest: float | None = None

    def within_limits(self, values: Array) -> Array:
        low, high = self.lowest, self.highest
        return values.clip(-np.inf if low is None else low, np.inf if high is None else high)

    def _finish(self, mean: Array, trust: Array) -> Array:
        spread = self.spread(mean)[:, 0] / np.sqrt(trust)
        return np.c_[self.within_limits(self.center + self.unit * mean[:, 0]), self.unit * spread]

    def doubt(self, outputs: Array) -> Array:
        return np.sqrt(outputs[:, 1] / (outputs[:, 1].max() + 1e-300))

    def guesses(self, outputs: Array) -> dict[str, Array]:
        return {"guess": outputs[:, 0]}

    def intervals(self, outputs: Array, coverage: float) -> Array:
        """Return the ends of intervals that hold the truth in `coverage` of the rows."""
        _check_share(coverage, "coverage")
        if (n := len(self.scores)) == 0:
            unbounded = np.where(outputs[:, 1:] > 0, [-np.inf, np.inf], outputs[:, :1])
            return self.within_limits(unbounded)
        # Beyond the largest held-out error, the tail is taken to be exponential.
        beyond = max(np.log(1 / (n + 1) / (1 - coverage)), 0) * self.scores.mean()
        reach = np.interp(coverage * (n + 1), np.arange(n + 1), np.r_[0, self.scores]) + beyond
        return self.within_limits(outputs[:, :1] + reach * outputs[:, 1:] * [-1, 1])
