"""What each column of a table holds, and how its cells are written."""

from coensemble._tables.columns._conventions import (
    SAMPLE_ROWS,
    Column,
    Conventions,
    settle_spelling,
)
from coensemble._tables.columns._kinds import (
    FEW_LEVELS,
    KINDS,
    USED_KINDS,
    decide_kinds,
    is_language,
    is_numbers,
    is_sentences,
)
from coensemble._tables.columns._leaks import added_columns
from coensemble._tables.columns._roles import read_groups, read_measurements, read_times

__all__ = [
    "FEW_LEVELS",
    "KINDS",
    "SAMPLE_ROWS",
    "USED_KINDS",
    "Column",
    "Conventions",
    "added_columns",
    "decide_kinds",
    "is_language",
    "is_numbers",
    "is_sentences",
    "read_groups",
    "read_measurements",
    "read_times",
    "settle_spelling",
]
