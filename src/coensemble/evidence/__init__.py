"""How far filled labels can be trusted: estimates, warnings, and what to label next."""

from coensemble.evidence._estimates import (
    HeldOut,
    class_results,
    error_curve,
    estimate_accuracy,
    estimate_gain,
)
from coensemble.evidence._residuals import Residuals, estimate_error, estimate_reduction, fit_spread
from coensemble.evidence._suggest import pick_diverse
from coensemble.evidence._warnings import find_strangers, sampling_p_value, suspect_labels

__all__ = [
    "HeldOut",
    "Residuals",
    "class_results",
    "error_curve",
    "estimate_accuracy",
    "estimate_error",
    "estimate_gain",
    "estimate_reduction",
    "find_strangers",
    "fit_spread",
    "pick_diverse",
    "sampling_p_value",
    "suspect_labels",
]
