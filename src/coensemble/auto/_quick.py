"""A model of a few quick candidates, fitted again and again to one encoded table."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from coensemble._engines.executors import ThreadExecutor
from coensemble._model.predictor import Ensemble
from coensemble._utils.linalg import total
from coensemble._utils.typing import Array
from coensemble.auto._candidates import quick_candidates
from coensemble.auto._prepare import EncodedTable, Prepared, TableOptions, prepare
from coensemble.auto._resources import Resources
from coensemble.auto._result import (
    Representation,
    assemble,
    describe,
    find_unfamiliar,
    judge_labels,
    points_view,
    unlabeled_mean,
)
from coensemble.auto._search import Clock, Fitter, Outcome, Plan, Runner, search
from coensemble.auto._targets import Conclusion, Folds, Positive, Target
from coensemble.auto._workspace import Workspace
from coensemble.base import TrainingSet


@dataclass(frozen=True, eq=False)
class QuickFit:
    """One fit. `outputs` are those of the table's `rows`, or zeros where these are labeled."""

    prepared: Prepared
    outcome: Outcome
    labels: Representation
    conclusion: Conclusion
    rows: pd.Index
    outputs: Array
    n_unlabeled: int

    @property
    def predictor(self) -> Any:
        return self.conclusion.predictor

    @property
    def figure(self) -> dict[str, Any]:
        """The accuracy, the error of numbers, or the F1 of tags."""
        return self.conclusion.summary[self.prepared.problem.target.measure]

    @cached_property
    def summary(self) -> dict[str, Any]:
        is_outlier = find_unfamiliar(self.prepared.problem.workspace, self.labels)
        found = (self.labels, self.conclusion, is_outlier, self.n_unlabeled)
        return describe(self.prepared, self.outcome, *found)

    def error_after(self, n_labels: int) -> float:
        """Estimate the error that these members had when they knew the first `n_labels` labels."""
        now, weights = self.prepared.problem, self.outcome.final.weights[-1]
        then = replace(now, target=now.target.take(slice(n_labels)), folds=Folds([]))

        def outputs(j: Any) -> Array:
            trial = self.outcome.finished[j]
            fitter = Fitter(then, trial.candidate)
            return weights[j] * trial.link(fitter.score(fitter.fit_final(None), now.unlabeled))

        earlier = total(map(outputs, np.flatnonzero(weights)))
        return now.target.error_of(earlier, self.outputs[now.unlabeled], self.conclusion.summary)


class QuickLearner:
    """Fits quick models to the rows of `table`. What the labels do not affect is computed once."""

    def __init__(self, table: EncodedTable, options: TableOptions, seed: int, n_threads: int):
        self._n_threads = n_threads
        self.table, self._options, self._seed = table, replace(options, keep_table=False), seed
        self._parent = table, Workspace(table.features, None, table.sources)
        self._view = points_view(self._parent[1], table.contents)
        #: The first rows of the table, as points that are near if the rows are similar.
        self.points = self._view.X

    def points_of(self, rows: Array) -> Array:
        """Return any rows of the whole table as points."""
        places = self._parent[0].places_of(rows)
        points = self.points[places]
        if (is_new := places < 0).any():
            points[is_new] = self._view.transform(self.table.features_of(rows[is_new]))
        return points

    def outputs_of(self, fit: QuickFit, rows: Array) -> Array:
        """Return the outputs of any rows of the whole table."""
        places = fit.rows.get_indexer(rows)
        outputs = fit.outputs[places]
        if (is_new := places < 0).any():
            features = self.table.features_of(rows[is_new])
            outputs[is_new] = fit.predictor.outputs_from(features)
        return outputs

    def fit(self, data: TrainingSet, target: Target, origins: Array) -> QuickFit | None:
        """Return a model, unless there is nothing to learn from yet."""
        self.table = self.table.including(data.labeled)
        table = self.table.starting_with(data.labeled)
        prepared = prepare(table, data, target, origins, self._options, self._seed, self._parent)
        problem, candidates = prepared.problem, quick_candidates(target.kind, table.contents)
        if len(np.unique(problem.target.strata)) < 2:
            candidates = [each for each in candidates if each.names and problem.names]
        if not problem.folds and table.encoder_names:
            # Without held-out labels all members weigh the same, and words alone know too little.
            candidates = [each for each in candidates if each.blocks != ("sparse",)]
        candidates = [each for each in candidates if problem.workspace.blocks(each.blocks)]
        if not candidates or len(problem.unlabeled) == 0:
            return None
        runner = Runner(ThreadExecutor(problem, self._n_threads), Clock(), len(candidates))
        outcome = search(problem, Plan(candidates), runner)
        labels = judge_labels(data, prepared, outcome)
        ensemble, mean = assemble(prepared, outcome, self._n_threads)
        validation = labels.validation(problem.folds, outcome.final.outputs, mean)
        predictor: Ensemble = target.make_predictor(ensemble, validation)
        filled = predictor.finish(unlabeled_mean(prepared, outcome, ensemble, mean), table.features)
        rows, n_unlabeled = table.rows, len(data.unlabeled)
        if isinstance(target, Positive) and len(rest := np.setdiff1d(data.unlabeled, rows)):
            rows = np.r_[rows, rest]
            filled = np.vstack(
                [filled, table.outputs(predictor, rest, Resources(n_threads=self._n_threads))]
            )
        conclusion = target.conclude(predictor, validation, filled, n_unlabeled)
        outputs = np.vstack([np.zeros((len(target), filled.shape[1])), filled])
        return QuickFit(prepared, outcome, labels, conclusion, pd.Index(rows), outputs, n_unlabeled)
