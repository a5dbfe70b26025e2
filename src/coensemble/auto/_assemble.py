"""From the outcome of a search to its members, and the outputs of the unlabeled rows."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from coensemble._engines.transforms import Chain, Neighbors, Scale, Transform, fit_region
from coensemble._evidence import find_outliers
from coensemble._model.predictor import Ensemble, Member
from coensemble._utils.linalg import at_most, total
from coensemble._utils.typing import Array
from coensemble.auto._distil import ENOUGH_TO_DISTIL, TEACHING_ROWS, distil
from coensemble.auto._prepare import Prepared
from coensemble.auto._problem import Problem, View
from coensemble.auto._search import Outcome
from coensemble.base import TrainingSet, take

E = TypeVar("E", bound=Ensemble)

# What is left of the confidence of a row in a region without labels.
_TRUST_IN_OUTLIERS = 0.25


@dataclass(frozen=True, eq=False)
class Assembly:
    """A finished search, its chosen members, and what they make of the problem's rows.

    The members' `mean` and `is_outlier` are about the unlabeled rows; `layout` places all rows in
    a space of few dimensions.
    """

    prepared: Prepared
    outcome: Outcome
    members: list[Member]
    trust: list[Transform]
    mean: Array
    is_outlier: Array
    layout: Array

    @property
    def parts(self) -> tuple[Any, list[Member], list[Transform]]:
        """The fields that every `Ensemble` has."""
        return self.prepared.encoder, self.members, self.trust


def assemble(prepared: Prepared, outcome: Outcome, n_threads: int) -> Assembly:
    problem = prepared.problem
    weights = outcome.final.weights[-1]
    chosen = [(outcome.finished[j], float(weights[j])) for j in np.flatnonzero(weights)]
    members = [
        Member(Chain([t.fits[-1].transform, t.link]), weight, t.candidate.scaling == "raw")
        for t, weight in chosen
    ]
    layout = problem.view("standard", 30, 0.0, True)
    rows, mean = np.arange(len(problem.y), problem.n_rows), np.zeros((0, problem.n_outputs))
    with ThreadPoolExecutor(n_threads) as threads:
        trusting = threads.submit(_fit_trust, problem, layout)
        if len(rows):
            mean = total(threads.map(lambda p: p[1] * p[0].predict(problem, -1, rows), chosen))
    trust, is_outlier = trusting.result()
    return Assembly(prepared, outcome, members, trust, mean, is_outlier, layout.X.astype("f4"))


def _fit_trust(problem: Problem, layout: View) -> tuple[list[Transform], Array]:
    """Transforms that distrust rows far from all labels, and which unlabeled rows they distrust."""
    n_labeled = len(problem.y)
    base = problem.view("dense", None, 0.0, True)
    ranges = np.ptp(base.X[:n_labeled], axis=0)
    scale = Scale(np.zeros(len(ranges)), 1 / np.where(ranges > 0, ranges, np.inf))
    scaled = scale(base.X)
    region = fit_region(scaled, n_labeled)
    trust: list[Transform] = [Chain([base.transform, scale, region])]
    if problem.n_rows == n_labeled:
        return trust, np.zeros(0, dtype=bool)
    is_outlier = find_outliers(layout.X, n_labeled)
    if is_outlier.any():
        anchors = at_most(problem.n_rows, 4000, problem.seed)
        values = np.r_[np.ones(n_labeled), np.where(is_outlier, _TRUST_IN_OUTLIERS, 1)]
        nearby = Neighbors(layout.X[anchors].astype(np.float32), values[anchors, None], 5, 4.0)
        trust.append(Chain([layout.transform, nearby]))
    return trust, is_outlier | (region(scaled[n_labeled:]) < 0.5)


def fill(data: TrainingSet, assembly: Assembly, predictor: E, n_threads: int) -> tuple[E, Array]:
    """The outputs of all unlabeled rows, and the predictor, with a distilled if they were many."""
    problem, n_labeled = assembly.prepared.problem, len(data.y)
    width = predictor.finish(np.ones((1, problem.n_outputs)), problem.X[:1]).shape[1]
    outputs = np.empty((len(data.unlabeled), width))
    learned = np.searchsorted(data.unlabeled, assembly.prepared.rows[n_labeled:])
    if len(learned):
        outputs[learned] = predictor.finish(assembly.mean, problem.X[n_labeled:])
    rest = np.setdiff1d(np.arange(len(outputs)), learned, assume_unique=True)
    if len(rest) >= ENOUGH_TO_DISTIL and not any(member.raw for member in predictor.members):
        sample = data.unlabeled[rest[at_most(len(rest), TEACHING_ROWS, problem.seed)]]
        held_out = assembly.outcome.final.outputs
        predictor = distil(predictor, take(data.X, sample), problem, held_out, n_threads)
    if len(rest):
        outputs[rest] = predictor.outputs(take(data.X, data.unlabeled[rest]), n_threads)
    return predictor, outputs
