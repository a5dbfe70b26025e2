"""Neural networks on PyTorch: one training loop, to which each method adds a loss."""

from importlib.util import find_spec

if find_spec("torch") is None:
    raise ImportError("The neural methods need PyTorch: pip install 'coensemble[neural]'")

from coensemble.neural._autoencoder import Autoencoder
from coensemble.neural._classifier import NeuralClassifier
from coensemble.neural._embedding import EmbeddingRegularizedClassifier
from coensemble.neural._gan import GANClassifier
from coensemble.neural._graph_convolution import GraphConvolutionClassifier
from coensemble.neural._ladder import LadderClassifier
from coensemble.neural._mean_teacher import MeanTeacherClassifier
from coensemble.neural._parts import TableNoise, as_transform
from coensemble.neural._pi_model import PiModelClassifier
from coensemble.neural._planetoid import PlanetoidClassifier
from coensemble.neural._pretrained import PretrainedClassifier
from coensemble.neural._pseudo_ensemble import PseudoEnsembleClassifier
from coensemble.neural._pseudo_label import PseudoLabelClassifier
from coensemble.neural._tangent import ManifoldTangentClassifier
from coensemble.neural._temporal import TemporalEnsemblingClassifier
from coensemble.neural._vae import VAEClassifier

__all__ = [
    "Autoencoder",
    "EmbeddingRegularizedClassifier",
    "GANClassifier",
    "GraphConvolutionClassifier",
    "LadderClassifier",
    "ManifoldTangentClassifier",
    "MeanTeacherClassifier",
    "NeuralClassifier",
    "PiModelClassifier",
    "PlanetoidClassifier",
    "PretrainedClassifier",
    "PseudoEnsembleClassifier",
    "PseudoLabelClassifier",
    "TableNoise",
    "TemporalEnsemblingClassifier",
    "VAEClassifier",
    "as_transform",
]
