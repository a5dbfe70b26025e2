"""From the columns of a table to features."""

from coensemble._tables.features._blocks import Features, Join
from coensemble._tables.features._encoder import (
    Categories,
    Quantities,
    TableEncoder,
    as_frame,
    fit_encoder,
)
from coensemble._tables.features._words import Words

__all__ = [
    "Categories",
    "Features",
    "Join",
    "Quantities",
    "TableEncoder",
    "Words",
    "as_frame",
    "fit_encoder",
]
