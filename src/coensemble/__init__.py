"""Semi-supervised ensemble learning: fill in the empty labels of a table."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from coensemble.auto import AutoCoEnsembleClassifier as AutoCoEnsembleClassifier
    from coensemble.auto import Candidate as Candidate
    from coensemble.auto import load as load
    from coensemble.boosting import AgreementBoostClassifier as AgreementBoostClassifier
    from coensemble.boosting import AssembleClassifier as AssembleClassifier
    from coensemble.boosting import CoBoostClassifier as CoBoostClassifier
    from coensemble.boosting import MarginBoostClassifier as MarginBoostClassifier
    from coensemble.boosting import MCSSBClassifier as MCSSBClassifier
    from coensemble.boosting import MultiSemiAdaBoostClassifier as MultiSemiAdaBoostClassifier
    from coensemble.boosting import RegBoostClassifier as RegBoostClassifier
    from coensemble.boosting import SemiBoostClassifier as SemiBoostClassifier
    from coensemble.boosting import SERBoostClassifier as SERBoostClassifier
    from coensemble.forest import AnnealedForestClassifier as AnnealedForestClassifier
    from coensemble.forest import CoForestClassifier as CoForestClassifier
    from coensemble.forest import DensityForestClassifier as DensityForestClassifier
    from coensemble.forest import DensityTreeClassifier as DensityTreeClassifier
    from coensemble.generative import GaussianMixtureClassifier as GaussianMixtureClassifier
    from coensemble.manifold import LaplacianRidgeClassifier as LaplacianRidgeClassifier
    from coensemble.transductive import LabelSpreadingClassifier as LabelSpreadingClassifier
    from coensemble.wrapper import CoEnsembleClassifier as CoEnsembleClassifier
    from coensemble.wrapper import CoRegularizedClassifier as CoRegularizedClassifier
    from coensemble.wrapper import CoTrainingClassifier as CoTrainingClassifier
    from coensemble.wrapper import DemocraticCoLearningClassifier as DemocraticCoLearningClassifier
    from coensemble.wrapper import EnsembleCoTrainingClassifier as EnsembleCoTrainingClassifier
    from coensemble.wrapper import RascoClassifier as RascoClassifier
    from coensemble.wrapper import SafeClassifier as SafeClassifier
    from coensemble.wrapper import SelfTrainingClassifier as SelfTrainingClassifier
    from coensemble.wrapper import (
        StatisticalCoLearningClassifier as StatisticalCoLearningClassifier,
    )
    from coensemble.wrapper import TriTrainingClassifier as TriTrainingClassifier

__version__ = "0.1.0.dev0"

# Names resolve on first use, so that the command starts without importing scikit-learn.
_ESTIMATORS = {
    "AgreementBoostClassifier": "boosting",
    "AnnealedForestClassifier": "forest",
    "AssembleClassifier": "boosting",
    "AutoCoEnsembleClassifier": "auto",
    "CoBoostClassifier": "boosting",
    "CoEnsembleClassifier": "wrapper",
    "CoForestClassifier": "forest",
    "CoRegularizedClassifier": "wrapper",
    "CoTrainingClassifier": "wrapper",
    "DemocraticCoLearningClassifier": "wrapper",
    "DensityForestClassifier": "forest",
    "DensityTreeClassifier": "forest",
    "EnsembleCoTrainingClassifier": "wrapper",
    "GaussianMixtureClassifier": "generative",
    "LabelSpreadingClassifier": "transductive",
    "LaplacianRidgeClassifier": "manifold",
    "MCSSBClassifier": "boosting",
    "MarginBoostClassifier": "boosting",
    "MultiSemiAdaBoostClassifier": "boosting",
    "RascoClassifier": "wrapper",
    "RegBoostClassifier": "boosting",
    "SERBoostClassifier": "boosting",
    "SafeClassifier": "wrapper",
    "SelfTrainingClassifier": "wrapper",
    "SemiBoostClassifier": "boosting",
    "StatisticalCoLearningClassifier": "wrapper",
    "TriTrainingClassifier": "wrapper",
}
_EXPORTS = _ESTIMATORS | {"Candidate": "auto", "load": "auto"}
_SUBPACKAGES = ("graph", "model_selection")

__all__ = ["all_estimators"]
__all__ += list(_EXPORTS)


def all_estimators() -> list[tuple[str, type]]:
    """List every estimator of the package as a `(name, class)` pair, sorted by name."""
    return [(name, __getattr__(name)) for name in sorted(_ESTIMATORS)]


def __getattr__(name: str) -> Any:
    if name in _SUBPACKAGES:
        return import_module(f"{__name__}.{name}")
    if name in _EXPORTS:
        return getattr(import_module(f"{__name__}.{_EXPORTS[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*__all__, *_SUBPACKAGES])
