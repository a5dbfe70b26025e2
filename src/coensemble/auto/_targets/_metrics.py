"""The metrics that a search can aim at."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn import metrics

from coensemble._utils.typing import Array


def _mean_auc(y: Array, proba: Array, predicted: Array, weight: Array) -> float:
    areas = [
        metrics.roc_auc_score(y == k, proba[:, k], sample_weight=weight)
        for k in np.unique(y)
        if (y != k).any()
    ]
    return float(np.mean(areas or 0.5))


def _mean_over_classes(function: Callable[..., float]) -> Callable[..., float]:
    return lambda y, proba, predicted, weight: function(
        y, predicted, labels=np.unique(y), average="macro", sample_weight=weight, zero_division=0
    )


@dataclass(frozen=True)
class Metric:
    """`score(y, proba, predicted, weight)`, and how a search serves it.

    Selection minimises the Brier score, which is far steadier on few rows than a count of
    errors, and `balanced` gives each class the same weight in it. The decision then divides each
    probability by a power of the class's share: the one of `exponents` that scores best.
    """

    score: Callable[[Array, Array, Array, Array], Any]
    balanced: bool = False
    exponents: tuple[float, ...] = (0.0,)

    def class_weight(self, shares: Array, y: Array, proba: Array, weight: Array) -> Array:
        options = [shares**-exponent for exponent in self.exponents]
        if len(y) == 0 or len(options) == 1:
            return options[0]
        return max(options, key=lambda each: self.score(y, proba, (proba * each).argmax(1), weight))


METRICS = {
    "accuracy": Metric(lambda y, proba, predicted, weight: np.average(y == predicted, 0, weight)),
    "balanced_accuracy": Metric(_mean_over_classes(metrics.recall_score), True, (1.0,)),
    "f1_macro": Metric(_mean_over_classes(metrics.f1_score), True, (0.5, 0.25, 0.75, 0.0, 1.0)),
    "log_loss": Metric(
        lambda y, proba, predicted, weight: np.average(
            -np.log(proba[np.arange(len(y)), y] + 1e-12), 0, weight
        )
    ),
    "roc_auc": Metric(_mean_auc, True),
}
