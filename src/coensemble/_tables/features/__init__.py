"""From the columns of a table to features."""

from coensemble._tables.features._encoder import (
    Categories,
    Encoder,
    Quantities,
    as_frame,
    fit_encoder,
)
from coensemble._tables.features._words import Words

__all__ = ["Categories", "Encoder", "Quantities", "Words", "as_frame", "fit_encoder"]
