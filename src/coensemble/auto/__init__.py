"""The automatic learner: search, ensemble selection and co-ensembling."""

from coensemble.auto._candidates import Candidate
from coensemble.auto._classifier import AutoCoEnsembleClassifier
from coensemble.auto._load import load
from coensemble.auto._multi_output import AutoCoEnsembleMultiOutput
from coensemble.auto._regressor import AutoCoEnsembleRegressor
from coensemble.auto._tagger import AutoCoEnsembleTagger

__all__ = [
    "AutoCoEnsembleClassifier",
    "AutoCoEnsembleMultiOutput",
    "AutoCoEnsembleRegressor",
    "AutoCoEnsembleTagger",
    "Candidate",
    "load",
]
