"""From an ensemble of regressors to a predictor with intervals, and its summary."""

from typing import Any

import numpy as np

from coensemble._evidence import Residuals, estimate_error, estimate_reduction, fit_spread
from coensemble._model.predictor import NumberPredictor
from coensemble._utils.linalg import at_most
from coensemble._utils.typing import Array
from coensemble.auto._assemble import Assembly, fill
from coensemble.auto._selection import Selection
from coensemble.auto._summary import gain_of, warnings_of
from coensemble.base import TrainingSet

_PLOTTED_ROWS = 500
# An error this many times the typical one is rare even among heavy-tailed errors.
_SUSPECT_SCORE = 6


def conclude(
    data: TrainingSet, assembly: Assembly, n_unlabeled: int, n_threads: int
) -> tuple[NumberPredictor, Array, dict[str, Any]]:
    """The predictor, the outputs of the unlabeled rows, and the summary's part on numbers."""
    prepared, problem = assembly.prepared, assembly.prepared.problem
    center, unit = float(prepared.standard.center[0]), float(1 / prepared.standard.factor[0])

    def hold_out(selection: Selection) -> Residuals:
        predicted = center + unit * selection.outputs[:, 0]
        return Residuals(data.y[problem.scored], predicted, prepared.scored_groups)

    held, outputs = hold_out(assembly.outcome.final), assembly.outcome.final.outputs
    errors = problem.errors(outputs)
    if len(errors) == 0:
        # Nothing is known of the errors, so they are taken to be as large as the target varies.
        outputs, errors = np.zeros((1, 1)), np.ones((1, 1))
    spread = fit_spread(outputs[:, 0], errors[:, 0])
    scores = np.abs(errors / spread(outputs))[:, 0]
    predictor = NumberPredictor(*assembly.parts, center, unit, spread, np.sort(scores))
    predictor, filled = fill(data, assembly, predictor, n_threads)
    suspects = {
        i: {"given": float(held.y[i]), "predicted": float(held.predicted[i])}
        for i in np.argsort(-scores)[: np.sum(scores > _SUSPECT_SCORE)]
    }
    summary = {
        "task": "regression",
        "error": estimate_error(held, n_unlabeled),
        "gain": gain_of(
            assembly.outcome,
            lambda ours, supervised: estimate_reduction(
                hold_out(ours), hold_out(supervised), n_unlabeled
            ),
            "error",
        ),
        "values": {"given": _describe(data.y), "filled": _describe(filled[:, 0])},
        "held_out": np.c_[held.y, held.predicted][at_most(len(held.y), _PLOTTED_ROWS, 0)].tolist(),
        "warnings": warnings_of(assembly, suspects),
    }
    return predictor, filled, summary


def _describe(values: Array) -> dict[str, float] | None:
    if len(values) == 0:
        return None
    return {"min": float(values.min()), "mean": float(values.mean()), "max": float(values.max())}
