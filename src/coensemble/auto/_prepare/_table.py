"""A table as encoded rows. Nothing here depends on what the labels are."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from coensemble._engines.transforms import Scale
from coensemble._model.predictor import Ensemble, encode, in_chunks
from coensemble._tables.columns import Column, Conventions, decide_kinds, is_sentences
from coensemble._tables.features import Features, TableEncoder, as_frame
from coensemble._utils.errors import InputError
from coensemble._utils.linalg import dense
from coensemble._utils.spelling import require_name
from coensemble._utils.typing import Array, Matrix, Table
from coensemble.auto._prepare._encoding import Encoded, encode_table, pool_size
from coensemble.auto._resources import Resources
from coensemble.base import take

# A sparse matrix with more columns than this stays sparse.
_MAX_DENSIFIED = 500
_BATCH_ROWS = 1000


@dataclass(frozen=True)
class TableOptions:
    """What the user has said about the table, and which of it the search is to see."""

    kinds: Mapping[str, str] = field(default_factory=dict)
    conventions: Conventions = field(default_factory=Conventions)
    group_column: str | None = None
    time_column: str | None = None
    groups: Any = None
    use_unlabeled: bool = True
    #: Whether a candidate needs the rows as the user gave them.
    keep_table: bool = False
    encoder: str | None = None
    #: With several targets, the labeled rows of each.
    labeled_sets: Sequence[Array] = ()


@dataclass(frozen=True, eq=False)
class EncodedTable:
    """The `features` of some `rows` of the table `X`, and how they were encoded."""

    X: Table
    rows: Array
    features: Features
    encoder: TableEncoder | Scale
    columns: list[Column]
    #: What the table holds, which decides the portfolio.
    contents: set[str]
    #: The estimated time of the encoding, on one core.
    seconds: float
    fallbacks: list[str]
    #: More rows that have been encoded, but are not learned from.
    others: "EncodedTable | None" = None
    #: Which rows of `X` are a random sample of a larger table; None if all are.
    is_drawn: Array | None = None

    @property
    def sources(self) -> Array:
        """For each dense feature, the position of its column among the encoder's."""
        return getattr(self.encoder, "sources", np.zeros(0, dtype=int))

    @property
    def encoder_names(self) -> dict[str, str]:
        """The name of the pretrained encoder of each column that has one."""
        return {name: each.name for name, each in getattr(self.encoder, "encoders", {}).items()}

    @property
    def is_measured(self) -> Array:
        """Which dense features, or which columns of a wide sparse matrix, are not about a text.

        The words and the length of a text vary freely, however alike the labeled texts are.
        """
        if not isinstance(self.encoder, TableEncoder):
            return np.ones(len(self.encoder.factor), dtype=bool)
        is_text = np.array([each.kind == "text" for each in self.encoder.columns])
        return ~is_text[self.encoder.sources]

    def describe_columns(self) -> list[dict[str, str]]:
        return [{"name": c.name, "kind": c.kind, "reason": c.reason} for c in self.columns]

    def including(self, rows: Array) -> Self:
        """Return this table with those of `rows` that it lacks encoded too, at its end."""
        if len(new := np.setdiff1d(rows, self.rows)) == 0:
            return self
        features = self.features.followed_by(self.features_of(new))
        return replace(self, rows=np.r_[self.rows, new], features=features)

    def has(self, rows: Array) -> bool:
        return bool(np.isin(rows, self.rows).all()) or bool(self.others and self.others.has(rows))

    def features_of(self, rows: Array) -> Features:
        """Return any rows of `X`, encoding them only if that has not been done."""
        if ((places := self.places_of(rows)) >= 0).all():
            return self.features[places]
        if self.others is not None:
            return self.others.features_of(rows)
        return encode(self.encoder, take(self.X, rows))

    def _batches(self, rows: Array) -> list[Table]:
        parts = np.array_split(rows, 1 + len(rows) // _BATCH_ROWS)
        return [take(self.X, some) for some in parts if len(some)]

    def with_all_rows(self, resources: Resources) -> Self:
        """Return this table with every row of `X` among its `others`."""
        rest = np.setdiff1d(np.arange(self.X.shape[0]), self.rows)
        batches, parts = self._batches(rest), [self.features]
        with ThreadPoolExecutor(resources.n_threads) as threads:
            pool = threads if resources.client is None else resources
            for part in pool.map(partial(encode, self.encoder), batches):
                resources.progress("Encoding the other rows", len(parts), len(batches))
                parts.append(part)
        every = replace(
            self, rows=np.r_[self.rows, rest], features=parts[0].followed_by(*parts[1:])
        )
        return replace(self, others=every)

    def outputs(self, predictor: Ensemble, rows: Array, resources: Resources) -> Array:
        """Return a predictor's outputs for any rows of `X`. A cluster embeds those that need it."""
        n_threads = resources.n_threads
        if not self.has(rows):
            if resources.client is None or not self.encoder_names:
                return predictor.outputs(take(self.X, rows), n_threads)
            return np.vstack(list(resources.map(predictor.outputs, self._batches(rows))))
        return in_chunks(
            lambda some: predictor.outputs_from(self.features_of(some), take(self.X, some)),
            rows,
            n_threads,
        )

    def only(self, rows: Array) -> Self:
        """Return a table of some rows, with all that are encoded here as its `others`."""
        return replace(self, rows=rows, features=self.features_of(rows), others=self.others or self)

    def places_of(self, rows: Array) -> Array:
        """Return where in `features` some rows of `X` are."""
        return self._index.get_indexer(rows)

    @cached_property
    def _index(self) -> pd.Index:
        index = pd.Index(self.rows)
        # The first lookup builds a hash table, which two threads must not do at once.
        index.get_indexer(self.rows[:1])
        return index

    def starting_with(self, rows: Array) -> Self:
        """Return this table with `rows` first, and its other rows after them in their order."""
        table = self.including(rows)
        order = np.r_[table.places_of(rows), np.flatnonzero(~np.isin(table.rows, rows))]
        return replace(table, rows=table.rows[order], features=table.features[order])


def encode_rows(
    X: Table, labeled: Array, others: Array, options: TableOptions, resources: Resources
) -> EncodedTable:
    """Encode the `labeled` rows of `X`, then as many of the `others` as are worth the time."""
    if sparse.issparse(X) and X.shape[1] > _MAX_DENSIFIED:
        rows = np.r_[labeled, others[: pool_size(1)]]
        encoded, columns, contents = _encode_sparse(X[rows]), list[Column](), {"sparse", "numeric"}
    else:
        rows, kinds = np.r_[labeled, others[: pool_size(X.shape[1])]], dict(options.kinds)
        # Densifying a sparse matrix is affordable for the rows that are learned from only.
        is_sparse = sparse.issparse(X)
        table = as_frame(X[rows] if is_sparse else X)
        frame = table if is_sparse else table.iloc[rows]
        if options.group_column is not None:
            kinds = {require_name(options.group_column, list(table.columns)): "ignored"} | kinds
        places = np.arange(len(labeled)) if is_sparse else labeled
        columns = decide_kinds(table, places, kinds, options.conventions)
        for own in () if is_sparse else options.labeled_sets:
            theirs = decide_kinds(table, own, kinds, options.conventions)
            columns = [
                t if t.kind == "ignored" else c for c, t in zip(columns, theirs, strict=True)
            ]
        encoded = encode_table(frame, columns, len(labeled), options.encoder, resources)
        assert isinstance(encoded.encoder, TableEncoder)
        contents, rows = _contents(encoded.encoder, frame), rows[: len(encoded.features)]
    how = (encoded.encoder, columns, contents, encoded.seconds, encoded.fallbacks)
    return EncodedTable(X, rows, encoded.features, *how)


def _contents(encoder: TableEncoder, frame: pd.DataFrame) -> set[str]:
    """Return what the table holds, in the terms of `portfolio_for`."""
    kinds = {column.kind for column in encoder.columns}
    contents = {"pictures"} if "picture" in kinds else set()
    if ordinary := kinds - {"text", "picture"}:
        contents.add("mixed" if encoder.words or "date" in kinds else "numeric")
    cells = encoder.match(frame)
    texts = [cells[column.name] for column in encoder.columns if column.kind == "text"]
    if texts and (not ordinary or any(map(is_sentences, texts))):
        contents.add("text")
    return contents


def _encode_sparse(X: Matrix) -> Encoded:
    if not np.isfinite(X.data).all():
        raise InputError("A sparse X must not hold NaN or infinity.")
    largest = dense(abs(X).max(axis=0)).ravel().astype(np.float64)
    scale = Scale(np.zeros(0), 1 / np.where(largest > 0, largest, np.inf))
    return Encoded(scale, Features({"sparse": scale(X)}), 0.0, [])
