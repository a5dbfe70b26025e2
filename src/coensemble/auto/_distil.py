"""A small network that imitates the ensemble, for tables where predicting is most of the work."""

import warnings
from dataclasses import replace
from typing import TypeVar

import numpy as np

from coensemble._engines.learners import Labeled, network
from coensemble._engines.transforms import Chain, Softmax
from coensemble._model.predictor import Distilled, Ensemble, in_chunks
from coensemble._utils.linalg import softmax
from coensemble._utils.typing import Array, Table
from coensemble.auto._problem import Problem

E = TypeVar("E", bound=Ensemble)

#: Below this many rows to predict, teaching the network would cost more than it saves.
ENOUGH_TO_DISTIL = 150_000
TEACHING_ROWS = 50_000
_CHECKED_ROWS = 10_000
_MAX_FEATURES = 300
# The network may add this share to the error that the ensemble expects of itself.
_TOLERANCE = 0.01


def distil(predictor: E, X: Table, problem: Problem, held_out: Array, n_threads: int) -> E:
    """`predictor` with a distilled that was taught on the rows `X`, unless none is good enough."""
    view = problem.view("standard", None, 0.0, True)
    if view.X.shape[1] > _MAX_FEATURES:
        view = problem.view("standard", _MAX_FEATURES, 0.0, True)

    def teach(rows: Table) -> Array:
        encoded = predictor.encode(rows)
        return np.hstack([view.transform(encoded), predictor.mean(rows, encoded)])

    features, wanted = np.hsplit(in_chunks(teach, X, n_threads), [view.X.shape[1]])
    targets = wanted
    if problem.values is None:
        targets = np.log(wanted + 0.01 / problem.n_classes)
        targets -= targets.mean(axis=1, keepdims=True)
    taught, checked = slice(_CHECKED_ROWS, None), slice(_CHECKED_ROWS)
    ones = np.ones(len(features[taught]))
    data = Labeled(features[taught], ones.astype(int), ones, 2, problem.seed, None, targets[taught])
    with warnings.catch_warnings(action="ignore"):
        student = network(data, depth=2, decay=1e-4, rate=0.003, steps=5000, batch=256)
    scores, wanted = student(features[checked]), wanted[checked]
    if problem.values is not None:
        allowed = _TOLERANCE * 2 * problem.losses(held_out).mean() if len(held_out) else 0
        distilled = Distilled(Chain([view.transform, student]), None)
        is_close = np.mean((scores - wanted) ** 2) <= allowed
        return replace(predictor, distilled=distilled) if is_close else predictor
    threshold = lowest_threshold(softmax(scores), wanted)
    distilled = Distilled(Chain([view.transform, student, Softmax()]), threshold)
    return predictor if threshold is None else replace(predictor, distilled=distilled)


def lowest_threshold(student: Array, teacher: Array) -> float | None:
    """The confidence from which the student may answer; None if that leaves it too few rows.

    The teacher's probabilities say how much accuracy each disagreement is likely to cost.
    """
    order = np.argsort(-student.max(axis=1), kind="stable")
    regret = teacher.max(axis=1) - teacher[np.arange(len(teacher)), student.argmax(axis=1)]
    allowed = _TOLERANCE * (1 - teacher.max(axis=1)).sum()
    n_answered = np.searchsorted(np.cumsum(regret[order]), allowed, side="right")
    return float(student[order[n_answered - 1]].max()) if n_answered > len(order) / 2 else None
