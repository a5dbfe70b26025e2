"""What is to be predicted. A `Target` owns all that differs between classes and numbers."""

from coensemble.auto._targets._base import Conclusion, Target
from coensemble.auto._targets._calibration import typical_margin
from coensemble.auto._targets._classes import Classes, lowest_threshold
from coensemble.auto._targets._folds import Folds
from coensemble.auto._targets._metrics import METRICS
from coensemble.auto._targets._numbers import Numbers
from coensemble.auto._targets._validation import Validation

__all__ = [
    "METRICS",
    "Classes",
    "Conclusion",
    "Folds",
    "Numbers",
    "Target",
    "Validation",
    "lowest_threshold",
    "typical_margin",
]
