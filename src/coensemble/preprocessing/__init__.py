"""Unsupervised preprocessing: a step that is fitted on all rows, then a classifier."""

from coensemble.preprocessing._cluster_then_label import ClusterThenLabelClassifier
from coensemble.preprocessing._feature_extraction import FeatureExtractionClassifier

__all__ = ["ClusterThenLabelClassifier", "FeatureExtractionClassifier"]
