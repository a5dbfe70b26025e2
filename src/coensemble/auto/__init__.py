"""The automatic learner: search, ensemble selection and co-ensembling."""

from coensemble.auto._candidates import Candidate
from coensemble.auto._classifier import AutoCoEnsembleClassifier
from coensemble.auto._load import load
from coensemble.auto._regressor import AutoCoEnsembleRegressor

__all__ = ["AutoCoEnsembleClassifier", "AutoCoEnsembleRegressor", "Candidate", "load"]
