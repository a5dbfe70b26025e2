"""Generative methods: a density for each class, fitted to all rows."""

from coensemble.generative._gaussian_mixture import GaussianMixtureClassifier
from coensemble.generative._naive_bayes import NaiveBayesEMClassifier

__all__ = ["GaussianMixtureClassifier", "NaiveBayesEMClassifier"]
