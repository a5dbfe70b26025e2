"""Reading a column of labels, from Python or from a file: its gaps, and what they hold."""

from coensemble._tables.labels._classes import (
    find_positive,
    opposite_of,
    read_classes,
    read_labels,
    read_truth,
    require_positive,
    with_classes,
)
from coensemble._tables.labels._gaps import Cells, split_cells
from coensemble._tables.labels._labels import Labels, as_column
from coensemble._tables.labels._numbers import read_amounts, read_values, why_numeric
from coensemble._tables.labels._tags import (
    NO_TAGS,
    as_collection,
    as_sets,
    is_collection,
    is_indicator_matrix,
    join_tags,
    read_tag_cells,
    read_tags,
    split_tags,
    tags_hint,
)
from coensemble._tables.labels._task import guess_task

__all__ = [
    "NO_TAGS",
    "Cells",
    "Labels",
    "as_collection",
    "as_column",
    "as_sets",
    "find_positive",
    "guess_task",
    "is_collection",
    "is_indicator_matrix",
    "join_tags",
    "opposite_of",
    "read_amounts",
    "read_classes",
    "read_labels",
    "read_tag_cells",
    "read_tags",
    "read_truth",
    "read_values",
    "require_positive",
    "split_cells",
    "split_tags",
    "tags_hint",
    "why_numeric",
    "with_classes",
]
