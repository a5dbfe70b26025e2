"""Putting the chosen members together, and filling in the unlabeled rows with them."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from coensemble._engines.transforms import Chain
from coensemble._model.predictor import Ensemble, Member, Predictor
from coensemble._model.profile import Profile, fit_profile
from coensemble._tables.features import TableEncoder, as_frame
from coensemble._utils.linalg import at_most, total
from coensemble._utils.typing import Array
from coensemble.auto._prepare import Prepared
from coensemble.auto._resources import Resources
from coensemble.auto._result._distil import ENOUGH_TO_DISTIL, TEACHING_ROWS, distil
from coensemble.auto._result._distil_words import TEACHING_TEXTS, distil_words
from coensemble.auto._result._explain import Overview, make_overview
from coensemble.auto._result._representative import judge_labels
from coensemble.auto._result._summary import describe
from coensemble.auto._result._trust import fit_trust
from coensemble.auto._search import Outcome
from coensemble.auto._targets import Positive
from coensemble.base import TrainingSet, take

_PROFILED_ROWS = 5000


@dataclass(frozen=True, eq=False)
class Result:
    """What a fit leaves: `filled` has the predictor's outputs for the unlabeled rows.

    `completed` has those for the labeled rows whose label is incomplete.
    """

    predictor: Ensemble
    filled: Array
    completed: Array
    summary: dict[str, Any]
    overview: Overview


def assemble(prepared: Prepared, outcome: Outcome, n_threads: int) -> tuple[Ensemble, Array]:
    """Return the chosen members, and their weighted mean for the problem's unlabeled rows."""
    problem, weights = prepared.problem, outcome.final.weights[-1]
    workspace, rows = problem.workspace, problem.unlabeled
    chosen = [(outcome.finished[j], float(weights[j])) for j in np.flatnonzero(weights)]
    members = [
        Member(Chain([t.fits[-1].transform, t.link]), weight, t.candidate.scaling == "raw")
        for t, weight in chosen
    ]
    mean = np.zeros((0, problem.target.n_outputs))
    if n_rows := len(rows):
        # The views of all rows may be there already, and then a few more rows cost nothing.
        rows = np.arange(len(workspace)) if len(problem.target) < n_rows / 4 else rows
        with ThreadPoolExecutor(n_threads) as threads:
            mean = total(threads.map(lambda p: p[1] * p[0].predict(workspace, -1, rows), chosen))
        mean = mean[-n_rows:]
    return Ensemble(prepared.table.encoder, members, []), mean


def _out_of_fold(prepared: Prepared, outcome: Outcome, ensemble: Ensemble, rows: Array) -> Array:
    """Return the members' mean for labeled rows, out of fold where they were held out."""
    problem, table = prepared.problem, prepared.table
    places = pd.Index(problem.folds.scored).get_indexer(rows)
    mean = np.zeros((len(rows), problem.target.n_outputs))
    mean[places >= 0] = outcome.final.outputs[places[places >= 0]]
    if len(unscored := rows[places < 0]):
        mean[places < 0] = ensemble.mean(
            take(table.X, table.rows[unscored]), table.features[unscored]
        )
    return mean


def unlabeled_mean(prepared: Prepared, outcome: Outcome, ensemble: Ensemble, mean: Array) -> Array:
    """Return the `mean` of the problem's unlabeled rows, after that of the presumed ones."""
    presumed = np.arange(len(prepared.given), len(prepared.problem.target))
    return np.vstack([_out_of_fold(prepared, outcome, ensemble, presumed), mean])


def make_result(
    data: TrainingSet, prepared: Prepared, outcome: Outcome, n_unlabeled: int, resources: Resources
) -> Result:
    """Finish a search. The summary's estimates refer to `n_unlabeled` rows."""
    problem, table, n_threads = prepared.problem, prepared.table, resources.n_threads
    workspace, target = problem.workspace, prepared.given
    with ThreadPoolExecutor(n_threads) as threads:
        judging = threads.submit(judge_labels, data, prepared, outcome)
        trusting = threads.submit(
            lambda: fit_trust(workspace, table.is_measured, judging.result(), problem.seed)
        )
        ensemble, mean = assemble(prepared, outcome, n_threads)
        overview = make_overview(prepared, mean)
    (trust, is_outlier), labels = trusting.result(), judging.result()

    validation = labels.validation(problem.folds, outcome.final.outputs, mean)
    predictor = target.make_predictor(replace(ensemble, trust=trust), validation)
    predictor = replace(predictor, profile=_profile(data, prepared, overview))
    predictor, cost = _speed_up(data, prepared, predictor, outcome, n_unlabeled, n_threads)
    filled = _fill(
        data, prepared, predictor, unlabeled_mean(prepared, outcome, ensemble, mean), resources
    )
    incomplete = np.flatnonzero(target.is_incomplete)
    completed = filled[:0]
    if len(incomplete):
        held_out = _out_of_fold(prepared, outcome, ensemble, incomplete)
        completed = predictor.finish(held_out, workspace.take(incomplete))
    typical = filled if table.is_drawn is None else filled[table.is_drawn[data.unlabeled]]
    conclusion = target.conclude(predictor, validation, typical, n_unlabeled)
    summary = describe(prepared, outcome, labels, conclusion, is_outlier, n_unlabeled)
    predictor = conclusion.predictor
    if cost and isinstance(predictor, Predictor):
        rates = replace(predictor.error_rates, errors=predictor.error_rates.errors + cost)
        predictor = replace(predictor, error_rates=rates)
        if (accuracy := summary["accuracy"])["estimate"] is not None:
            interval = [max(end - cost, 0) for end in accuracy["interval"]]
            accuracy |= {"estimate": accuracy["estimate"] - cost, "interval": interval}
    return Result(predictor, filled, completed, summary, overview)


def _profile(data: TrainingSet, prepared: Prepared, overview: Overview) -> Profile | None:
    """Describe the rows that were learned from, and others if those were the labeled ones alone."""
    encoder, rows = prepared.table.encoder, prepared.table.rows
    if not isinstance(encoder, TableEncoder):
        return None
    if len(prepared.problem.unlabeled) == 0:
        rows = np.r_[rows, data.unlabeled[at_most(len(data.unlabeled), _PROFILED_ROWS, 0)]]
    return fit_profile(encoder, as_frame(take(data.X, rows)), overview.relevance)


def _speed_up(
    data: TrainingSet,
    prepared: Prepared,
    predictor: Ensemble,
    outcome: Outcome,
    n_unlabeled: int,
    n_threads: int,
) -> tuple[Ensemble, float]:
    """Return the predictor, distilled if many rows are left, and any accuracy that is given up."""
    problem, rest = prepared.problem, np.setdiff1d(data.unlabeled, prepared.table.rows)
    is_few = len(rest) < ENOUGH_TO_DISTIL or prepared.table.has(rest)
    # A student would blur the rare rows that a positive class is about.
    if is_few or isinstance(problem.target, Positive) or any(m.raw for m in predictor.members):
        return predictor, 0
    if (
        prepared.table.encoder_names
        and problem.target.kind == "classes"
        and "pictures" not in prepared.table.contents
    ):
        sample = np.random.default_rng(problem.seed).permutation(rest)[:TEACHING_TEXTS]
        return distil_words(predictor, take(data.X, sample), problem, n_unlabeled, n_threads)
    rows = take(data.X, rest[at_most(len(rest), TEACHING_ROWS, problem.seed)])
    return distil(predictor, rows, problem, outcome.final.outputs, n_threads), 0


def _fill(
    data: TrainingSet, prepared: Prepared, predictor: Ensemble, mean: Array, resources: Resources
) -> Array:
    """Return the unlabeled rows' outputs. `mean` is the members' for those learned from."""
    workspace, rows = prepared.problem.workspace, prepared.unlabeled
    width = predictor.finish(np.ones((1, mean.shape[1])), workspace.features[:1]).shape[1]
    outputs = np.empty((len(data.unlabeled), width))
    learned = np.searchsorted(data.unlabeled, prepared.table.rows[rows])
    if len(learned):
        outputs[learned] = predictor.finish(mean, workspace.take(rows))
    rest = np.setdiff1d(np.arange(len(outputs)), learned, assume_unique=True)
    if len(rest):
        outputs[rest] = prepared.table.outputs(predictor, data.unlabeled[rest], resources)
    return outputs
