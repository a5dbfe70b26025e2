"""The estimator that does the main job."""

import copy
import time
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

from coensemble import modelfile, report
from coensemble._checks import check_option
from coensemble._seeds import draw_seed, make_rng
from coensemble._typing import Array, Seed, Table
from coensemble.auto._assemble import assemble, assure, fill
from coensemble.auto._candidate import Candidate
from coensemble.auto._executor import local_executor
from coensemble.auto._explain import Landscape, survey
from coensemble.auto._metrics import METRICS
from coensemble.auto._plan import make_plan
from coensemble.auto._prepare import Layout, Prepared, check_table, prepare
from coensemble.auto._search import Clock, Outcome, Progress, Search
from coensemble.auto._summary import fallbacks, summarize
from coensemble.base import SemiSupervisedClassifier, TrainingSet, logger
from coensemble.evidence import pick_diverse
from coensemble.tables import Conventions, as_frame

_MAX_WORKERS = 16


class AutoCoEnsembleClassifier(SemiSupervisedClassifier):
    """Fill in the empty labels of a table, with a model that is found automatically.

    It cross-validates supervised and semi-supervised candidates, selects an ensemble of them,
    lets that ensemble teach further members on the unlabeled rows, and leans back towards the
    supervised ensemble where the held-out labels favour it. `summary_` says how accurate the
    result is and what the unlabeled rows added.

    `X` can hold numbers, categories, booleans, dates, free text and gaps. Unlabeled rows help
    most when there are several classes that form clusters, and little on most two-class tables.

    Parameters
    ----------
    time_limit : float or None, default=60
        Seconds for all learning. The plan depends on the data alone and usually ends well before;
        a run that is cut short says so in `summary_`.
    use_unlabeled : bool, default=True
        If False, the same search with as many candidates sees the labeled rows only.
    metric : {"accuracy", "balanced_accuracy", "f1_macro", "log_loss", "roc_auc"}
        What to aim at. With the second or third, `predict` favours rare classes, while
        `predict_proba` stays calibrated.
    n_trials : int, default=None
        Candidates that Bayesian optimisation adds to the portfolio. None chooses by the size of
        the data. For a longer search, raise this and `time_limit`.
    candidates : list of classifiers or `Candidate`, default=None
        Try only these instead of the built-in ones.
    extra_candidates : list of classifiers or `Candidate`, default=None
        Try these as well.
    column_kinds : dict, default=None
        Overrides the kind of some columns: "number", "category", "date", "text" or "ignored".
    group_column : str, default=None
        Rows with the same value here are never split between training and validation.
    time_column : str, default=None
        Validation trains on earlier rows and scores later ones.
    decimal : {".", ","}, default=None
        The decimal mark of numbers in text, where the cells leave it open.
    day_first : bool, default=None
        Whether 01/02/2024 is in February, where the cells leave it open.
    n_jobs : int, default=-1
        Cores to use; -1 is all. It does not change the result.
    random_state : int, RandomState or None, default=0
        Seeds everything.

    Attributes
    ----------
    summary_ : dict
        Plain data: accuracy, gain, classes, warnings, columns, members, trials, fallbacks and
        timings.
    predictor_ : coensemble.predictor.Predictor
        The fitted ensemble, as the plain arrays that `save` writes.
    classes_, transduction_, label_distributions_ : ndarray
        See `coensemble.base.SemiSupervisedClassifier`.

    References
    ----------
    van Engelen, "Semi-supervised Ensemble Learning", 2018, chapter 3. Unlike there, members vote
    with calibrated, weighted probabilities, and may be semi-supervised themselves.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"size": [1, 2, 3, 2, 8, 9, 7, 8], "skin": ["fur"] * 4 + ["scales"] * 4})
    >>> y = ["cat", "cat", None, None, "fish", "fish", None, None]
    >>> AutoCoEnsembleClassifier().fit(X, y).transduction_.tolist()
    ['cat', 'cat', 'cat', 'cat', 'fish', 'fish', 'fish', 'fish']
    """

    def __init__(
        self,
        *,
        time_limit: float | None = 60,
        use_unlabeled: bool = True,
        metric: str = "accuracy",
        n_trials: int | None = None,
        candidates: Sequence[Any] | None = None,
        extra_candidates: Sequence[Any] | None = None,
        column_kinds: Mapping[str, str] | None = None,
        group_column: str | None = None,
        time_column: str | None = None,
        decimal: str | None = None,
        day_first: bool | None = None,
        n_jobs: int | None = -1,
        random_state: Seed = 0,
    ):
        self.time_limit = time_limit
        self.use_unlabeled = use_unlabeled
        self.metric = metric
        self.n_trials = n_trials
        self.candidates = candidates
        self.extra_candidates = extra_candidates
        self.column_kinds = column_kinds
        self.group_column = group_column
        self.time_column = time_column
        self.decimal = decimal
        self.day_first = day_first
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
    ) -> Self:
        """Search for a model and fill in the gaps of `y`.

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
        """
        start = time.monotonic()
        data, labels = self._read(X, y, sample_weight)
        check_consistent_length(data.X, groups)
        self._fit(data, groups, progress, start)
        self.summary_["notes"] = labels.notes
        self._target = getattr(y, "name", None)
        self._fill(data, labels)
        del self._filled_proba
        self.summary_["timings"]["total"] = time.monotonic() - start
        return self

    def _fit(
        self,
        data: TrainingSet,
        groups: Any = None,
        progress: Progress | None = None,
        start: float | None = None,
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
                balanced=METRICS[self.metric].balanced,
                seed=draw_seed(make_rng(self.random_state)),
            )
            prepared_at = time.monotonic()
            outcome = self._search(prepared, clock, progress or (lambda stage, done, total: None))
            searched_at = time.monotonic()
            self._adopt(data, prepared, outcome)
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
        check_option(self.metric, "metric", METRICS)

    def _own_candidates(self) -> list[Candidate]:
        given = [*(self.candidates or []), *(self.extra_candidates or [])]
        return [each if isinstance(each, Candidate) else Candidate(each) for each in given]

    @property
    def _n_threads(self) -> int:
        return min(effective_n_jobs(self.n_jobs), _MAX_WORKERS)

    def _search(self, prepared: Prepared, clock: Clock, progress: Progress) -> Outcome:
        problem = prepared.problem
        plan = make_plan(
            problem,
            self._own_candidates(),
            built_in=self.candidates is None,
            n_trials=self.n_trials,
        )
        with closing(local_executor(problem, min(self._n_threads, len(plan)))) as executor:
            return Search(
                problem,
                plan,
                executor,
                clock,
                n_threads=self._n_threads,
                log_loss=self.metric == "log_loss",
                progress=progress,
            ).run()

    def _adopt(self, data: TrainingSet, prepared: Prepared, outcome: Outcome) -> None:
        """Keep the ensemble of a search, fill in the unlabeled rows, and sum up."""
        assembly = assemble(prepared, outcome, METRICS[self.metric], self._n_threads)
        proba = self._filled_proba = fill(data, prepared, assembly, self._n_threads)
        self.predictor_, curve = assure(assembly, proba)
        self.summary_ = summarize(prepared, outcome, assembly, proba, curve, self.metric)
        self._landscape: Landscape | None = survey(data, prepared, assembly)

    def _transduce(self, data: TrainingSet) -> Array:
        return self._filled_proba

    def _predict_proba(self, X: Table) -> Array:
        return self.predictor_.predict_proba(X, self._n_threads)

    def _decide(self, proba: Array) -> Array:
        return self.predictor_.decide(proba)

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
            raise ValueError(
                f"X has {X.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        if hasattr(X, "columns") or hasattr(self, "feature_names_in_"):
            names = [column["name"] for column in self.summary_["columns"]]
            return as_frame(X).set_axis(names, axis=1) if names else X
        return X

    def predict_sets(self, X: Table, coverage: float = 0.9) -> Array:
        """Conformal prediction sets: a boolean array with a column per class in `classes_`.

        A row's set holds its true class in about `coverage` of the rows, or more.
        """
        proba = self.predict_proba(X)
        return self.predictor_.assurance.sets(proba, coverage)

    def confidence_threshold(self, max_error: float) -> float:
        """The confidence from which about `1 - max_error` of the filled rows are right.

        It is infinite if no rows are sure enough.
        """
        check_is_fitted(self)
        return self.predictor_.assurance.threshold(max_error)

    def suggest(self, n: int = 10) -> Array:
        """The positions in the fitted `X` of `n` unlabeled rows that are worth labelling next."""
        check_scalar(n, "n", Integral, min_val=1)
        landscape = self._require_landscape()
        rows = landscape.rows[landscape.n_labeled :]
        if len(rows) == 0:
            raise ValueError("There are no unlabeled rows, or use_unlabeled is False.")
        places = landscape.places[landscape.n_labeled :].astype(np.float64)
        return rows[pick_diverse(places, self.label_distributions_[rows], n, seed=0)]

    def _require_landscape(self) -> Landscape:
        check_is_fitted(self)
        if self._landscape is None:
            raise ValueError("A loaded model does not hold its table. Fit it again for this.")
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
                raise ValueError(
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
        settings = {
            name: value
            for name, value in self.get_params(deep=False).items()
            if isinstance(value, str | int | float | dict | None) and name != "n_jobs"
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


def load(path: str | PathLike[str]) -> AutoCoEnsembleClassifier:
    """Read a model that `save` or `coensemble label --save` wrote. No code in the file is run."""
    saved = modelfile.read(Path(path))
    model = AutoCoEnsembleClassifier()
    model.set_params(**{k: v for k, v in saved.settings.items() if k in model.get_params()})
    model.predictor_, model._target = saved.predictor, saved.target
    model._landscape = model._known_region = None
    model.classes_, model.summary_ = saved.predictor.classes, saved.summary
    model.n_features_in_ = saved.n_features
    if saved.feature_names is not None:
        model.feature_names_in_ = saved.feature_names
    return model
