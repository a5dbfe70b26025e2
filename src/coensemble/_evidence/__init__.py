"""How far filled labels can be trusted: estimates, warnings, and what to label next."""

from coensemble._evidence._choose import Chooser
from coensemble._evidence._estimates import (
    ENOUGH_LABELS,
    HeldOut,
    class_results,
    error_bounds,
    estimate_accuracy,
    estimate_gain,
    expected_errors,
    is_enough,
    no_estimate,
)
from coensemble._evidence._positive import (
    Curve,
    Scores,
    best_cutoff,
    estimate_positives,
    no_positives,
)
from coensemble._evidence._residuals import (
    Residuals,
    estimate_error,
    estimate_reduction,
    fit_spread,
)
from coensemble._evidence._sampling import (
    CHECKS_WANTED,
    CHOSEN,
    FOUND,
    MORE_ANSWERS,
    ORIGINS,
    PRESUMED,
    RANDOM,
    find_repeats,
    rank_p_value,
    sampling_p_value,
)
from coensemble._evidence._tags import HeldOutTags, estimate_f1, estimate_f1_gain, tag_results
from coensemble._evidence._unfound import estimate_unfound
from coensemble._evidence._warnings import find_outliers, suspect_labels

__all__ = [
    "CHECKS_WANTED",
    "CHOSEN",
    "ENOUGH_LABELS",
    "FOUND",
    "MORE_ANSWERS",
    "ORIGINS",
    "PRESUMED",
    "RANDOM",
    "Chooser",
    "Curve",
    "HeldOut",
    "HeldOutTags",
    "Residuals",
    "Scores",
    "best_cutoff",
    "class_results",
    "error_bounds",
    "estimate_accuracy",
    "estimate_error",
    "estimate_f1",
    "estimate_f1_gain",
    "estimate_gain",
    "estimate_positives",
    "estimate_reduction",
    "estimate_unfound",
    "expected_errors",
    "find_outliers",
    "find_repeats",
    "fit_spread",
    "is_enough",
    "no_estimate",
    "no_positives",
    "rank_p_value",
    "sampling_p_value",
    "suspect_labels",
    "tag_results",
]
