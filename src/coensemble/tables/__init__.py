"""From a table as it is to numbers: the kind of each column, and its features."""

from coensemble.tables._conventions import Column, Conventions
from coensemble.tables._encoder import Categories, Encoder, Quantities, as_frame, fit_encoder
from coensemble.tables._kinds import FEW_LEVELS, KINDS, decide_kinds
from coensemble.tables._roles import read_groups, read_measurements, read_times
from coensemble.tables._words import Words

__all__ = [
    "FEW_LEVELS",
    "KINDS",
    "Categories",
    "Column",
    "Conventions",
    "Encoder",
    "Quantities",
    "Words",
    "as_frame",
    "decide_kinds",
    "fit_encoder",
    "read_groups",
    "read_measurements",
    "read_times",
]
