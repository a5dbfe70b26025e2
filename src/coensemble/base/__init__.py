"""The base classes of every estimator: validation, unlabeled rows, and prediction."""

from coensemble.base._classifier import SemiSupervisedClassifier
from coensemble.base._data import TrainingSet, take
from coensemble.base._estimator import SemiSupervisedEstimator, check_weights, logger
from coensemble.base._regressor import SemiSupervisedRegressor

__all__ = [
    "SemiSupervisedClassifier",
    "SemiSupervisedEstimator",
    "SemiSupervisedRegressor",
    "TrainingSet",
    "check_weights",
    "logger",
    "take",
]
