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
    predictor, filled = _fill(data, prepared, predictor, mean, outcome.final.outputs, n_threads)
    conclusion = target.conclude(predictor, *held_out, filled, n_unlabeled)
    summary = conclusion.summary | {
        "gain": describe_gain(problem, outcome, n_unlabeled),
        "warnings": describe_warnings(prepared, conclusion.suspects, places, is_outlier),
        **describe_search(prepared, outcome, n_unlabeled),
        "distilled": predictor.distilled is not None,
    }
    overview = make_overview(data.X, prepared, places, mean)
    return Result(conclusion.predictor, filled, summary, overview)


def _fill(
    data: TrainingSet,
    prepared: Prepared,
    predictor: Ensemble,
    mean: Array,
    held_out: Array,
    n_threads: int,
) -> tuple[Ensemble, Array]:
    """Return the predictor, distilled if the rows are many, and the unlabeled rows' outputs.

    `mean` is the members' mean for the unlabeled rows that the search learned from.
    """
    problem, n_labeled = prepared.problem, len(data.y)
    features = problem.workspace.features
    width = predictor.finish(np.ones((1, mean.shape[1])), features[:1]).shape[1]
    outputs = np.empty((len(data.unlabeled), width))
    learned = np.searchsorted(data.unlabeled, prepared.rows[n_labeled:])
    if len(learned):
        outputs[learned] = predictor.finish(mean, problem.workspace.take(problem.unlabeled))
    rest = np.setdiff1d(np.arange(len(outputs)), learned, assume_unique=True)
    if len(rest) >= ENOUGH_TO_DISTIL and not any(member.raw for member in predictor.members):
        sample = data.unlabeled[rest[at_most(len(rest), TEACHING_ROWS, problem.seed)]]
        predictor = distil(predictor, take(data.X, sample), problem, held_out, n_threads)
    if len(rest):
        outputs[rest] = predictor.outputs(take(data.X, data.unlabeled[rest]), n_threads)
    return predictor, outputs
