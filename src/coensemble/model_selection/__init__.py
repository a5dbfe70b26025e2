"""Cross-validation and scoring for data in which some rows have no label."""

from coensemble.model_selection._compare import compare, paired_test, plot_comparison
from coensemble.model_selection._hide import hide_labels
from coensemble.model_selection._score import labeled_scorer
from coensemble.model_selection._split import SemiSupervisedKFold, group_codes, labeled_folds

__all__ = [
    "SemiSupervisedKFold",
    "compare",
    "group_codes",
    "hide_labels",
    "labeled_folds",
    "labeled_scorer",
    "paired_test",
    "plot_comparison",
]
