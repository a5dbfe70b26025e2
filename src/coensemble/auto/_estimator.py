"""What the automatic classifier and regressor share: their parameters, and `fit`."""

import os
import time
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.utils import Tags, check_consistent_length, check_scalar

from coensemble._tables.columns import Conventions
from coensemble._utils.errors import InputError
from coensemble._utils.seeds import draw_seed, make_rng
from coensemble._utils.typing import Array, Seed, Table
from coensemble.auto._candidates import Candidate
from coensemble.auto._fitted import FittedModelMixin
from coensemble.auto._input import check_table, match_columns
from coensemble.auto._learn import SearchOptions, learn
from coensemble.auto._prepare import TableOptions
from coensemble.auto._resources import Resources
from coensemble.auto._search import Clock, Progress, ignore_progress
from coensemble.auto._targets import Target
from coensemble.base import SemiSupervisedEstimator, TrainingSet


class AutoEstimator(FittedModelMixin, SemiSupervisedEstimator):
    """Base class of the estimators that search; `AutoCoEnsembleClassifier` has the parameters."""

    def __init__(
        self,
        *,
        time_limit: float | None = 60,
        use_unlabeled: bool = True,
        n_trials: int | None = None,
        candidates: Sequence[Any] | None = None,
        extra_candidates: Sequence[Any] | None = None,
        encoder: str | PathLike[str] | None = None,
        picture_folder: str | PathLike[str] | None = None,
        column_kinds: Mapping[str, str] | None = None,
        group_column: str | None = None,
        time_column: str | None = None,
        decimal: str | None = None,
        day_first: bool | None = None,
        checkpoint: str | PathLike[str] | None = None,
        n_jobs: int | None = -1,
        random_state: Seed = 0,
    ):
        self.time_limit = time_limit
        self.use_unlabeled = use_unlabeled
        self.n_trials = n_trials
        self.candidates = candidates
        self.extra_candidates = extra_candidates
        self.encoder = encoder
        self.picture_folder = picture_folder
        self.column_kinds = column_kinds
        self.group_column = group_column
        self.time_column = time_column
        self.decimal = decimal
        self.day_first = day_first
        self.checkpoint = checkpoint
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(
        self,
        X: Table,
        y: Any,
        sample_weight: Any = None,
        *,
        groups: Any = None,
        progress: Progress | None = None,
        client: Any = None,
        n_unlabeled: int | None = None,
    ) -> Self:
        """Search for a model and fill in the gaps of `y`.

        Ctrl-C during the search finishes with the best model so far.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (n_rows, n_features)
            All rows, labeled or not.
        y : array-like of shape (n_rows,)
            The labels, with gaps for the unlabeled rows.
        sample_weight : array-like of shape (n_rows,), default=None
            How much each row counts.
        groups : array-like of shape (n_rows,), default=None
            Like `group_column`, for groups that are not in `X`.
        progress : callable, default=None
            Called with the stage, the number of candidates done and the number planned.
        client : distributed.Client, default=None
            Run the candidates on this Dask cluster. It does not change the result.
        n_unlabeled : int, default=None
            If `X` has only a random sample of a table's unlabeled rows, their full number, to
            which the estimates in `summary_` then refer.
        """
        start, self.fallbacks_ = time.monotonic(), []
        data, labels = self._read(X, y, sample_weight)
        check_consistent_length(data.X, groups)
        self._fit(data, groups, progress or ignore_progress, client, n_unlabeled, start)
        self._target_name = getattr(y, "name", None)
        self._fill(data, labels)
        del self._filled
        self.summary_["notes"] = labels.notes
        self.summary_["timings"]["total"] = time.monotonic() - start
        return self

    def _fit(
        self,
        data: TrainingSet,
        groups: Any = None,
        progress: Progress = ignore_progress,
        client: Any = None,
        n_unlabeled: int | None = None,
        start: float | None = None,
    ) -> None:
        self._check_parameters()
        own, seed = self._own_candidates(), draw_seed(make_rng(self.random_state))
        table = TableOptions(
            self.column_kinds or {},
            Conventions(self.decimal, self.day_first, os.fspath(self.picture_folder or "")),
            self.group_column,
            self.time_column,
            groups,
            self.use_unlabeled,
            keep_table=any(each.scaling == "raw" for each in own),
            encoder=None if self.encoder is None else os.fspath(self.encoder),
        )
        options = SearchOptions(own, self.candidates is None, self.n_trials, self._is_thesis, seed)
        clock = Clock(start or time.monotonic(), self.time_limit or np.inf)
        checkpoint = None if self.checkpoint is None else Path(self.checkpoint)
        resources = Resources(clock, self._n_threads, progress, client, checkpoint)
        n_unlabeled = n_unlabeled or len(data.unlabeled)
        result = learn(data, self._make_target(data), table, options, resources, n_unlabeled)
        self.predictor_, self.summary_ = result.predictor, result.summary
        self._overview, self._filled = result.overview, result.filled
        for line in self.summary_["fallbacks"]:
            self._record_fallback(line)

    def _transduce(self, data: TrainingSet) -> Array:
        return self._filled

    def _check_parameters(self) -> None:
        if self.time_limit is not None:
            check_scalar(
                self.time_limit, "time_limit", Real, min_val=0, include_boundaries="neither"
            )
        if self.n_trials is not None:
            check_scalar(self.n_trials, "n_trials", Integral, min_val=0)
        if self.checkpoint is not None:
            Path(self.checkpoint).mkdir(parents=True, exist_ok=True)

    def _own_candidates(self) -> list[Candidate]:
        given = [*(self.candidates or []), *(self.extra_candidates or [])]
        return [each if isinstance(each, Candidate) else Candidate(each) for each in given]

    def check_saveable(self) -> None:
        """Raise now if `save` might be unable to store what `fit` finds."""
        for candidate in self._own_candidates():
            if not candidate.is_built_in:
                raise InputError(
                    f"A model file holds plain arrays only, so it cannot store {candidate}. "
                    "Leave that candidate out, or pickle the model in Python."
                )

    @property
    def _is_thesis(self) -> bool:
        return False

    @abstractmethod
    def _make_target(self, data: TrainingSet) -> Target: ...

    @property
    def _needs_numbers(self) -> bool:
        return False

    def _check_X(self, X: Table, *, reset: bool) -> Table:
        X = check_table(X)
        if not reset:
            fitted = [column["name"] for column in self.summary_["columns"]]
            return match_columns(X, fitted, self.n_features_in_, type(self).__name__)
        self.n_features_in_ = X.shape[1]
        if all(isinstance(name, str) for name in getattr(X, "columns", [0])):
            self.feature_names_in_ = np.array(list(X.columns), dtype=object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_
        return X

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags
