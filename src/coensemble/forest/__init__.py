"""Semi-supervised trees and forests."""

from coensemble.forest._annealed import AnnealedForestClassifier
from coensemble.forest._co_forest import CoForestClassifier
from coensemble.forest._density_forest import DensityForestClassifier
from coensemble.forest._density_tree import DensityTreeClassifier
from coensemble.forest._oblique import ObliqueForestClassifier

__all__ = [
    "AnnealedForestClassifier",
    "CoForestClassifier",
    "DensityForestClassifier",
    "DensityTreeClassifier",
    "ObliqueForestClassifier",
]
