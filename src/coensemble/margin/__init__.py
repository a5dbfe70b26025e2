"""Margin methods: a boundary that stays clear of the unlabeled rows."""

from coensemble.margin._base import MarginClassifier
from coensemble.margin._entropy import EntropyRegularizedClassifier
from coensemble.margin._null_category import NullCategoryGPClassifier
from coensemble.margin._safe_svc import SafeSVC
from coensemble.margin._transductive_svc import TransductiveSVC

__all__ = [
    "EntropyRegularizedClassifier",
    "MarginClassifier",
    "NullCategoryGPClassifier",
    "SafeSVC",
    "TransductiveSVC",
]
