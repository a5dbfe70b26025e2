"""A small network that imitates the ensemble, for tables where predicting is most of the work."""

from dataclasses import replace

import numpy as np

from coensemble._engines.learners import Labeled, network
from coensemble._engines.transforms import Chain
from coensemble._model.predictor import Ensemble, in_chunks
from coensemble._utils.threads import ignore_warnings
from coensemble._utils.typing import Array, Table
from coensemble.auto._search import Problem
from coensemble.auto._workspace import Preparation

#: Below this many rows to predict, teaching the network would cost more than it saves.
ENOUGH_TO_DISTIL = 150_000
TEACHING_ROWS = 50_000
_CHECKED_ROWS = 10_000
_MAX_FEATURES = 300
_STEPS = 5000


def distil(
    predictor: Ensemble, X: Table, problem: Problem, held_out: Array, n_threads: int
) -> Ensemble:
    """Return `predictor` with a student that was taught on the rows `X`, if that is good enough."""
    view = problem.workspace.view(Preparation())
    if view.X.shape[1] > _MAX_FEATURES:
        view = problem.workspace.view(Preparation(reduce=_MAX_FEATURES))

    def teach(rows: Table) -> Array:
        encoded = predictor.encode(rows)
        return np.hstack([view.transform(encoded), predictor.mean(rows, encoded)])

    features, wanted = np.hsplit(in_chunks(teach, X, n_threads), [view.X.shape[1]])
    taught, checked = slice(_CHECKED_ROWS, None), slice(_CHECKED_ROWS)
    targets, ones = problem.target.student_targets(wanted[taught]), np.ones(len(wanted[taught]))
    data = Labeled(features[taught], ones.astype(int), ones, 2, problem.seed, None, targets)
    with ignore_warnings():
        student = network(data, depth=2, decay=1e-4, rate=0.003, steps=_STEPS, batch=256)
    distilled = problem.held_out.accept_student(
        Chain([view.transform, student]), student(features[checked]), wanted[checked], held_out
    )
    return replace(predictor, distilled=distilled)
