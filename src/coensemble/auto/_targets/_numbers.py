"""A numeric target."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from coensemble._engines.learners import Labeled
from coensemble._engines.transforms import Chain, Exp, Linear, Scale, Transform
from coensemble._evidence import Residuals, estimate_error, estimate_reduction, fit_spread
from coensemble._model.predictor import Distilled, Ensemble, NumberPredictor
from coensemble._utils.linalg import at_most
from coensemble._utils.typing import Array, Matrix
from coensemble.auto._targets._base import STUDENT_TOLERANCE, Conclusion, Target
from coensemble.auto._targets._folds import Folds

_MAX_STRATA = 5
_PLOTTED_ROWS = 500
# An error this many times the typical one is rare even among heavy-tailed errors.
_SUSPECT_SCORE = 6


@dataclass(frozen=True, eq=False)
class Numbers(Target):
    """Amounts. Models predict them as distances from `center`, in multiples of `unit`.

    On a log scale they count from `floor`, in those units, which is a little below the lowest.
    """

    center: float
    unit: float
    floor: float

    kind, measure, refuses = "numbers", "error", ("names", "smooth")

    @classmethod
    def of(cls, y: Array, weight: Array) -> Self:
        """Return the target, with ranges of equally many rows as its strata."""
        n_strata = np.clip(len(y) // 10, 2, _MAX_STRATA)
        strata = np.argsort(np.argsort(y, kind="stable")) * n_strata // len(y)
        weight = weight / weight.mean()
        center, unit = float(y.mean()), float(y.std() or 1)
        low, middle = ((np.quantile(y, [0, 0.5]) - center) / unit).astype("f4").tolist()
        return cls(y, strata, weight, weight, center, unit, low - max(0.2 * (middle - low), 0.02))

    @property
    def n_outputs(self) -> int:
        return 1

    @property
    def truth(self) -> Array:
        # Single precision makes the search the same for any unit of the target.
        return ((self.y[:, None] - self.center) / self.unit).astype(np.float32).astype(np.float64)

    @property
    def unlabeled_share(self) -> float:
        return 0.2

    def for_learner(
        self, X: Matrix, seed: int, sources: Array | None, *, log: bool = False
    ) -> tuple[Labeled, Transform]:
        present, strata = np.unique(self.strata, return_inverse=True)
        values, back = self.truth, Chain([])
        if log:
            logs = np.log(np.maximum(values - self.floor, 0.01))
            scale = Scale(logs.mean(axis=0), np.array([1 / (logs.std() or 1)]))
            undo = Linear(1 / scale.factor[None], scale.center)
            values = scale(logs)
            back = Chain([undo, Exp(logs.max() + 0.5), Linear(np.eye(1), np.array([self.floor]))])
        return Labeled(X, strata, self.weight, len(present), seed, sources, values), back

    def for_estimator(self, n_unlabeled: int | None) -> tuple[Array, None]:
        return np.r_[self.truth[:, 0], np.full(n_unlabeled or 0, np.nan)], None

    def calibrate(self, scores: Array, *, log: bool = False) -> Transform:
        if not log or len(self) == 0:
            return Chain([])
        # The exponential of a mean logarithm is below the mean, by about one factor everywhere.
        factor = (self.weight @ (self.truth - self.floor)) / (self.weight @ (scores - self.floor))
        return Linear(factor[None], self.floor * (1 - factor))

    def pseudo_labels(self, outputs: Array) -> Self:
        y, ones = self.center + self.unit * outputs[:, 0], np.ones(len(outputs))
        starts = [self.y[self.strata == k].min() for k in range(1, self.strata.max() + 1)]
        return replace(self, y=y, strata=np.searchsorted(starts, y), weight=ones, emphasis=ones)

    def student_targets(self, outputs: Array) -> Array:
        return outputs

    def accept_student(
        self, student: Transform, scores: Array, wanted: Array, outputs: Array
    ) -> Distilled | None:
        allowed = STUDENT_TOLERANCE * 2 * self.losses(outputs).mean() if len(self) else 0
        return Distilled(student, None) if np.mean((scores - wanted) ** 2) <= allowed else None

    def _hold_out(self, folds: Folds, outputs: Array) -> Residuals:
        predicted = self.center + self.unit * outputs[:, 0]
        return Residuals(self.y[folds.scored], predicted, folds.group_of_scored)

    def make_predictor(self, ensemble: Ensemble, folds: Folds, outputs: Array) -> NumberPredictor:
        errors = outputs - self.truth[folds.scored]
        if len(errors) == 0:
            # Nothing is known of the errors, so they are taken to be as large as the target varies.
            outputs, errors = np.zeros((1, 1)), np.ones((1, 1))
        spread = fit_spread(outputs[:, 0], errors[:, 0])
        scores = np.sort(np.abs(errors / spread(outputs))[:, 0])
        return NumberPredictor(*ensemble.parts, self.center, self.unit, spread, scores)

    def gain(
        self, folds: Folds, ours: Array, supervised: Array, n_unlabeled: int
    ) -> dict[str, Any]:
        first, second = (self._hold_out(folds, outputs) for outputs in (ours, supervised))
        return estimate_reduction(first, second, n_unlabeled)

    def conclude(
        self,
        predictor: NumberPredictor,
        folds: Folds,
        outputs: Array,
        filled: Array,
        n_unlabeled: int,
    ) -> Conclusion:
        held = self._hold_out(folds, outputs)
        scores = np.abs((outputs - self.truth[folds.scored]) / predictor.spread(outputs))[:, 0]
        plotted = at_most(len(held.y), _PLOTTED_ROWS, 0)
        summary = {
            "task": "regression",
            "error": estimate_error(held, n_unlabeled),
            "values": {"given": _describe(self.y), "filled": _describe(filled[:, 0])},
            "held_out": np.c_[held.y, held.predicted][plotted].tolist(),
        }
        suspects = {
            i: {"given": float(held.y[i]), "predicted": float(held.predicted[i])}
            for i in np.argsort(-scores)[: np.sum(scores > _SUSPECT_SCORE)]
        }
        return Conclusion(predictor, summary, suspects)


def _describe(values: Array) -> dict[str, float] | None:
    if len(values) == 0:
        return None
    return {"min": float(values.min()), "mean": float(values.mean()), "max": float(values.max())}
