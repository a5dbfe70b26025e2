"""Generative methods: a density for each class, fitted to all rows."""

from coensemble.generative._gaussian_mixture import GaussianMixtureClassifier

__all__ = ["GaussianMixtureClassifier"]
