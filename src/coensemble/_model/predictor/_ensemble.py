"""What every predictor is: an encoder, weighted members, and the trust in a row."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import field, replace
from typing import ClassVar, Self

import numpy as np
import pandas as pd
from scipy import sparse

from coensemble._engines.transforms import Record, Scale, Transform
from coensemble._model.drift import Drift, find_drift
from coensemble._model.profile import Profile
from coensemble._tables.features import Features, TableEncoder, as_frame
from coensemble._utils.linalg import total
from coensemble._utils.threads import one_thread
from coensemble._utils.typing import Array, Table

_CHUNK_ROWS = 5_000
_CHUNK_BYTES = 1_000_000
_FEW_ROWS = 500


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

    #: "classification", "regression" or "tags".
    task: ClassVar[str]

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

    def guesses(self, outputs: Array) -> dict[str, Array]:
        """Return each row's `guess`, and what else is known about it."""
        raise NotImplementedError

    def mean(self, X: Table, encoded: Features) -> Array:
        """Return the members' weighted mean."""
        return total(
            each.weight * each.transform(X if each.raw else encoded) for each in self.members
        )

    def outputs_from(self, encoded: Features, X: Table = None) -> Array:
        """Return the members' outputs for rows that are encoded already."""
        return self.finish(self.mean(X, encoded), encoded, X)

    def _chunk_outputs(self, X: Table) -> Array:
        # Beside words, neither a distilled model nor the trust takes embeddings.
        embed = self.distilled is None or not getattr(self.encoder, "words", None)
        encoded = self.encode(X, embed=embed)
        if self.distilled is None:
            return self.outputs_from(encoded, X)
        mean, threshold = self.distilled.transform(encoded), self.distilled.threshold
        if threshold is not None and len(hard := np.flatnonzero(mean.max(axis=1) < threshold)):
            rows = encoded[hard] if embed else self.encode(as_frame(X).iloc[hard])
            mean[hard] = self.mean(None, rows)
        return self.finish(mean, encoded, X)

    def outputs(self, X: Table, n_threads: int = 1) -> Array:
        """Return a row of numbers for each row of `X`; the subclasses say which."""
        return in_chunks(self._chunk_outputs, X, n_threads)


def outputs_of_all(predictors: Sequence[Ensemble], X: Table, n_threads: int) -> list[Array]:
    """Return the outputs of predictors that have the same encoder, encoding `X` only once."""
    if len(predictors) == 1 or all(each.distilled for each in predictors):
        return [each.outputs(X, n_threads) for each in predictors]
    widths: dict[int, int] = {}

    def side_by_side(rows: Table) -> Array:
        encoded = predictors[0].encode(rows)
        outputs = [each.outputs_from(encoded, rows) for each in predictors]
        widths.update(enumerate(each.shape[1] for each in outputs))
        return np.hstack(outputs)

    together = in_chunks(side_by_side, X, n_threads)
    return np.hsplit(together, np.cumsum(list(widths.values()))[:-1])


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
