"""Manifold methods: a model that is smooth along the data."""

from coensemble.manifold._atlas import AtlasClassifier
from coensemble.manifold._basis import SmoothBasis
from coensemble.manifold._harmonic_mixture import HarmonicMixtureClassifier
from coensemble.manifold._laplacian_ridge import LaplacianRidgeClassifier, LaplacianRidgeRegressor
from coensemble.manifold._laplacian_svc import LaplacianSVC

__all__ = [
    "AtlasClassifier",
    "HarmonicMixtureClassifier",
    "LaplacianRidgeClassifier",
    "LaplacianRidgeRegressor",
    "LaplacianSVC",
    "SmoothBasis",
]
