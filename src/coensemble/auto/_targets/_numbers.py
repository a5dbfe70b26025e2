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
from coensemble.auto._targets._validation import Scored, Validation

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

    def test_statistic(self, outputs: Array) -> Array:
        return outputs[:, 0]

    def error_of(self, earlier: Array, outputs: Array, summary: dict[str, Any]) -> float:
        changes = self.center + self.unit * earlier[:, 0] - outputs[:, 0]
        return float(np.sqrt(summary["error"]["estimate"] ** 2 + np.mean(changes**2)))

    def _limits(self) -> list[float | None]:
        """Return the least and the greatest value that the target can have, where labels show one.

        That is zero if no label crosses it, or an extreme that labels pile up at, as ratings do.
        """
        limits: list[float | None] = []
        for values in (self.y, -self.y):
            least = float(values.min())
            is_piled = np.sum(values == least) >= max(5, 0.02 * len(values))
            limits.append(least if is_piled else 0.0 if least >= 0 else None)
        return [limits[0], None if limits[1] is None else 0 - limits[1]]

    def _hold_out(self, scored: Scored) -> Residuals:
        predicted = self.center + self.unit * scored.outputs[:, 0]
        return Residuals(self.y[scored.rows], predicted, scored.groups)

    def _scores(self, scored: Scored, spread: Transform) -> Array:
        return np.abs((scored.outputs - self.truth[scored.rows]) / spread(scored.outputs))[:, 0]

    def make_predictor(self, ensemble: Ensemble, validation: Validation) -> NumberPredictor:
        scored = validation.scored
        errors = (scored.outputs - self.truth[scored.rows])[:, 0]
        # Errors of which nothing is known are taken to be as large as the target varies.
        predicted = scored.outputs[:, 0]
        if len(scored) == 0:
            predicted, errors = np.zeros(1), np.ones(1)
        spread = fit_spread(predicted, errors, self.floor)
        scores = np.sort(self._scores(validation.representative, spread))
        if len(scored) == 0 and len(validation.unscored):
            scores = np.ones(1)
        scale = (self.center, self.unit)
        return NumberPredictor(*ensemble.parts, *scale, spread, scores, *self._limits())

    def gain(self, ours: Scored, supervised: Scored, n_unlabeled: int) -> dict[str, Any]:
        return estimate_reduction(self._hold_out(ours), self._hold_out(supervised), n_unlabeled)

    def conclude(
        self, predictor: NumberPredictor, validation: Validation, filled: Array, n_unlabeled: int
    ) -> Conclusion:
        checks, scored = validation.representative, self._hold_out(validation.scored)
        held = self._hold_out(checks)
        held = replace(held, predicted=predictor.within_limits(held.predicted))
        spreads = (
            self.unit * predictor.spread(outputs)[:, 0]
            for outputs in (checks.outputs, (filled[:, :1] - self.center) / self.unit)
        )
        plotted = at_most(len(scored.y), _PLOTTED_ROWS, 0)
        summary = {
            "task": "regression",
            "error": estimate_error(held, next(spreads), next(spreads), n_unlabeled),
            "values": {"given": _describe(self.y), "filled": _describe(filled[:, 0])},
            "held_out": np.c_[scored.y, scored.predicted][plotted].tolist(),
        }
        scores = self._scores(validation.scored, predictor.spread)
        suspects = {
            int(validation.scored.rows[i]): {
                "given": float(scored.y[i]),
                "predicted": float(scored.predicted[i]),
            }
            for i in np.argsort(-scores)[: np.sum(scores > _SUSPECT_SCORE)]
        }
        return Conclusion(predictor, summary, suspects)


def _describe(values: Array) -> dict[str, float] | None:
    if len(values) == 0:
        return None
    return {"min": float(values.min()), "mean": float(values.mean()), "max": float(values.max())}
