"""Wrapper methods: any classifier, retrained on pseudo-labeled rows.

The methods that work in rounds record them. `rounds_` has a dict per round that changed a member:
`rows` lists how many pseudo-labels each member then held, and `errors` their estimated share of
mistakes, where the method has an estimate. `n_iter_` counts those rounds. `termination_condition_`
is "n_iter", "no_change", "all_labeled" or "none_adopted"; the last is also logged with its cause.
"""

from coensemble.wrapper._bayesian_co_training import BayesianCoTrainingClassifier
from coensemble.wrapper._co_ensemble import CoEnsembleClassifier
from coensemble.wrapper._co_regression import CoTrainingRegressor
from coensemble.wrapper._co_regularized import CoRegularizedClassifier
from coensemble.wrapper._co_training import CoTrainingClassifier
from coensemble.wrapper._democratic import DemocraticCoLearningClassifier
from coensemble.wrapper._ensemble_co_training import EnsembleCoTrainingClassifier
from coensemble.wrapper._rasco import RascoClassifier
from coensemble.wrapper._safe import SafeClassifier
from coensemble.wrapper._self_training import SelfTrainingClassifier
from coensemble.wrapper._statistical import StatisticalCoLearningClassifier
from coensemble.wrapper._tri_training import TriTrainingClassifier

__all__ = [
    "BayesianCoTrainingClassifier",
    "CoEnsembleClassifier",
    "CoRegularizedClassifier",
    "CoTrainingClassifier",
    "CoTrainingRegressor",
    "DemocraticCoLearningClassifier",
    "EnsembleCoTrainingClassifier",
    "RascoClassifier",
    "SafeClassifier",
    "SelfTrainingClassifier",
    "StatisticalCoLearningClassifier",
    "TriTrainingClassifier",
]
