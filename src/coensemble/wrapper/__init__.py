"""Wrapper methods: any classifier, retrained on pseudo-labeled rows."""

from coensemble.wrapper._co_ensemble import CoEnsembleClassifier
from coensemble.wrapper._self_training import SelfTrainingClassifier

__all__ = ["CoEnsembleClassifier", "SelfTrainingClassifier"]
