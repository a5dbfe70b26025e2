"""Graph methods: labels flow between neighbouring rows."""

from coensemble.transductive._label_spreading import LabelSpreadingClassifier

__all__ = ["LabelSpreadingClassifier"]
