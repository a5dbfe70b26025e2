"""Clustering that is guided by a few labels or pairs."""

from coensemble.cluster._constrained import ConstrainedKMeans
from coensemble.cluster._seeded import SeededKMeans

__all__ = ["ConstrainedKMeans", "SeededKMeans"]
