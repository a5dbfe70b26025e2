"""The main job for several targets of one table."""

from collections.abc import Mapping, Sequence
from copy import copy
from itertools import chain, zip_longest
from os import PathLike
from pathlib import Path
from time import monotonic
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from coensemble._evidence import report
from coensemble._model import file as modelfile
from coensemble._model.filling import Filling, Job
from coensemble._model.predictor import outputs_of_all
from coensemble._tables.labels import guess_task
from coensemble._utils.errors import InputError
from coensemble._utils.seeds import draw_seed, make_rng
from coensemble._utils.spelling import listing
from coensemble._utils.threads import one_thread
from coensemble._utils.typing import Array, Table
from coensemble.auto._classifier import AutoCoEnsembleClassifier
from coensemble.auto._estimator import AutoEstimator
from coensemble.auto._fitted import predict_folder
from coensemble.auto._input import check_table
from coensemble.auto._prepare import encode_for_all
from coensemble.auto._regressor import AutoCoEnsembleRegressor
from coensemble.auto._resources import Resources
from coensemble.auto._search import Clock, Progress, ignore_progress
from coensemble.auto._tagger import AutoCoEnsembleTagger

ESTIMATORS: dict[str, Any] = {
    "classification": AutoCoEnsembleClassifier,
    "regression": AutoCoEnsembleRegressor,
    "tags": AutoCoEnsembleTagger,
}


class AutoCoEnsembleMultiOutput(BaseEstimator):
    """Fill in several columns of one table, which is encoded only once.

    Each target gets a search of its own, and may be classes, numbers or tags with its own gaps.
    No target is a feature of another, so neither its gaps nor its guesses can flatter a figure.

    Parameters
    ----------
    estimators : dict, default=None
        An automatic estimator for some or all of the targets, by name. The others get the default
        one for their labels. They must agree on how the table is read, as by `encoder`.

    Attributes
    ----------
    estimators_ : dict
        The fitted estimator of each target, with its own `summary_`, probabilities and intervals.
    transduction_ : DataFrame
        `y` with its gaps filled.
    summary_ : dict
        Under "targets", each one's summary.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"size": range(40)})
    >>> y = pd.DataFrame({"kind": ["small"] * 20 + ["big"] * 20, "price": X["size"] * 2.5})
    >>> y.loc[5, "kind"], y.loc[32, "price"] = None, None
    >>> filled = AutoCoEnsembleMultiOutput().fit(X, y).transduction_
    >>> print(filled.kind[5], round(filled.price[32], -1))
    small 80.0
    """

    def __init__(self, estimators: Mapping[Any, AutoEstimator] | None = None):
        self.estimators = estimators

    def _unfitted(self, y: Mapping[Any, Any]) -> dict[Any, AutoEstimator]:
        given = dict(self.estimators or {})
        if unknown := [name for name in given if name not in y]:
            raise InputError(
                f"y has no column {listing(unknown)}, for which there is an estimator."
            )
        shared = next(iter(given.values())).table_parameters() if given else {}
        if any(each.table_parameters() != shared for each in given.values()):
            raise InputError(
                f"The estimators share one table, so must agree on {listing(shared, 9)}."
            )
        return {
            name: copy(given[name]) if name in given else ESTIMATORS[guess_task(cells)](**shared)
            for name, cells in y.items()
        }

    def fit(
        self,
        X: Table,
        y: Any,
        sample_weight: Any = None,
        *,
        progress: Progress | None = None,
        client: Any = None,
        is_drawn: Any = None,
        **by_target: Mapping[Any, Any],
    ) -> Self:
        """Search for a model of each column of `y`, a frame or a dict, and fill in its gaps.

        Other arguments of an estimator's `fit`, such as `origins`, are given as a dict by target.
        If `X` is a random sample of a larger table plus all of its labeled rows, the mask
        `is_drawn` marks the sample. Estimates for the whole table then rest on those rows.
        """
        X, progress = check_table(X), progress or ignore_progress
        columns = dict((y if isinstance(y, Mapping | pd.DataFrame) else pd.DataFrame(y)).items())
        if not columns:
            raise InputError("y has no column.")
        if shared := [
            name for name in getattr(X, "columns", []) if isinstance(name, str) and name in columns
        ]:
            raise InputError(f"{listing(shared)} is in both X and y. Take the targets out of X.")
        models = self._unfitted(columns)
        labeled = [
            models[name]._read(X, cells, sample_weight)[0].labeled
            for name, cells in columns.items()
        ]
        first = next(iter(models.values()))
        limit = sum(each.time_limit or np.inf for each in models.values())
        resources = Resources(Clock(monotonic(), limit), first._n_threads, progress, client)
        with one_thread():
            seed = draw_seed(make_rng(first.random_state))
            tables = encode_for_all(X, labeled, first.table_options(), seed, resources, is_drawn)
        for (name, model), table in zip(models.items(), tables, strict=True):
            more = {option: values.get(name) for option, values in by_target.items()}
            model.fit(
                X,
                columns[name],
                sample_weight,
                progress=lambda stage, *steps, name=name: progress(f"{name}: {stage}", *steps),
                client=client,
                encoded=table,
                **more,
            )
            model._target_name = name
        self.estimators_ = models
        filled = {name: list(model.transduction_) for name, model in models.items()}
        self.transduction_ = pd.DataFrame(filled, index=_index_of(X))
        return self

    @property
    def summary_(self) -> dict[str, Any]:
        return {"targets": {name: each.summary_ for name, each in self.estimators_.items()}}

    @property
    def _models(self) -> list[Any]:
        check_is_fitted(self, "estimators_")
        return list(self.estimators_.values())

    def predict(self, X: Table) -> pd.DataFrame:
        """Return a column of predictions for each target."""
        models = self._models
        X = models[0]._check_X(X, reset=False)
        predictors = [model._facing(X, warn=model is models[0]) for model in models]
        outputs = outputs_of_all(predictors, X, models[0]._n_threads)
        guesses = (p.guesses(o)["guess"] for p, o in zip(predictors, outputs, strict=True))
        frame = pd.DataFrame(dict(zip(self.estimators_, guesses, strict=True)), index=_index_of(X))
        return frame.infer_objects()

    def predict_parquet(
        self, source: str | PathLike[str], output: str | PathLike[str], *, client: Any = None
    ) -> None:
        """Label a folder of Parquet files, as an estimator's `predict_parquet` does."""
        jobs = [Job(each.predictor_, str(each._target_name), Filling()) for each in self._models]
        predict_folder(jobs, source, output, client, self._models[0]._n_threads)

    def suggest(self, n: int = 10) -> Array:
        """Return the positions of `n` rows worth labelling next, taking the targets in turn."""
        lists = [each.suggest(n) for each in self._models if len(each._unlabeled)]
        return take_turns(lists, n)

    def to_html(self, row_names: Sequence[Any] | None = None) -> str:
        """Return the reports of all targets as one self-contained page."""
        return report.page([each.report_part(row_names) for each in self._models])

    def save(self, path: str | PathLike[str]) -> None:
        """Write all models to one file, which `coensemble.load` and `coensemble predict` read."""
        modelfile.write([each.to_saved() for each in self._models], Path(path))


def _index_of(X: Table) -> Any:
    return X.index if isinstance(X, pd.DataFrame) else None


def take_turns(lists: Sequence[Array], n: int) -> Array:
    """Return the first `n` distinct rows that come up when each list offers its next in turn."""
    rows = (row for row in chain(*zip_longest(*lists)) if row is not None)
    return np.array(list(dict.fromkeys(rows))[:n], dtype=int)
