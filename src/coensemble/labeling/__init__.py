"""The labelling loop: which rows to ask about, and the record of the answers."""

from coensemble.labeling._labeler import ActiveLabeler

__all__ = ["ActiveLabeler"]
