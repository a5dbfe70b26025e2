"""What can be done with a fitted automatic model: save it, report on it, and ask what to label."""

import copy
import logging
from abc import ABC, abstractmethod
from collections.abc import Sequence
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import check_scalar
from sklearn.utils.validation import check_is_fitted

from coensemble._engines.executors import count_workers
from coensemble._evidence import Chooser, report
from coensemble._model import file as modelfile
from coensemble._model.drift import describe_drift
from coensemble._model.filling import Filling, Job, facing, fill_folder
from coensemble._model.predictor import PositivePredictor, in_chunks
from coensemble._tables.files import ParquetFolder, open_table
from coensemble._utils.errors import InputError
from coensemble._utils.linalg import at_most
from coensemble._utils.neighbors import nearest
from coensemble._utils.typing import Array, Table
from coensemble.auto._result import Overview

# More labeled rows than this would hardly change the suggestions, only the time.
_KNOWN_ROWS = 5000


def predict_folder(
    jobs: list[Job],
    source: str | PathLike[str],
    output: str | PathLike[str],
    client: Any,
    n_threads: int,
) -> None:
    with open_table(Path(source), []) as folder:
        if not isinstance(folder, ParquetFolder):
            raise InputError(f"{source} is not a folder.")
        jobs = facing(jobs, folder)
        if jobs[0].drift:
            logging.getLogger("coensemble").warning(describe_drift(jobs[0].drift))
        fill_folder(jobs, folder, Path(output), client, n_threads)


class FittedModelMixin(BaseEstimator, ABC):
    """The methods that need only what a fit leaves."""

    predictor_: Any
    summary_: dict[str, Any]
    n_features_in_: int
    n_jobs: int | None
    _target_name: Any
    _unlabeled: Array
    #: None in a model that was loaded.
    _overview: Overview | None

    @property
    @abstractmethod
    def row_outputs_(self) -> Array:
        """The predictor's outputs for every row of the fitted table."""

    @abstractmethod
    def _check_X(self, X: Table, *, reset: bool) -> Table: ...

    @abstractmethod
    def check_saveable(self) -> None: ...

    @property
    def _n_threads(self) -> int:
        return count_workers(self.n_jobs)

    def predict_parquet(
        self, source: str | PathLike[str], output: str | PathLike[str], *, client: Any = None
    ) -> None:
        """Label a folder of Parquet files as `coensemble predict` does, into a new folder.

        With the `client` of a Dask cluster each file is a task, and the workers must see both
        folders under the same paths.
        """
        check_is_fitted(self)
        job = Job(self.predictor_, str(self._target_name or "label"), Filling())
        predict_folder([job], source, output, client, self._n_threads)

    def suggest(self, n: int = 10, *, random: bool = False) -> Array:
        """Return the positions in the fitted `X` of `n` unlabeled rows worth labelling next.

        They are rows that the model is unsure of and that are unlike each other; for a positive
        class, its likeliest rows. With `random`, they are drawn at random instead, to measure the
        accuracy. Tell `fit` which they were, by its `origins`.
        """
        check_scalar(n, "n", Integral, min_val=1)
        overview = self._require_overview()
        if random and len(self._unlabeled):
            rng = np.random.default_rng(overview.n_labeled)
            return rng.choice(self._unlabeled, min(n, len(self._unlabeled)), replace=False)
        if len(overview.rows) == overview.n_labeled:
            raise InputError("There are no unlabeled rows, or use_unlabeled is False.")
        if isinstance(self.predictor_, PositivePredictor):
            chances = self.row_outputs_[self._unlabeled, self.predictor_.positive]
            return self._unlabeled[np.argsort(-chances, kind="stable")[:n]]
        known = at_most(overview.n_labeled, _KNOWN_ROWS, 0)
        places = np.r_[known, overview.n_labeled : len(overview.rows)]
        rows, is_open = overview.rows[places], places >= overview.n_labeled
        doubt, chooser = (
            self.predictor_.doubt(self.row_outputs_[rows]),
            Chooser(overview.points.X[places]),
        )
        return rows[chooser.choose(n, np.flatnonzero(~is_open), is_open, doubt, known[:0])]

    def similar_rows(self, X: Table, n: int = 3) -> Array:
        """Return for each row of `X` the `n` most similar labeled rows, by position in `fit`."""
        overview = self._require_overview()
        labeled = overview.points.X[: overview.n_labeled]

        def search(rows: Table) -> Array:
            return nearest(overview.points.transform(self.predictor_.encode(rows)), labeled, n)[0]

        return overview.rows[in_chunks(search, self._check_X(X, reset=False), self._n_threads)]

    def _require_overview(self) -> Overview:
        check_is_fitted(self)
        if self._overview is None:
            raise InputError("A loaded model does not hold its table. Fit it again for this.")
        return self._overview

    def to_html(
        self, row_names: Sequence[Any] | None = None, *, summary: dict[str, Any] | None = None
    ) -> str:
        """Return the report as one self-contained page.

        Rows are called by position or by `row_names`. An amended copy of `summary_` can be shown
        in its place.
        """
        return report.page([self.report_part(row_names, summary)])

    def report_part(
        self, row_names: Sequence[Any] | None, summary: dict[str, Any] | None = None
    ) -> report.Part:
        overview = self._require_overview()
        has_unlabeled = len(overview.rows) > overview.n_labeled
        return report.Part(
            summary or self.summary_,
            self._target_name,
            row_names,
            points=overview.map_points(),
            importances=overview.importances(self.predictor_),
            suggestions=self.suggest(10).tolist() if has_unlabeled else [],
            contents=overview.cells,
        )

    def _repr_mimebundle_(self, **kwargs: Any) -> dict[str, str]:
        if not hasattr(self, "summary_"):
            return super()._repr_mimebundle_(**kwargs)
        return {"text/plain": repr(self), "text/html": self._repr_html_()}

    @property
    def _repr_html_(self) -> Any:
        if not hasattr(self, "summary_"):
            return super()._repr_html_
        return lambda: report.fragment(self.summary_)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model to one file, which `coensemble.load` and `coensemble predict` read."""
        modelfile.write([self.to_saved()], Path(path))

    def to_saved(self) -> modelfile.SavedModel:
        """Return what a model file holds of this model."""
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
            and name not in ("n_jobs", "checkpoint", "picture_folder")
        }
        if hasattr(self, "_is_matrix"):
            settings["is_matrix"] = self._is_matrix
        return modelfile.SavedModel(
            self.predictor_,
            None if self._target_name is None else str(self._target_name),
            self.n_features_in_,
            getattr(self, "feature_names_in_", None),
            settings,
            summary,
        )
