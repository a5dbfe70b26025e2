"""Graph methods: labels flow between neighbouring rows."""

from coensemble.transductive._adsorption import AdsorptionClassifier
from coensemble.transductive._anchor_graph import AnchorGraphClassifier
from coensemble.transductive._harmonic import HarmonicClassifier, HarmonicRegressor
from coensemble.transductive._iterative import IterativeNetworkClassifier
from coensemble.transductive._label_spreading import LabelSpreadingClassifier
from coensemble.transductive._markov_field import MarkovFieldClassifier
from coensemble.transductive._measure_propagation import MeasurePropagationClassifier
from coensemble.transductive._min_cut import MinCutClassifier
from coensemble.transductive._poisson import PoissonClassifier
from coensemble.transductive._random_walk import RandomWalkClassifier
from coensemble.transductive._spectral import SpectralGraphClassifier

__all__ = [
    "AdsorptionClassifier",
    "AnchorGraphClassifier",
    "HarmonicClassifier",
    "HarmonicRegressor",
    "IterativeNetworkClassifier",
    "LabelSpreadingClassifier",
    "MarkovFieldClassifier",
    "MeasurePropagationClassifier",
    "MinCutClassifier",
    "PoissonClassifier",
    "RandomWalkClassifier",
    "SpectralGraphClassifier",
]
