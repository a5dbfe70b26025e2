"""A target of classes."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from coensemble._engines.learners import Labeled
from coensemble._engines.transforms import Chain, Linear, Softmax, Transform
from coensemble._evidence import (
    HeldOut,
    class_results,
    error_bounds,
    estimate_accuracy,
    estimate_gain,
    expected_errors,
    is_enough,
    suspect_labels,
)
from coensemble._model.predictor import Distilled, Ensemble, ErrorRates, Predictor, temper
from coensemble._utils.linalg import margins, one_hot, softmax
from coensemble._utils.typing import Array, Matrix
from coensemble.auto._targets._base import STUDENT_TOLERANCE, Conclusion, Target, json_names
from coensemble.auto._targets._calibration import fit_inverse_temperature, typical_margin
from coensemble.auto._targets._metrics import METRICS
from coensemble.auto._targets._validation import Scored, Validation


@dataclass(frozen=True, eq=False)
class Classes(Target):
    """Labels as positions in `names`, to be predicted as well as possible by some `metric`."""

    names: Array
    metric: str

    kind, measure, refuses = "classes", "accuracy", ("log",)

    @classmethod
    def of(cls, y: Array, weight: Array, names: Array, metric: str = "accuracy") -> Self:
        emphasis = weight / np.bincount(y, weight)[y] if METRICS[metric].balanced else weight
        weight, emphasis = (each * len(y) / (each.sum() or 1) for each in (weight, emphasis))
        return cls(y, y, weight, emphasis, names, metric)

    @property
    def n_outputs(self) -> int:
        return len(self.names)

    @property
    def truth(self) -> Array:
        return one_hot(self.y, self.n_outputs)

    @property
    def true_columns(self) -> Array | None:
        return self.y if self.metric == "log_loss" else None

    @property
    def named(self) -> tuple[list[Any], Self]:
        y, ones = np.arange(self.n_outputs), np.ones(self.n_outputs)
        return list(self.names), replace(self, y=y, strata=y, weight=ones, emphasis=ones)

    @property
    def unlabeled_share(self) -> float:
        # Unlabeled rows mostly help with several classes, and less often with two.
        return 0.85 if self.n_outputs > 2 else 0.5

    def for_learner(
        self, X: Matrix, seed: int, sources: Array | None, *, log: bool = False
    ) -> tuple[Labeled, Transform]:
        present, y = np.unique(self.y, return_inverse=True)
        data = Labeled(X, y, self.weight, len(present), seed, sources)
        if len(present) == self.n_outputs:
            return data, Chain([])
        # A class that the training rows lack gets a score that no temperature can revive.
        place = np.eye(self.n_outputs)[present]
        return data, Linear(place, -1e6 * (1 - place.sum(axis=0)))

    def for_estimator(self, n_unlabeled: int | None) -> tuple[Array, Array]:
        present, y = np.unique(self.y, return_inverse=True)
        if n_unlabeled is None:
            return self.names[self.y], self.names[present]
        return np.r_[y, np.full(n_unlabeled, np.nan)], self.names[present]

    def calibrate(self, scores: Array, *, log: bool = False) -> Transform:
        if len(self) == 0:
            return Softmax(1.5 / typical_margin(scores))
        return Softmax(fit_inverse_temperature(scores, self.y, self.emphasis))

    def pseudo_labels(self, outputs: Array) -> Self:
        y, confidence = outputs.argmax(axis=1), outputs.max(axis=1)
        return replace(self, y=y, strata=y, weight=confidence, emphasis=confidence)

    def student_targets(self, outputs: Array) -> Array:
        scores = np.log(outputs + 0.01 / self.n_outputs)
        return scores - scores.mean(axis=1, keepdims=True)

    def accept_student(
        self, student: Transform, scores: Array, wanted: Array, outputs: Array
    ) -> Distilled | None:
        threshold = lowest_threshold(softmax(scores), wanted)
        return None if threshold is None else Distilled(Chain([student, Softmax()]), threshold)

    def test_statistic(self, outputs: Array) -> Array:
        return margins(outputs)

    def error_of(self, earlier: Array, outputs: Array, summary: dict[str, Any]) -> float:
        regret = outputs.max(axis=1) - outputs[np.arange(len(outputs)), earlier.argmax(axis=1)]
        return float(min(1 - summary["accuracy"]["estimate"] + regret.mean(), 1))

    def _inverse_temperature(self, scored: Scored, pull: float) -> float:
        """Return the best one for these rows, pulled towards 1 as if by `pull` more rows."""
        if len(scored) == 0:
            return 1.0
        labels = self.take(scored.rows)
        fitted = fit_inverse_temperature(np.log(scored.outputs + 1e-12), labels.y, labels.weight)
        return float(np.clip(fitted, 0.2, 5) ** (len(scored) / (len(scored) + pull)))

    def _class_weight(self, scored: Scored, inverse_temperature: float) -> Array:
        counts = np.bincount(self.y, self.weight, self.n_outputs)
        shares = np.where(counts > 0, counts, 1) / max(len(self), 1)
        labels, proba = self.take(scored.rows), temper(scored.outputs, inverse_temperature)
        return METRICS[self.metric].class_weight(shares, labels.y, proba, labels.weight)

    def _hold_out(self, scored: Scored, proba: Array, class_weight: Array) -> HeldOut:
        decided = (proba * class_weight).argmax(axis=1)
        return HeldOut(self.y[scored.rows], proba, decided, scored.groups)

    def make_predictor(self, ensemble: Ensemble, validation: Validation) -> Predictor:
        # The pull keeps a handful of rows from making the model very sure or unsure.
        inverse_temperature = self._inverse_temperature(validation.scored, 40)
        checks = validation.representative
        if is_enough(checks.groups) and len(checks) < len(validation.scored):
            # Chosen rows are hard ones, and what they teach of the confidence is too modest.
            inverse_temperature = self._inverse_temperature(checks, 15)
        class_weight = self._class_weight(validation.scored, inverse_temperature)
        unknown = ErrorRates.unknown()
        return Predictor(*ensemble.parts, inverse_temperature, self.names, class_weight, unknown)

    def gain(self, ours: Scored, supervised: Scored, n_unlabeled: int) -> dict[str, Any]:
        def hold_out(scored: Scored) -> HeldOut:
            factor = self._inverse_temperature(scored, 40)
            proba = temper(scored.outputs, factor)
            return self._hold_out(scored, proba, self._class_weight(scored, factor))

        return estimate_gain(hold_out(ours), hold_out(supervised), n_unlabeled)

    def conclude(
        self, predictor: Predictor, validation: Validation, filled: Array, n_unlabeled: int
    ) -> Conclusion:
        held, scored = (
            self._hold_out(each, predictor.calibrate(each.outputs), predictor.class_weight)
            for each in (validation.representative, validation.scored)
        )
        decided = predictor.decide(filled)
        confidence = filled[np.arange(len(filled)), decided]
        if validation.has_groups or len(filled) == 0:
            confidence = held.confidence
        given, counts = (np.bincount(each, minlength=self.n_outputs) for each in (self.y, decided))
        # Good and Turing: classes with one label tell how much of the table has classes with none.
        n_alone = np.sum(given[self.y[validation.unscored]] == 1)
        unseen = n_alone / max(len(held.y) + len(validation.unscored), 1)
        if len(held.y):
            true_proba = np.sort(held.proba[np.arange(len(held.y)), held.y])
            rates = ErrorRates(true_proba, *error_bounds(held, unseen))
            predictor = replace(predictor, error_rates=rates)
        steering = len(held.y) / max(len(validation.scored), 1)
        results, names = class_results(held, given, filled, n_unlabeled), json_names(self.names)
        summary = {
            "task": "classification",
            "accuracy": estimate_accuracy(held, confidence, n_unlabeled, unseen, steering),
            "classes": [
                {"name": name, "given": int(given[k]), "filled": int(counts[k]), **results[k]}
                for k, name in enumerate(names)
            ],
            **self._details(held, self.weight[validation.representative.rows], confidence),
        }
        suspects = {
            int(validation.scored.rows[i]): {
                "given": names[scored.y[i]],
                "predicted": names[scored.predicted[i]],
                "confidence": float(scored.confidence[i]),
            }
            for i in suspect_labels(scored, given)
        }
        return Conclusion(predictor, summary, suspects)

    def _details(self, held: HeldOut, weight: Array, confidence: Array) -> dict[str, Any]:
        """Return the chosen metric, the confusions, and the accuracy of the surest rows."""
        if not is_enough(held.groups):
            return {"metric": {"name": self.metric, "score": None}, "confusion": [], "coverage": []}
        score = METRICS[self.metric].score(held.y, held.proba, held.predicted, weight)
        pairs, n_pairs = np.unique(np.c_[held.y, held.predicted], axis=0, return_counts=True)
        ordered = np.sort(confidence)[::-1]
        errors = np.cumsum(expected_errors(held, ordered)[1])
        counts = np.unique(np.linspace(1, len(ordered), 40).astype(int))[::-1].tolist()
        return {
            "metric": {"name": self.metric, "score": float(score)},
            "confusion": np.c_[pairs, n_pairs].tolist(),
            "coverage": [
                {
                    "min_confidence": float(ordered[n - 1]),
                    "coverage": n / len(ordered),
                    "accuracy": float(1 - errors[n - 1] / n),
                }
                for n in counts
            ],
        }


def lowest_threshold(student: Array, teacher: Array) -> float | None:
    """Return the confidence from which a student may answer; None if it would answer too few rows.

    The teacher's probabilities say how much accuracy each disagreement is likely to cost.
    """
    order = np.argsort(-student.max(axis=1), kind="stable")
    regret = teacher.max(axis=1) - teacher[np.arange(len(teacher)), student.argmax(axis=1)]
    allowed = STUDENT_TOLERANCE * (1 - teacher.max(axis=1)).sum()
    n_answered = np.searchsorted(np.cumsum(regret[order]), allowed, side="right")
    return float(student[order[n_answered - 1]].max()) if n_answered > len(order) / 2 else None
