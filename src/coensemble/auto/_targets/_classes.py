"""A target of classes."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from coensemble._engines.learners import Labeled
from coensemble._engines.transforms import Chain, Linear, Softmax, Transform
from coensemble._evidence import (
    HeldOut,
    class_results,
    error_curve,
    estimate_accuracy,
    estimate_gain,
    suspect_labels,
)
from coensemble._model.predictor import Distilled, Ensemble, ErrorRates, Predictor, temper
from coensemble._utils.linalg import one_hot, softmax
from coensemble._utils.typing import Array, Matrix
from coensemble.auto._targets._base import STUDENT_TOLERANCE, Conclusion, Target
from coensemble.auto._targets._calibration import fit_inverse_temperature, typical_margin
from coensemble.auto._targets._folds import Folds
from coensemble.auto._targets._metrics import METRICS


@dataclass(frozen=True, eq=False)
class Classes(Target):
    """Labels as positions in `names`, to be predicted as well as possible by some `metric`."""

    names: Array
    metric: str

    kind, measure, refuses = "classes", "accuracy", ("log",)

    @classmethod
    def of(cls, y: Array, weight: Array, names: Array, metric: str = "accuracy") -> Self:
        emphasis = weight / np.bincount(y, weight)[y] if METRICS[metric].balanced else weight
        return cls(y, y, weight / weight.mean(), emphasis / emphasis.mean(), names, metric)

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

    def _hold_out(self, folds: Folds, outputs: Array) -> tuple[HeldOut, float, Array]:
        """Return the calibrated held-out predictions, inverse temperature and class weights."""
        y, weight = self.y[folds.scored], self.weight[folds.scored]
        inverse_temperature = 1.0
        if len(y):
            # The pull towards 1 keeps a handful of rows from making the model very sure or unsure.
            fitted = fit_inverse_temperature(np.log(outputs + 1e-12), y, weight)
            inverse_temperature = float(np.clip(fitted, 0.2, 5) ** (len(y) / (len(y) + 40)))
        proba = temper(outputs, inverse_temperature)
        shares = np.bincount(self.y, self.weight) / len(self)
        class_weight = METRICS[self.metric].class_weight(shares, y, proba, weight)
        held = HeldOut(y, proba, (proba * class_weight).argmax(axis=1), folds.group_of_scored)
        return held, inverse_temperature, class_weight

    def make_predictor(self, ensemble: Ensemble, folds: Folds, outputs: Array) -> Predictor:
        _, inverse_temperature, class_weight = self._hold_out(folds, outputs)
        unknown = ErrorRates(*np.zeros((3, 0)))
        return Predictor(*ensemble.parts, inverse_temperature, self.names, class_weight, unknown)

    def gain(
        self, folds: Folds, ours: Array, supervised: Array, n_unlabeled: int
    ) -> dict[str, Any]:
        first, second = (self._hold_out(folds, outputs)[0] for outputs in (ours, supervised))
        return estimate_gain(first, second, n_unlabeled)

    def conclude(
        self, predictor: Predictor, folds: Folds, outputs: Array, filled: Array, n_unlabeled: int
    ) -> Conclusion:
        held, decided = self._hold_out(folds, outputs)[0], predictor.decide(filled)
        curve, score = tuple(np.zeros((3, 0))), None
        if len(held.y):
            confidence = filled[np.arange(len(filled)), decided]
            curve = error_curve(held, confidence if len(confidence) else held.confidence)
            true_proba = np.sort(held.proba[np.arange(len(held.y)), held.y])
            predictor = replace(predictor, error_rates=ErrorRates(true_proba, curve[0], curve[2]))
            weight = self.weight[folds.scored]
            score = float(METRICS[self.metric].score(held.y, held.proba, held.predicted, weight))
        given, counts = (np.bincount(each, minlength=self.n_outputs) for each in (self.y, decided))
        results, names = class_results(held, given, filled, n_unlabeled), self._json_names()
        pairs, n_pairs = np.unique(np.c_[held.y, held.predicted], axis=0, return_counts=True)
        # Good and Turing: classes with one label tell how much of the table has classes with none.
        unseen = (given == 1).sum() / len(self)
        summary = {
            "task": "classification",
            "accuracy": estimate_accuracy(held, n_unlabeled, unseen),
            "metric": {"name": self.metric, "score": score},
            "confusion": np.c_[pairs, n_pairs].tolist(),
            "classes": [
                {"name": name, "given": int(given[k]), "filled": int(counts[k]), **results[k]}
                for k, name in enumerate(names)
            ],
            "coverage": [
                {"min_confidence": threshold, "coverage": share, "accuracy": 1 - error}
                for threshold, share, error in np.column_stack(curve)[::5].tolist()
            ],
        }
        suspects = {
            i: {
                "given": names[held.y[i]],
                "predicted": names[held.predicted[i]],
                "confidence": float(held.confidence[i]),
            }
            for i in suspect_labels(held)
        }
        return Conclusion(predictor, summary, suspects)

    def _json_names(self) -> list[Any]:
        values = [name.item() if isinstance(name, np.generic) else name for name in self.names]
        return [each if isinstance(each, str | int | float) else str(each) for each in values]


def lowest_threshold(student: Array, teacher: Array) -> float | None:
    """Return the confidence from which a student may answer; None if it would answer too few rows.

    The teacher's probabilities say how much accuracy each disagreement is likely to cost.
    """
    order = np.argsort(-student.max(axis=1), kind="stable")
    regret = teacher.max(axis=1) - teacher[np.arange(len(teacher)), student.argmax(axis=1)]
    allowed = STUDENT_TOLERANCE * (1 - teacher.max(axis=1)).sum()
    n_answered = np.searchsorted(np.cumsum(regret[order]), allowed, side="right")
    return float(student[order[n_answered - 1]].max()) if n_answered > len(order) / 2 else None
