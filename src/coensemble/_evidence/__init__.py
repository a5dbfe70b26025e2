"""How far filled labels can be trusted: estimates, warnings, and what to label next."""

from coensemble._evidence._estimates import (
    HeldOut,
    class_results,
    error_curve,
    estimate_accuracy,
    estimate_gain,
)
from coensemble._evidence._residuals import (
    Residuals,
    estimate_error,
    estimate_reduction,
    fit_spread,
)
from coensemble._evidence._suggest import pick_diverse
from coensemble._evidence._warnings import find_outliers, sampling_p_value, suspect_labels

__all__ = [
    "HeldOut",
    "Residuals",
    "class_results",
    "error_curve",
    "estimate_accuracy",
    "estimate_error",
    "estimate_gain",
    "estimate_reduction",
    "find_outliers",
    "fit_spread",
    "pick_diverse",
    "sampling_p_value",
    "suspect_labels",
]
