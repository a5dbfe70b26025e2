"""A target of tags: a row has any number of them."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.special import expit, logit

from coensemble._engines.learners import Labeled
from coensemble._engines.transforms import Chain, Scale, Sigmoid, Transform
from coensemble._evidence import (
    ENOUGH_LABELS,
    HeldOut,
    HeldOutTags,
    best_cutoff,
    error_bounds,
    estimate_f1,
    estimate_f1_gain,
    is_enough,
    tag_results,
)
from coensemble._model.predictor import Distilled, Ensemble, ErrorRates, TagPredictor, log_odds
from coensemble._utils.linalg import at_most
from coensemble._utils.typing import Array, Matrix
from coensemble.auto._targets._base import STUDENT_TOLERANCE, Conclusion, Target, json_names
from coensemble.auto._targets._calibration import fit_logistic
from coensemble.auto._targets._validation import Scored, Validation

_MAIN_TAGS = 4
_CALIBRATED_CELLS = 100_000
# Moving a tag's threshold by 0.1 from the common one must put about so many held-out tags right.
_PULL = 2.0


@dataclass(frozen=True, eq=False)
class Tags(Target):
    """Labels as a matrix with a column for each of the `names`; NaN is a cell that is unknown.

    `shares` has each tag's share of the labeled rows. A row's stratum is the first of the `main`
    tags that it has.
    """

    names: Array
    shares: Array
    main: Array
    separator: str

    kind, measure, refuses = "tags", "f1", ("log", "smooth")

    @classmethod
    def of(cls, y: Array, weight: Array, names: Array, separator: str = ";") -> Self:
        weight = weight / (weight.mean() if len(y) else 1)
        shares = (np.nansum(y, axis=0) + 0.5) / ((~np.isnan(y)).sum(axis=0) + 1)
        main = np.argsort(np.abs(shares - 0.5), kind="stable")[:_MAIN_TAGS]
        strata = _first_of(y[:, main] == 1)
        sizes = np.bincount(strata, minlength=1)
        # A row that is alone in its stratum would never be held out.
        strata = np.where(sizes[strata] > 1, strata, sizes.argmax())
        strata = strata if np.count_nonzero(sizes > 1) > 1 else np.arange(len(y)) % 2
        return cls(y, strata, weight, weight, names, shares, main, separator)

    @property
    def n_outputs(self) -> int:
        return len(self.names)

    @property
    def truth(self) -> Array:
        return np.where(np.isnan(self.y), self.shares, self.y)

    @property
    def is_incomplete(self) -> Array:
        return np.isnan(self.y).sum(axis=1) > 0

    @property
    def named(self) -> tuple[list[Any], Self]:
        return list(self.names), self.pseudo_labels(np.eye(self.n_outputs))

    @property
    def unlabeled_share(self) -> float:
        return 0.5

    def for_learner(
        self, X: Matrix, seed: int, sources: Array | None, *, log: bool = False
    ) -> tuple[Labeled, Transform]:
        present, strata = np.unique(self.strata, return_inverse=True)
        return Labeled(X, strata, self.weight, len(present), seed, sources, self.truth), Chain([])

    def for_estimator(self, n_unlabeled: int | None) -> tuple[Array, None]:
        return self.truth.round().astype(int), None

    def _fit_line(self, scores: Array, start: list[float]) -> tuple[float, Array]:
        """Return a slope for all tags, and each one's offset, which follows from its share.

        A rare tag has too few labels for a curve of its own, so it takes that of the others.
        """
        rows = at_most(len(self), _CALIBRATED_CELLS // self.n_outputs, 0)
        y, rarity = self.y[rows], logit(self.shares) - logit(self.shares).mean()
        cells = np.broadcast_arrays(scores[rows], 1.0, rarity, self.emphasis[rows, None])
        *features, weight = (each[~np.isnan(y)] for each in cells)
        found = fit_logistic(np.column_stack(features), y[~np.isnan(y)], weight, np.array(start))
        return max(float(found[0]), 1e-3), found[1] + found[2] * rarity

    def calibrate(self, scores: Array, *, log: bool = False) -> Transform:
        # Scores are shares, of which 0.4 is taken for even odds until held-out rows say otherwise.
        slope, offsets = self._fit_line(10 * scores[: len(self)] - 4, [1, 0, 0])
        return Chain([Scale(0.4 - offsets / (10 * slope), np.array([10 * slope])), Sigmoid()])

    def pseudo_labels(self, outputs: Array) -> Self:
        ones, strata = np.ones(len(outputs)), _first_of(outputs[:, self.main] > 0.5)
        return replace(self, y=outputs, strata=strata, weight=ones, emphasis=ones)

    def student_targets(self, outputs: Array) -> Array:
        return logit(np.clip(outputs, 0.002, 0.998))

    def accept_student(
        self, student: Transform, scores: Array, wanted: Array, outputs: Array
    ) -> Distilled | None:
        allowed = STUDENT_TOLERANCE * 2 * self.losses(outputs).mean() if len(self) else 0
        is_close = ((expit(scores) - wanted) ** 2).sum(axis=1).mean() <= allowed
        return Distilled(Chain([student, Sigmoid()]), None) if is_close else None

    def test_statistic(self, outputs: Array) -> Array:
        return np.minimum(outputs, 1 - outputs).sum(axis=1)

    def error_of(self, earlier: Array, outputs: Array, summary: dict[str, Any]) -> float:
        proba = outputs[:, :-1]

        def expected_f1(has: Array) -> float:
            return 2 * proba[has].sum() / (proba.sum() + has.sum())

        now, then = (expected_f1(each >= best_cutoff(each)) for each in (proba, earlier))
        return float(min(1 - summary["f1"]["estimate"] + max(now - then, 0), 1))

    def _thresholds(self, scored: Scored, proba: Array, common: float) -> Array:
        """Return each tag's threshold: the `common` one, unless its labels favour another."""
        options = np.clip(common + np.linspace(-0.15, 0.15, 7), 0.02, 0.9)
        worth = np.nan_to_num(self.y[scored.rows] - common)
        gains = np.array([(worth * (proba >= each)).sum(axis=0) for each in options])
        return options[(gains.T - _PULL * np.abs(options - common) / 0.1).argmax(axis=1)]

    def _calibrated(self, ensemble: Ensemble, scored: Scored, unlabeled: Array) -> TagPredictor:
        """Return a predictor with one threshold for all tags."""
        slope, offsets = self.take(scored.rows)._fit_line(log_odds(scored.outputs), [1, 0, 0])
        proba = expit(slope * log_odds(np.vstack([scored.outputs, unlabeled[:2000]])) + offsets)
        thresholds = np.full(self.n_outputs, best_cutoff(proba))
        needs_one = len(self) >= ENOUGH_LABELS and bool((self.y != 0).any(axis=1).all())
        return TagPredictor(
            *ensemble.parts,
            classes=self.names,
            slope=slope,
            offsets=offsets,
            thresholds=thresholds,
            needs_one=needs_one,
            sureness=np.array([1.0, 0.0]),
            error_rates=ErrorRates.unknown(),
            separator=self.separator,
        )

    def _hold_out(self, scored: Scored, predictor: TagPredictor) -> HeldOutTags:
        proba = predictor.calibrate(scored.outputs)
        return HeldOutTags(self.y[scored.rows], proba, predictor.decide(proba), scored.groups)

    def make_predictor(self, ensemble: Ensemble, validation: Validation) -> TagPredictor:
        scored = validation.scored
        predictor = self._calibrated(ensemble, scored, validation.unlabeled)
        proba, common = predictor.calibrate(scored.outputs), predictor.thresholds[0]
        predictor = replace(predictor, thresholds=self._thresholds(scored, proba, common))
        held = self._hold_out(scored, predictor)
        whole = held.is_known.all(axis=1)
        features = np.c_[predictor.all_right(proba), np.ones(len(proba))][whole]
        is_right = (held.predicted == held.y).all(axis=1)[whole]
        sureness = fit_logistic(features, is_right, np.ones(len(features)), predictor.sureness)
        return replace(predictor, sureness=np.r_[max(sureness[0], 0.1), sureness[1]])

    def gain(self, ours: Scored, supervised: Scored, n_unlabeled: int) -> dict[str, Any]:
        def hold_out(scored: Scored) -> HeldOutTags:
            nothing = Ensemble(Scale(*np.zeros((2, 0))), [], [])
            return self._hold_out(scored, self._calibrated(nothing, scored, scored.outputs[:0]))

        return estimate_f1_gain(hold_out(ours), hold_out(supervised), n_unlabeled)

    def conclude(
        self, predictor: TagPredictor, validation: Validation, filled: Array, n_unlabeled: int
    ) -> Conclusion:
        # The figures are of the common threshold: a tag's own was chosen on these very rows.
        common = np.full(self.n_outputs, np.median(predictor.thresholds))
        plain = replace(predictor, thresholds=common)
        held, names = self._hold_out(validation.representative, plain), json_names(self.names)
        if is_enough(held.groups) and held.is_known.all():
            predictor = replace(predictor, error_rates=_error_rates(held, plain))
        columns = (np.nansum(self.y, axis=0), predictor.decide(filled).sum(axis=0))
        summary = {
            "task": "tags",
            "f1": estimate_f1(held, n_unlabeled),
            "classes": [
                {"name": name, "given": int(given), "filled": int(n), "threshold": float(t), **more}
                for name, given, n, t, more in zip(
                    names, *columns, predictor.thresholds, tag_results(held), strict=True
                )
            ],
        }
        return Conclusion(predictor, summary, self._suspects(validation.scored, predictor))

    def _suspects(self, scored: Scored, predictor: TagPredictor) -> dict[int, dict[str, Any]]:
        """Return the rows that lack a tag of which the model is sure, the surest first."""
        held, names = self._hold_out(scored, predictor), np.array(json_names(self.names), object)
        lacking = np.where(held.y == 0, held.proba, 0).max(axis=1)
        return {
            int(scored.rows[i]): {
                "given": names[held.y[i] == 1].tolist(),
                "predicted": names[held.predicted[i]].tolist(),
                "confidence": float(lacking[i]),
            }
            for i in np.argsort(-lacking, kind="stable")[: np.sum(lacking > 0.95)]
        }


def _first_of(has: Array) -> Array:
    return np.c_[has, np.ones(len(has), dtype=bool)].argmax(axis=1)


def _error_rates(held: HeldOutTags, predictor: TagPredictor) -> ErrorRates:
    """Return bounds on the share of rows with a wrong or a missing tag, by their confidence."""
    confidence, is_wrong = predictor.confidence(held.proba), (held.predicted != held.y).any(axis=1)
    proba, first = np.c_[confidence, 1 - confidence], np.zeros(len(confidence), dtype=int)
    rows = HeldOut(is_wrong.astype(int), proba, first, held.groups)
    return ErrorRates(np.sort(proba[np.arange(len(proba)), rows.y]), *error_bounds(rows, 0))
