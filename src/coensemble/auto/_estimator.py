"""What the automatic classifier and regressor share: the fit, and what is done with its result."""

import copy
import time
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import closing
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs
from sklearn.utils import Tags, check_consistent_length, check_scalar
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import threadpool_limits

from coensemble._engines.executors import Checkpointed, DaskExecutor, Executor, local_executor
from coensemble._evidence import pick_diverse, report
from coensemble._model import file as modelfile
from coensemble._model.filling import Filling, Job, fill_folder
from coensemble._tables.columns import Conventions
from coensemble._tables.features import as_frame
from coensemble._tables.files import ParquetFolder, open_table
from coensemble._utils.errors import InputError
from coensemble._utils.seeds import draw_seed, make_rng
from coensemble._utils.typing import Array, Seed, Table
from coensemble.auto._assemble import Assembly, assemble
from coensemble.auto._candidate import Candidate
from coensemble.auto._explain import Landscape, survey
from coensemble.auto._plan import make_plan
from coensemble.auto._prepare import Layout, Prepared, check_table, prepare
from coensemble.auto._search import Clock, Outcome, Progress, Search
from coensemble.auto._summary import fallbacks, summarize
from coensemble.base import SemiSupervisedEstimator, TrainingSet, logger

_MAX_WORKERS = 16


class AutoEstimator(SemiSupervisedEstimator):
    """Base class of the estimators that search; `AutoCoEnsembleClassifier` has the parameters."""

    predictor_: Any

    def __init__(
        self,
        *,
        time_limit: float | None = 60,
        use_unlabeled: bool = True,
        n_trials: int | None = None,
        candidates: Sequence[Any] | None = None,
        extra_candidates: Sequence[Any] | None = None,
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
        start = time.monotonic()
        data, labels = self._read(X, y, sample_weight)
        check_consistent_length(data.X, groups)
        self._fit(data, groups, progress, start, client, n_unlabeled)
        self.summary_["notes"] = labels.notes
        self._target = getattr(y, "name", None)
        self._fill(data, labels)
        del self._filled
        self.summary_["timings"]["total"] = time.monotonic() - start
        return self

    def _fit(
        self,
        data: TrainingSet,
        groups: Any = None,
        progress: Progress | None = None,
        start: float | None = None,
        client: Any = None,
        n_unlabeled: int | None = None,
    ) -> None:
        self._check_parameters()
        clock = Clock(start or time.monotonic(), self.time_limit or np.inf)
        layout = Layout(
            self.column_kinds or {},
            Conventions(self.decimal, self.day_first),
            self.group_column,
            self.time_column,
            groups,
        )
        # One thread per fit, here as in the workers, so that n_jobs cannot change any rounding.
        with threadpool_limits(1):
            prepared = prepare(
                data,
                layout,
                use_unlabeled=self.use_unlabeled,
                keep_table=any(each.scaling == "raw" for each in self._own_candidates()),
                balanced=self._is_balanced,
                seed=draw_seed(make_rng(self.random_state)),
            )
            prepared_at = time.monotonic()
            outcome = self._search(prepared, clock, progress or (lambda *_: None), client)
            searched_at = time.monotonic()
            assembly = assemble(prepared, outcome, self._n_threads)
            n_unlabeled = n_unlabeled or len(data.unlabeled)
            self.predictor_, self._filled, found = self._conclude(data, assembly, n_unlabeled)
            self.summary_: dict[str, Any] = found | summarize(assembly, n_unlabeled)
            self._landscape: Landscape | None = survey(data, assembly)
        self.summary_["distilled"] = self.predictor_.distilled is not None
        self.summary_["fallbacks"] = fallbacks(outcome, self.summary_, clock.limit)
        self.summary_["timings"] = {
            "preparing": prepared_at - clock.start,
            "searching": searched_at - prepared_at,
            "filling": time.monotonic() - searched_at,
        }
        for line in self.summary_["fallbacks"]:
            logger.warning(line)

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

    @property
    def _n_threads(self) -> int:
        return min(effective_n_jobs(self.n_jobs), _MAX_WORKERS)

    def _search(self, prepared: Prepared, clock: Clock, progress: Progress, client: Any) -> Outcome:
        problem = prepared.problem
        plan = make_plan(
            problem,
            self._own_candidates(),
            built_in=self.candidates is None,
            n_trials=self.n_trials,
            thesis=self._follows_thesis,
        )
        executor: Executor
        if client is None:
            executor = local_executor(problem, min(self._n_threads, len(plan)))
        else:
            executor = DaskExecutor(problem, client)
        if self.checkpoint is not None:
            executor = Checkpointed(executor, Path(self.checkpoint))
        with closing(executor):
            return Search(
                problem,
                plan,
                executor,
                clock,
                n_threads=self._n_threads,
                log_loss=self._selects_by_log_loss,
                progress=progress,
            ).run()

    @property
    def _is_balanced(self) -> bool:
        """Whether every class weighs the same in selection."""
        return False

    @property
    def _selects_by_log_loss(self) -> bool:
        return False

    @property
    def _follows_thesis(self) -> bool:
        return False

    @abstractmethod
    def _conclude(
        self, data: TrainingSet, assembly: Assembly, n_unlabeled: int
    ) -> tuple[Any, Array, dict[str, Any]]:
        """The predictor, its outputs on the unlabeled rows, and what to add to the summary."""

    @property
    @abstractmethod
    def row_outputs_(self) -> Array:
        """The predictor's outputs for every row of the fitted table."""

    @abstractmethod
    def _doubt(self, rows: Array, places: Array, labeled_places: Array) -> Array:
        """How unsure the model is of some unlabeled rows, from 0 to 1."""

    @property
    def _needs_numbers(self) -> bool:
        return False

    def _check_X(self, X: Table, *, reset: bool) -> Table:
        """Frames are matched by name, so extra columns and another order do no harm."""
        X = check_table(X)
        has_names = all(isinstance(name, str) for name in getattr(X, "columns", [0]))
        if reset:
            self.n_features_in_ = X.shape[1]
            if has_names:
                self.feature_names_in_ = np.array(list(X.columns), dtype=object)
            elif hasattr(self, "feature_names_in_"):
                del self.feature_names_in_
            return X
        if has_names and hasattr(self, "feature_names_in_"):
            return X
        if X.shape[1] != self.n_features_in_:
            raise InputError(
                f"X has {X.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        if hasattr(X, "columns") or hasattr(self, "feature_names_in_"):
            names = [column["name"] for column in self.summary_["columns"]]
            return as_frame(X).set_axis(names, axis=1) if names else X
        return X

    def predict_parquet(
        self, source: str | PathLike[str], output: str | PathLike[str], *, client: Any = None
    ) -> None:
        """Label a folder of Parquet files as `coensemble predict` does, into a new folder.

        With the `client` of a Dask cluster each file is a task, and the workers must see both
        folders under the same paths.
        """
        check_is_fitted(self)
        job = Job(self.predictor_, str(self._target or "label"), Filling())
        with open_table(Path(source), []) as folder:
            if not isinstance(folder, ParquetFolder):
                raise InputError(f"{source} is not a folder.")
            fill_folder(job, folder, Path(output), client, self._n_threads)

    def suggest(self, n: int = 10) -> Array:
        """The positions in the fitted `X` of `n` unlabeled rows that are worth labelling next."""
        check_scalar(n, "n", Integral, min_val=1)
        landscape = self._require_landscape()
        rows = landscape.rows[landscape.n_labeled :]
        if len(rows) == 0:
            raise InputError("There are no unlabeled rows, or use_unlabeled is False.")
        labeled, places = np.vsplit(landscape.places.astype(np.float64), [landscape.n_labeled])
        return rows[pick_diverse(places, self._doubt(rows, places, labeled), n, seed=0)]

    def _require_landscape(self) -> Landscape:
        check_is_fitted(self)
        if self._landscape is None:
            raise InputError("A loaded model does not hold its table. Fit it again for this.")
        return self._landscape

    def to_html(self, row_names: Sequence[Any] | None = None) -> str:
        """The report, as one self-contained page. Rows are called by position or `row_names`."""
        landscape = self._require_landscape()
        has_unlabeled = len(landscape.rows) > landscape.n_labeled
        details = report.Details(
            points=landscape.map_points(),
            importances=landscape.importances(self.predictor_),
            suggestions=self.suggest(10).tolist() if has_unlabeled else [],
        )
        return report.page(self.summary_, details, self._target, row_names)

    def _repr_mimebundle_(self, **kwargs: Any) -> dict[str, str]:
        if not hasattr(self, "summary_"):
            return super()._repr_mimebundle_(**kwargs)
        return {"text/plain": repr(self), "text/html": self._repr_html_()}

    @property
    def _repr_html_(self) -> Any:
        if not hasattr(self, "summary_"):
            return super()._repr_html_
        return lambda: report.fragment(self.summary_)

    def check_saveable(self) -> None:
        """Raise now if `save` might be unable to store what `fit` finds."""
        for candidate in self._own_candidates():
            if not candidate.is_built_in:
                raise InputError(
                    f"A model file holds plain arrays only, so it cannot store {candidate}. "
                    "Leave that candidate out, or pickle the model in Python."
                )

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model to one file, which `coensemble.load` and `coensemble predict` read."""
        check_is_fitted(self)
        self.check_saveable()
        summary = copy.deepcopy(self.summary_)
        # These speak of rows of the table, which a model file does not hold.
        summary["warnings"] |= {"suspect_labels": [], "unfamiliar_rows": []}
        summary.pop("held_out", None)
        settings = {
            name: value
            for name, value in self.get_params(deep=False).items()
            if isinstance(value, str | int | float | dict | None)
            and name not in ("n_jobs", "checkpoint")
        }
        saved = modelfile.SavedModel(
            self.predictor_,
            None if self._target is None else str(self._target),
            self.n_features_in_,
            getattr(self, "feature_names_in_", None),
            settings,
            summary,
        )
        modelfile.write(saved, Path(path))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags
