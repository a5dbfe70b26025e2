"""From an ensemble of classifiers to a calibrated predictor and its summary."""

from dataclasses import replace
from typing import Any

import numpy as np

from coensemble._evidence import (
    HeldOut,
    class_results,
    error_curve,
    estimate_accuracy,
    estimate_gain,
    suspect_labels,
)
from coensemble._model.predictor import ErrorRates, Predictor, temper
from coensemble._utils.typing import Array
from coensemble.auto._assemble import Assembly, fill
from coensemble.auto._calibration import fit_inverse_temperature
from coensemble.auto._metrics import METRICS, Metric
from coensemble.auto._prepare import Prepared
from coensemble.auto._selection import Selection
from coensemble.auto._summary import gain_of, warnings_of
from coensemble.base import TrainingSet


def _plain(value: Any) -> Any:
    """A label as a value that JSON can hold."""
    value = value.item() if isinstance(value, np.generic) else value
    return value if isinstance(value, str | int | float) else str(value)


def _hold_out(
    prepared: Prepared, selection: Selection, metric: Metric
) -> tuple[HeldOut, float, Array]:
    """Return a selection's held-out predictions, inverse temperature and class weights."""
    problem = prepared.problem
    y, weight = problem.y[problem.scored], problem.weight[problem.scored]
    inverse_temperature = 1.0
    if len(y):
        # The pull towards 1 keeps a handful of rows from making the model very sure or unsure.
        fitted = fit_inverse_temperature(np.log(selection.outputs + 1e-12), y, weight)
        inverse_temperature = float(np.clip(fitted, 0.2, 5) ** (len(y) / (len(y) + 40)))
    proba = temper(selection.outputs, inverse_temperature)
    shares = np.bincount(problem.y, problem.weight[: len(problem.y)]) / len(problem.y)
    class_weight = metric.class_weight(shares, y, proba, weight)
    predicted = (proba * class_weight).argmax(axis=1)
    return HeldOut(y, proba, predicted, prepared.scored_groups), inverse_temperature, class_weight


def conclude(
    data: TrainingSet, assembly: Assembly, metric: str, n_unlabeled: int, n_threads: int
) -> tuple[Predictor, Array, dict[str, Any]]:
    """The predictor, the probabilities of the unlabeled rows, and the summary's part on classes."""
    held, inverse_temperature, class_weight = _hold_out(
        assembly.prepared, assembly.outcome.final, METRICS[metric]
    )
    empty = np.zeros(0)
    curve, unknown = (empty, empty, empty), ErrorRates(empty, empty, empty)
    predictor = Predictor(*assembly.parts, inverse_temperature, data.classes, class_weight, unknown)
    predictor, proba = fill(data, assembly, predictor, n_threads)
    decided = predictor.decide(proba)
    if len(held.y):
        confidence = proba[np.arange(len(proba)), decided]
        curve = error_curve(held, confidence if len(confidence) else held.confidence)
        true_proba = np.sort(held.proba[np.arange(len(held.y)), held.y])
        predictor = replace(predictor, error_rates=ErrorRates(true_proba, curve[0], curve[2]))
    given, filled = (np.bincount(each, minlength=len(data.classes)) for each in (data.y, decided))
    results = class_results(held, given, proba, n_unlabeled)
    summary = _held_out_results(assembly, held, metric, n_unlabeled) | {
        "classes": [
            {"name": _plain(name), "given": int(given[k]), "filled": int(filled[k]), **results[k]}
            for k, name in enumerate(data.classes)
        ],
        "coverage": [
            {"min_confidence": threshold, "coverage": share, "accuracy": 1 - error}
            for threshold, share, error in np.column_stack(curve)[::5].tolist()
        ],
    }
    return predictor, proba, summary


def _held_out_results(
    assembly: Assembly, held: HeldOut, metric: str, n_unlabeled: int
) -> dict[str, Any]:
    problem, score = assembly.prepared.problem, None
    if len(held.y):
        weight = problem.weight[problem.scored]
        score = float(METRICS[metric].score(held.y, held.proba, held.predicted, weight))

    def gain(*selections: Selection) -> dict[str, Any]:
        first, second = (_hold_out(assembly.prepared, s, METRICS[metric])[0] for s in selections)
        return estimate_gain(first, second, n_unlabeled)

    suspects = {
        i: {
            "given": _plain(problem.classes[held.y[i]]),
            "predicted": _plain(problem.classes[held.predicted[i]]),
            "confidence": float(held.confidence[i]),
        }
        for i in suspect_labels(held)
    }
    pairs, counts = np.unique(np.c_[held.y, held.predicted], axis=0, return_counts=True)
    # Good and Turing: classes with one label tell how much of the table has classes with none.
    unseen = (np.bincount(problem.y) == 1).sum() / len(problem.y)
    return {
        "task": "classification",
        "accuracy": estimate_accuracy(held, n_unlabeled, unseen),
        "metric": {"name": metric, "score": score},
        "gain": gain_of(assembly.outcome, gain, "accuracy"),
        "confusion": np.c_[pairs, counts].tolist(),
        "warnings": warnings_of(assembly, suspects),
    }
