"""A target of classes of which one matters, and may be the only one with labels."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.special import expit

from coensemble._evidence import (
    CHOSEN,
    ENOUGH_LABELS,
    FOUND,
    Curve,
    Scores,
    best_cutoff,
    estimate_positives,
    is_enough,
    no_positives,
)
from coensemble._model.predictor import Ensemble, PositivePredictor, Predictor, log_odds, temper
from coensemble._tables.labels import opposite_of
from coensemble._utils.typing import Array
from coensemble.auto._targets._base import Conclusion, json_names
from coensemble.auto._targets._classes import Classes
from coensemble.auto._targets._validation import Validation

# So many unlabeled rows stand in for the other class. Some of them are positive, so each counts
# for little.
_PRESUMED_ROWS, _PRESUMED_WEIGHT = 300, 0.1
# The folds' models score a little differently from the final one, which moves a count from
# positives alone by up to this factor. It was measured on real tables.
_FOLD_SCALE = 1.2


@dataclass(frozen=True, eq=False)
class Positive(Classes):
    """Classes whose decision is tuned for the F1 of the one at the position `positive`."""

    positive: int = 0

    @classmethod
    def among(cls, y: Array, weight: Array, names: Array, positive: Any) -> Self:
        return replace(cls.of(y, weight, names), positive=names.tolist().index(positive))

    @property
    def named(self) -> tuple[list[Any], Self]:
        names, labels = super().named
        # "not fraud" would be embedded right beside "fraud".
        made_up = opposite_of(names[self.positive])
        return [None if name == made_up else name for name in names], labels

    def _lacks_others(self, origins: Array) -> bool:
        """Whether the labels that the table came with say nothing of the other rows."""
        return not np.any((origins[: len(self)] == FOUND) & (self.y != self.positive))

    def presuming(self, origins: Array, n_unlabeled: int) -> Self:
        """Presume that some unlabeled rows are of the other class, as most of them are.

        A model that tells the labeled positives from them ranks rows as the true one would
        (Elkan and Noto, 2008).
        """
        is_positive, n_rows = self.y == self.positive, min(_PRESUMED_ROWS, n_unlabeled // 2)
        is_drawn = ~np.isin(origins, [FOUND, CHOSEN])
        is_common = is_drawn.sum() >= ENOUGH_LABELS and is_positive[is_drawn].mean() > 0.15
        if self.n_outputs > 2 or is_common or not self._lacks_others(origins) or n_rows == 0:
            return self
        y = np.r_[self.y, np.full(n_rows, 1 - self.positive)]
        weight = np.r_[self.weight, np.full(n_rows, _PRESUMED_WEIGHT)]
        # Chosen rows are the hardest few. In judging models they must not outweigh all the others.
        is_hard = np.r_[(origins == CHOSEN) & ~is_positive, np.zeros(n_rows, dtype=bool)]
        emphasis = np.where(is_hard, _PRESUMED_WEIGHT * n_rows / n_unlabeled, weight)
        emphasis /= np.bincount(y, emphasis)[y]
        return replace(self, y=y, strata=y, weight=weight, emphasis=emphasis / emphasis.mean())

    def _scores(
        self, validation: Validation, inverse_temperature: float, *, assume: bool
    ) -> Scores:
        """Return what the labels show. Unless we `assume`, only the representative ones count."""
        scored = validation.scored
        held, table = (
            log_odds(temper(outputs, inverse_temperature)[:, self.positive])
            for outputs in (scored.outputs, validation.unlabeled)
        )
        origins, is_positive = validation.origins[scored.rows], self.y[scored.rows] == self.positive
        is_known = np.isin(scored.rows, validation.representative.rows) | (
            assume & (origins != FOUND)
        )
        is_typical = np.zeros(len(held), dtype=bool)
        if assume and not self._lacks_others(validation.origins):
            is_known[:] = True
        elif assume and np.sum(origins == CHOSEN) < ENOUGH_LABELS and len(table):
            is_typical = ~is_known
        return Scores(held[is_known], is_positive[is_known], held[is_typical], np.r_[table, held])

    def make_predictor(self, ensemble: Ensemble, validation: Validation) -> PositivePredictor:
        base = super().make_predictor(ensemble, validation)
        factor = 1.0 if self._lacks_others(validation.origins) else base.inverse_temperature
        seen = self._scores(validation, factor, assume=True)
        slope, offset = Curve(seen, bend=False).line() if len(seen.table) else (1.0, 0.0)
        cutoff, weight = best_cutoff(expit(offset + slope * seen.table)), np.ones(self.n_outputs)
        weight[self.positive] = (1 - cutoff) / cutoff
        return PositivePredictor(
            *ensemble.parts,
            factor,
            self.names,
            weight,
            base.error_rates,
            self.positive,
            slope,
            offset,
        )

    def conclude(
        self, predictor: Predictor, validation: Validation, filled: Array, n_unlabeled: int
    ) -> Conclusion:
        assert isinstance(predictor, PositivePredictor)
        conclusion = super().conclude(predictor, validation, filled, n_unlabeled)
        names, is_flagged = json_names(self.names), predictor.decide(filled) == self.positive
        scores = log_odds(filled[:, self.positive])
        times, n_given = n_unlabeled / max(len(filled), 1), int(np.sum(self.y == self.positive))
        found = no_positives(names[self.positive], n_given) | {
            "other": names[1 - self.positive] if self.n_outputs == 2 else None,
            "filled": round(times * is_flagged.sum()),
            "threshold": float(1 / (1 + predictor.class_weight[self.positive])),
        }
        is_measured = is_enough(validation.representative.groups)
        seen = self._scores(validation, predictor.inverse_temperature, assume=not is_measured)
        seen = seen.calibrated(predictor.slope, predictor.offset)
        if len(filled) and is_measured and n_given:
            split = (scores[is_flagged], scores[~is_flagged])
            found |= estimate_positives(Curve(seen, bend=True), *split, times)
        elif len(filled) and len(seen.typical) >= 10:
            curve = Curve(seen, bend=True)
            found["if_typical"] = count = curve.figure(curve.counts(scores, times))
            low, high = count["interval"]
            count["interval"] = [low / _FOLD_SCALE, min(high * _FOLD_SCALE, n_unlabeled)]
        return replace(conclusion, summary=conclusion.summary | {"positive": found})
