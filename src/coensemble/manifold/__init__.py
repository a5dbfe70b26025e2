"""Manifold methods: a model that is smooth along the data."""

from coensemble.manifold._basis import SmoothBasis
from coensemble.manifold._laplacian_ridge import LaplacianRidgeClassifier, LaplacianRidgeRegressor
from coensemble.manifold._laplacian_svc import LaplacianSVC

__all__ = ["LaplacianRidgeClassifier", "LaplacianRidgeRegressor", "LaplacianSVC", "SmoothBasis"]
