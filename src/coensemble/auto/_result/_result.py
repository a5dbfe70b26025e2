"""Putting the chosen members together, and filling in the unlabeled rows with them."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np

from coensemble._engines.transforms import Chain
from coensemble._model.predictor import Ensemble, Member
from coensemble._utils.linalg import at_most, total
from coensemble._utils.typing import Array
from coensemble.auto._prepare import Prepared
from coensemble.auto._result._distil import ENOUGH_TO_DISTIL, TEACHING_ROWS, distil
from coensemble.auto._result._distil_words import TEACHING_TEXTS, distil_words
from coensemble.auto._result._explain import Overview, make_overview
from coensemble.auto._result._summary import describe_gain, describe_search, describe_warnings
from coensemble.auto._result._trust import fit_trust
from coensemble.auto._search import Outcome
from coensemble.auto._workspace import Preparation
from coensemble.base import TrainingSet, take


@dataclass(frozen=True, eq=False)
class Result:
    """What a fit leaves: `filled` has the predictor's outputs for the unlabeled rows."""

    predictor: Ensemble
    filled: Array
    summary: dict[str, Any]
    overview: Overview


def make_result(
    data: TrainingSet, prepared: Prepared, outcome: Outcome, n_unlabeled: int, n_threads: int
) -> Result:
    """Finish a search. The summary's estimates refer to `n_unlabeled` rows."""
    problem, weights = prepared.problem, outcome.final.weights[-1]
    workspace, target, rows = problem.workspace, problem.target, problem.unlabeled
    chosen = [(outcome.finished[j], float(weights[j])) for j in np.flatnonzero(weights)]
    members = [
        Member(Chain([t.fits[-1].transform, t.link]), weight, t.candidate.scaling == "raw")
        for t, weight in chosen
    ]
    components, mean = workspace.view(Preparation(reduce=30)), np.zeros((0, target.n_outputs))
    with ThreadPoolExecutor(n_threads) as threads:
        trusting = threads.submit(
            fit_trust, workspace, components, prepared.is_measured, len(target), problem.seed
        )
        if len(rows):
            mean = total(threads.map(lambda p: p[1] * p[0].predict(workspace, -1, rows), chosen))
    (trust, is_outlier), places = trusting.result(), components.X.astype(np.float32)

    held_out = (problem.folds, outcome.final.outputs)
    predictor = target.make_predictor(Ensemble(prepared.encoder, members, trust), *held_out)
    predictor, cost = _speed_up(data, prepared, predictor, outcome, n_unlabeled, n_threads)
    filled = _fill(data, prepared, predictor, mean, n_threads)
    conclusion = target.conclude(predictor, *held_out, filled, n_unlabeled)
    summary: dict[str, Any] = conclusion.summary | {
        "gain": describe_gain(problem, outcome, n_unlabeled),
        "warnings": describe_warnings(prepared, conclusion.suspects, places, is_outlier),
        **describe_search(prepared, outcome, n_unlabeled),
        "distilled": predictor.distilled is not None,
    }
    if cost and (accuracy := summary["accuracy"])["estimate"] is not None:
        interval = [max(end - cost, 0) for end in accuracy["interval"]]
        summary["accuracy"] = accuracy | {
            "estimate": accuracy["estimate"] - cost,
            "interval": interval,
        }
    overview = make_overview(data.X, prepared, places, mean)
    return Result(conclusion.predictor, filled, summary, overview)


def _speed_up(
    data: TrainingSet,
    prepared: Prepared,
    predictor: Ensemble,
    outcome: Outcome,
    n_unlabeled: int,
    n_threads: int,
) -> tuple[Ensemble, float]:
    """Return the predictor, distilled if many rows are left, and any accuracy that is given up."""
    problem, rest = prepared.problem, np.setdiff1d(data.unlabeled, prepared.rows)
    if len(rest) < ENOUGH_TO_DISTIL or any(member.raw for member in predictor.members):
        return predictor, 0
    if (
        prepared.encoder_names
        and problem.target.kind == "classes"
        and "pictures" not in prepared.contents
    ):
        sample = np.random.default_rng(problem.seed).permutation(rest)[:TEACHING_TEXTS]
        return distil_words(predictor, take(data.X, sample), problem, n_unlabeled, n_threads)
    rows = take(data.X, rest[at_most(len(rest), TEACHING_ROWS, problem.seed)])
    return distil(predictor, rows, problem, outcome.final.outputs, n_threads), 0


def _fill(
    data: TrainingSet, prepared: Prepared, predictor: Ensemble, mean: Array, n_threads: int
) -> Array:
    """Return the unlabeled rows' outputs. `mean` is the members' for those learned from."""
    workspace, rows = prepared.problem.workspace, prepared.problem.unlabeled
    width = predictor.finish(np.ones((1, mean.shape[1])), workspace.features[:1]).shape[1]
    outputs = np.empty((len(data.unlabeled), width))
    learned = np.searchsorted(data.unlabeled, prepared.rows[rows])
    if len(learned):
        outputs[learned] = predictor.finish(mean, workspace.take(rows))
    rest = np.setdiff1d(np.arange(len(outputs)), learned, assume_unique=True)
    if len(rest):
        outputs[rest] = predictor.outputs(take(data.X, data.unlabeled[rest]), n_threads)
    return outputs
