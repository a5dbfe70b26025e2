"""Semi-supervised ensemble learning: fill in the empty labels of a table."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from coensemble.auto import AutoCoEnsembleClassifier as AutoCoEnsembleClassifier
    from coensemble.auto import Candidate as Candidate
    from coensemble.auto import load as load
    from coensemble.forest import AnnealedForestClassifier as AnnealedForestClassifier
    from coensemble.forest import CoForestClassifier as CoForestClassifier
    from coensemble.forest import DensityForestClassifier as DensityForestClassifier
    from coensemble.forest import DensityTreeClassifier as DensityTreeClassifier
    from coensemble.generative import GaussianMixtureClassifier as GaussianMixtureClassifier
    from coensemble.manifold import LaplacianRidgeClassifier as LaplacianRidgeClassifier
    from coensemble.transductive import LabelSpreadingClassifier as LabelSpreadingClassifier
    from coensemble.wrapper import CoEnsembleClassifier as CoEnsembleClassifier
    from coensemble.wrapper import SelfTrainingClassifier as SelfTrainingClassifier

__version__ = "0.1.0.dev0"

# Names resolve on first use, so that the command starts without importing scikit-learn.
_ESTIMATORS = {
    "AnnealedForestClassifier": "forest",
    "AutoCoEnsembleClassifier": "auto",
    "CoEnsembleClassifier": "wrapper",
    "CoForestClassifier": "forest",
    "DensityForestClassifier": "forest",
    "DensityTreeClassifier": "forest",
    "GaussianMixtureClassifier": "generative",
    "LabelSpreadingClassifier": "transductive",
    "LaplacianRidgeClassifier": "manifold",
    "SelfTrainingClassifier": "wrapper",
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
