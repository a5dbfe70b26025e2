"""The automatic learner: search, ensemble selection and co-ensembling."""

from coensemble.auto._candidate import Candidate
from coensemble.auto._classifier import AutoCoEnsembleClassifier, load

__all__ = ["AutoCoEnsembleClassifier", "Candidate", "load"]
