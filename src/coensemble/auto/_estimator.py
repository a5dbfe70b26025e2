"""What the automatic estimators share: their parameters, and `fit`."""

import logging
import os
import time
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.utils import Tags, check_consistent_length, check_scalar
from sklearn.utils.validation import check_is_fitted

from coensemble._evidence.report import accuracy_sentence, checks_needed
from coensemble._model.drift import describe_drift
from coensemble._tables.columns import Conventions
from coensemble._tables.labels import Labels
from coensemble._utils.errors import InputError
from coensemble._utils.seeds import draw_seed, make_rng
from coensemble._utils.typing import Array, Seed, Table
from coensemble.auto._candidates import Candidate
from coensemble.auto._fitted import FittedModelMixin
from coensemble.auto._input import check_table, match_columns, read_origins
from coensemble.auto._learn import SearchOptions, learn
from coensemble.auto._prepare import EncodedTable, TableOptions
from coensemble.auto._resources import Resources
from coensemble.auto._search import Clock, Progress, ignore_progress
from coensemble.auto._targets import Target
from coensemble.base import SemiSupervisedEstimator, TrainingSet

logger = logging.getLogger("coensemble")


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
        origins: Any = None,
        classes: Any = None,
        progress: Progress | None = None,
        client: Any = None,
        n_unlabeled: int | None = None,
        encoded: EncodedTable | None = None,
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
        origins : array-like of shape (n_rows,), default=None
            How each label came about: "found" in the table, of a row that was "chosen" by a model
            or a person, or of one drawn at "random". A gap, and the default, is "found".
        classes : list, default=None
            Classes that may have no label yet. In a table of text, their names can find their rows.
        progress : callable, default=None
            Called with the stage, the number of candidates done and the number planned.
        client : distributed.Client, default=None
            Run the candidates on this Dask cluster. It does not change the result.
        n_unlabeled : int, default=None
            If `X` has only a random sample of a table's unlabeled rows, their full number, to
            which the estimates in `summary_` then refer.
        encoded : EncodedTable, default=None
            Rows that have been encoded already, so that this is not done twice.
        """
        start, self.fallbacks_ = time.monotonic(), []
        data, labels = self._read(X, y, sample_weight)
        check_consistent_length(data.X, groups, origins)
        data, labels = self._complete_classes(data, labels, classes)
        run = (progress or ignore_progress, client, n_unlabeled, start, encoded)
        self._fit(data, groups, origins, *run)
        self._unlabeled = data.unlabeled
        self._target_name = getattr(y, "name", None)
        self._fill(data, labels)
        del self._result
        self.summary_["notes"] = labels.notes
        self.summary_["timings"]["total"] = time.monotonic() - start
        return self

    def _fit(
        self,
        data: TrainingSet,
        groups: Any = None,
        origins: Any = None,
        progress: Progress = ignore_progress,
        client: Any = None,
        n_unlabeled: int | None = None,
        start: float | None = None,
        encoded: EncodedTable | None = None,
    ) -> None:
        self._check_parameters()
        own, seed = self._own_candidates(), draw_seed(make_rng(self.random_state))
        table = replace(self.table_options(), groups=groups)
        options = SearchOptions(own, self.candidates is None, self.n_trials, self._is_thesis, seed)
        clock = Clock(start or time.monotonic(), self.time_limit or np.inf)
        checkpoint = None if self.checkpoint is None else Path(self.checkpoint)
        resources = Resources(clock, self._n_threads, progress, client, checkpoint)
        n_unlabeled = n_unlabeled or len(data.unlabeled)
        labels = (self._make_target(data), read_origins(origins, data.labeled))
        result = learn(data, *labels, table, options, resources, n_unlabeled, encoded)
        self.predictor_, self.summary_ = result.predictor, result.summary
        self._overview, self._result = result.overview, result
        if self.summary_["warnings"]["skewed_sample"] and checks_needed(self.summary_):
            logger.warning(f"{accuracy_sentence(self.summary_)} suggest(random=True) draws them.")
        for line in self.summary_["fallbacks"]:
            self._record_fallback(line)

    def table_parameters(self) -> dict[str, Any]:
        """Return the parameters that models of one encoded table must share."""
        names = ["encoder", "picture_folder", "column_kinds", "group_column", "time_column"]
        return {k: getattr(self, k) for k in [*names, "decimal", "day_first", "use_unlabeled"]}

    def table_options(self) -> TableOptions:
        """Return the parameters that say how the table is to be read."""
        return TableOptions(
            self.column_kinds or {},
            Conventions(self.decimal, self.day_first, os.fspath(self.picture_folder or "")),
            self.group_column,
            self.time_column,
            use_unlabeled=self.use_unlabeled,
            keep_table=any(each.scaling == "raw" for each in self._own_candidates()),
            encoder=None if self.encoder is None else os.fspath(self.encoder),
        )

    def _complete_classes(
        self, data: TrainingSet, labels: Labels, classes: Any
    ) -> tuple[TrainingSet, Labels]:
        """Return the labels with the `classes` that have none, and any that the task needs."""
        if classes is not None:
            raise InputError("A numeric target has no classes.")
        return data, labels

    def _transduce(self, data: TrainingSet) -> Array:
        return self._result.filled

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

    def _facing(self, X: Table, *, warn: bool = True) -> Any:
        predictor, drift = self.predictor_.facing(X)
        if drift and warn:
            logger.warning(describe_drift(drift))
        return predictor

    def _outputs(self, X: Table) -> Array:
        return self._facing(X).outputs(X, self._n_threads)

    def find_drift(self, X: Table) -> list[dict[str, str]]:
        """List the columns of `X` that are no longer as they were in `fit`.

        Each entry has the `column`, a `detail` in words, and the `kind` of change: "emptied",
        "moved", "units" or "drifted". No stated figure holds for such a table.
        """
        check_is_fitted(self)
        found = self.predictor_.facing(self._check_X(X, reset=False))[1]
        return [{"column": each.column, "kind": each.kind, "detail": each.detail} for each in found]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags
