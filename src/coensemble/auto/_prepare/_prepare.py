"""Deciding the kinds of the columns, encoding them, and splitting the labels into folds."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from coensemble._engines.transforms import Scale
from coensemble._tables.columns import (
    Column,
    Conventions,
    decide_kinds,
    is_sentences,
    read_groups,
    read_times,
)
from coensemble._tables.features import Features, TableEncoder, as_frame
from coensemble._tables.labels import as_column
from coensemble._utils.errors import InputError
from coensemble._utils.linalg import at_most, dense
from coensemble._utils.spelling import require_name
from coensemble._utils.typing import Array, Matrix
from coensemble.auto._prepare._class_names import name_rows
from coensemble.auto._prepare._encoding import Encoded, encode_table, pool_size
from coensemble.auto._resources import Resources
from coensemble.auto._search import Problem
from coensemble.auto._targets import Folds, Target
from coensemble.auto._workspace import Workspace
from coensemble.base import TrainingSet, take

# A sparse matrix with more columns than this stays sparse.
_MAX_DENSIFIED = 500
_MAX_LANDMARKS, _MAX_KERNEL_CELLS = 1500, 15_000_000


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


@dataclass(frozen=True, eq=False)
class Prepared:
    """A problem, the `rows` of the table that it holds, and how they were encoded."""

    problem: Problem
    rows: Array
    encoder: TableEncoder | Scale
    columns: list[Column]
    #: What the table holds, which decides the portfolio.
    contents: set[str]
    #: The estimated time of the encoding, on one core.
    seconds: float
    fallbacks: list[str]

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


def prepare(
    data: TrainingSet, target: Target, options: TableOptions, seed: int, resources: Resources
) -> Prepared:
    """Encode the labeled rows and a sample of the others, and split the labels into folds."""
    n_labeled, times, names = len(data.y), None, None
    pool = np.random.default_rng(seed).permutation(data.unlabeled if options.use_unlabeled else 0)
    groups = None if options.groups is None else as_column(options.groups)[data.labeled]
    if sparse.issparse(data.X) and data.X.shape[1] > _MAX_DENSIFIED:
        rows = np.r_[data.labeled, pool[: pool_size(1)]]
        encoded, sources = _encode_sparse(data.X[rows]), np.zeros(0, dtype=int)
        columns, contents = list[Column](), {"sparse", "numeric"}
    else:
        rows = np.r_[data.labeled, pool[: pool_size(data.X.shape[1])]]
        # Densifying a sparse matrix is affordable for the rows that are learned from only.
        is_sparse = sparse.issparse(data.X)
        table = as_frame(data.X[rows] if is_sparse else data.X)
        frame = table if is_sparse else table.iloc[rows]
        labeled, kinds = np.arange(n_labeled) if is_sparse else data.labeled, dict(options.kinds)
        if options.group_column is not None:
            name = require_name(options.group_column, list(table.columns))
            groups, kinds = read_groups(frame[name].iloc[:n_labeled]), {name: "ignored"} | kinds
        columns = decide_kinds(table, labeled, kinds, options.conventions)
        if options.time_column is not None:
            name = require_name(options.time_column, list(table.columns))
            times = read_times(table[name], options.conventions)[labeled]
        encoded = encode_table(frame, columns, n_labeled, options.encoder, resources)
        assert isinstance(encoded.encoder, TableEncoder)
        sources, names = encoded.encoder.sources, name_rows(encoded.encoder, target)
        contents, rows = _contents(encoded.encoder, frame), rows[: len(encoded.features)]
    landmarks = _landmarks(encoded.features, n_labeled, names and names[0])
    given = take(data.X, rows) if options.keep_table else None
    workspace = Workspace(encoded.features, given, sources, landmarks)
    folds = Folds.stratified(target.strata, groups, times, seed)
    problem = Problem(workspace, target, folds, data.given_weight(rows), seed, names)
    return Prepared(
        problem, rows, encoded.encoder, columns, contents, encoded.seconds, encoded.fallbacks
    )


def _landmarks(features: Features, n_labeled: int, names: Features | None) -> Features:
    """Return the labeled rows, or as many as keep a kernel view small, and the classes' names."""
    limit = np.clip(_MAX_KERNEL_CELLS // len(features), 100, _MAX_LANDMARKS)
    rows = features[at_most(n_labeled, limit, 0)]
    return rows if names is None else rows.followed_by(names)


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
