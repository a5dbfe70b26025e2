"""Semi-supervised trees and forests."""

from coensemble.forest._annealed import AnnealedForestClassifier
from coensemble.forest._co_forest import CoForestClassifier
from coensemble.forest._density_forest import DensityForestClassifier
from coensemble.forest._density_tree import DensityTreeClassifier

__all__ = [
    "AnnealedForestClassifier",
    "CoForestClassifier",
    "DensityForestClassifier",
    "DensityTreeClassifier",
]
