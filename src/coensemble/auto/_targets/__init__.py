"""What is to be predicted. A `Target` owns all that differs between the kinds of label."""

from coensemble.auto._targets._base import Conclusion, Target
from coensemble.auto._targets._calibration import typical_margin
from coensemble.auto._targets._classes import Classes, lowest_threshold
from coensemble.auto._targets._folds import Folds
from coensemble.auto._targets._metrics import METRICS
from coensemble.auto._targets._numbers import Numbers
from coensemble.auto._targets._positive import Positive
from coensemble.auto._targets._tags import Tags
from coensemble.auto._targets._validation import Validation

__all__ = [
    "METRICS",
    "Classes",
    "Conclusion",
    "Folds",
    "Numbers",
    "Positive",
    "Tags",
    "Target",
    "Validation",
    "lowest_threshold",
    "typical_margin",
]
