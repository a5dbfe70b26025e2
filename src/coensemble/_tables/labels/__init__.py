"""Reading a column of labels, from Python or from a file: its gaps, and its classes or numbers."""

from coensemble._tables.labels._classes import read_classes, read_labels, read_truth, with_classes
from coensemble._tables.labels._gaps import Cells, split_cells
from coensemble._tables.labels._labels import Labels, as_column
from coensemble._tables.labels._numbers import read_amounts, read_values, why_numeric

__all__ = [
    "Cells",
    "Labels",
    "as_column",
    "read_amounts",
    "read_classes",
    "read_labels",
    "read_truth",
    "read_values",
    "split_cells",
    "why_numeric",
    "with_classes",
]
