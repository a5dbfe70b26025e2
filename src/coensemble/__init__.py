"""Semi-supervised ensemble learning: fill in the empty labels of a table."""

import importlib.util

import lazy_loader

__version__ = "0.1.0.dev0"

# The names of __init__.pyi resolve on first use, so that the command starts at once.
__getattr__, _, __all__ = lazy_loader.attach_stub(__name__, __file__)

_NEED_TORCH = {
    "Autoencoder",
    "EmbeddingRegularizedClassifier",
    "GANClassifier",
    "GraphConvolutionClassifier",
    "LadderClassifier",
    "MeanTeacherClassifier",
    "PiModelClassifier",
    "PretrainedClassifier",
    "PseudoEnsembleClassifier",
    "PseudoLabelClassifier",
    "TemporalEnsemblingClassifier",
    "ManifoldTangentClassifier",
    "PlanetoidClassifier",
    "VAEClassifier",
}
if importlib.util.find_spec("torch") is None:
    # Using one of them says what to install, but listing what there is must not fail.
    __all__ = [name for name in __all__ if name not in _NEED_TORCH]
__all__ = [*__all__, "all_estimators"]


def __dir__() -> list[str]:
    return sorted(__all__)


def all_estimators() -> list[tuple[str, type]]:
    """List every estimator of the package as a `(name, class)` pair, sorted by name.

    The neural ones are listed only if PyTorch is installed.
    """
    exports = ((name, __getattr__(name)) for name in sorted(__all__) if name[0].isupper())
    return [(name, cls) for name, cls in exports if hasattr(cls, "fit")]
