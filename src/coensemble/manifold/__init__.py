"""Manifold methods: a model that is smooth along the data."""

from coensemble.manifold._laplacian_ridge import LaplacianRidgeClassifier, SmoothBasis

__all__ = ["LaplacianRidgeClassifier", "SmoothBasis"]
