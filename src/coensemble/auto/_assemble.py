"""From the outcome of a search to a predictor and the probabilities of the unlabeled rows."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np

from coensemble._linalg import at_most, total
from coensemble._typing import Array
from coensemble.auto._calibration import fit_sharpness
from coensemble.auto._metrics import Metric
from coensemble.auto._prepare import Prepared
from coensemble.auto._problem import Problem, View
from coensemble.auto._search import Outcome
from coensemble.auto._selection import Selection
from coensemble.base import TrainingSet, take
from coensemble.evidence import HeldOut, error_curve, find_strangers
from coensemble.forms import Chain, Form, Neighbors, Scale, Softmax, fit_region
from coensemble.model_selection import group_codes
from coensemble.predictor import Assurance, Member, Predictor, sharpen

# What is left of the confidence of a row in a region without labels.
_TRUST_IN_STRANGERS = 0.25


@dataclass(frozen=True, eq=False)
class Assembly:
    """A predictor that still lacks its assurance, and what it makes of the problem's rows.

    `proba` and `is_strange` are about the unlabeled rows; `layout` places all rows in a space of
    few dimensions.
    """

    predictor: Predictor
    held_out: HeldOut
    proba: Array
    is_strange: Array
    layout: Array


def hold_out(
    prepared: Prepared, selection: Selection, metric: Metric
) -> tuple[HeldOut, float, Array]:
    """Calibrate a selection. Returns its held-out predictions, sharpness and class preference."""
    problem = prepared.problem
    y, weight = problem.y[problem.scored], problem.weight[problem.scored]
    sharpness = 1.0
    if len(y):
        # The pull towards 1 keeps a handful of rows from making the model very sure or unsure.
        fitted = fit_sharpness(np.log(selection.proba + 1e-12), y, weight)
        sharpness = float(np.clip(fitted, 0.2, 5) ** (len(y) / (len(y) + 40)))
    proba = sharpen(selection.proba, sharpness)
    shares = np.bincount(problem.y, problem.weight[: len(problem.y)]) / len(problem.y)
    preference = metric.preference(shares, y, proba, weight)
    groups = problem.scored if prepared.groups is None else prepared.groups[problem.scored]
    predicted = (proba * preference).argmax(axis=1)
    return HeldOut(y, proba, predicted, group_codes(groups)), sharpness, preference


def assemble(prepared: Prepared, outcome: Outcome, metric: Metric, n_threads: int) -> Assembly:
    problem = prepared.problem
    weights = outcome.final.weights[-1]
    chosen = [(outcome.finished[j], float(weights[j])) for j in np.flatnonzero(weights)]
    members = [
        Member(Chain([t.fits[-1].form, Softmax(t.sharpness)]), weight, t.candidate.scaling == "raw")
        for t, weight in chosen
    ]
    held_out, sharpness, preference = hold_out(prepared, outcome.final, metric)
    layout = problem.view("standard", 30, 0.0, True)
    trust, is_strange = _fit_trust(problem, layout)
    empty = np.zeros(0)
    predictor = Predictor(
        prepared.encoder,
        members,
        sharpness,
        trust,
        problem.classes,
        preference,
        Assurance(empty, empty, empty),
    )
    rows, proba = np.arange(len(problem.y), problem.n_rows), np.zeros((0, problem.n_classes))
    if len(rows):
        with ThreadPoolExecutor(n_threads) as threads:
            parts = threads.map(lambda pair: pair[1] * pair[0].predict(problem, -1, rows), chosen)
            proba = predictor.finish(total(parts), problem.X[rows])
    return Assembly(predictor, held_out, proba, is_strange, layout.X.astype(np.float32))


def _fit_trust(problem: Problem, layout: View) -> tuple[list[Form], Array]:
    """Forms that distrust rows far from all labels, and which unlabeled rows they distrust."""
    n_labeled = len(problem.y)
    base = problem.view("dense", None, 0.0, True)
    ranges = np.ptp(base.X[:n_labeled], axis=0)
    scale = Scale(np.zeros(len(ranges)), 1 / np.where(ranges > 0, ranges, np.inf))
    scaled = scale(base.X)
    region = fit_region(scaled, n_labeled)
    trust: list[Form] = [Chain([base.form, scale, region])]
    if problem.n_rows == n_labeled:
        return trust, np.zeros(0, dtype=bool)
    is_strange = find_strangers(layout.X, n_labeled)
    if is_strange.any():
        anchors = at_most(problem.n_rows, 4000, problem.seed)
        values = np.r_[np.ones(n_labeled), np.where(is_strange, _TRUST_IN_STRANGERS, 1)]
        nearby = Neighbors(layout.X[anchors].astype(np.float32), values[anchors, None], 5, 4.0)
        trust.append(Chain([layout.form, nearby]))
    return trust, is_strange | (region(scaled[n_labeled:]) < 0.5)


def fill(data: TrainingSet, prepared: Prepared, assembly: Assembly, n_threads: int) -> Array:
    """The probabilities of all unlabeled rows; those that were not learned from are predicted."""
    proba = np.empty((len(data.unlabeled), len(data.classes)))
    learned = np.searchsorted(data.unlabeled, prepared.rows[len(data.y) :])
    proba[learned] = assembly.proba
    rest = np.setdiff1d(np.arange(len(proba)), learned, assume_unique=True)
    if len(rest):
        proba[rest] = assembly.predictor.predict_proba(
            take(data.X, data.unlabeled[rest]), n_threads
        )
    return proba


def assure(assembly: Assembly, filled_proba: Array) -> tuple[Predictor, tuple[Array, ...]]:
    """The predictor with its assurance, and the `error_curve` of the filled rows."""
    predictor, held = assembly.predictor, assembly.held_out
    if len(held.y) == 0:
        return predictor, (np.zeros(0),) * 3
    confidence = filled_proba[np.arange(len(filled_proba)), predictor.decide(filled_proba)]
    curve = error_curve(held, confidence if len(confidence) else held.confidence)
    true_proba = np.sort(held.proba[np.arange(len(held.y)), held.y])
    return replace(predictor, assurance=Assurance(true_proba, curve[0], curve[2])), curve
