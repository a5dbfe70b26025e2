"""From the columns of a table to features."""

from coensemble._tables.features._blocks import Features, Join, Shared
from coensemble._tables.features._codes import Categories, Quantities, common_levels
from coensemble._tables.features._embeddings import (
    describe_problems,
    embed_column,
    embedding_seconds,
    modality_of,
)
from coensemble._tables.features._encoder import TableEncoder, fit_encoder, has_words
from coensemble._tables.features._frames import as_frame
from coensemble._tables.features._words import MAX_CHARACTERS, Words

__all__ = [
    "MAX_CHARACTERS",
    "Categories",
    "Features",
    "Join",
    "Quantities",
    "Shared",
    "TableEncoder",
    "Words",
    "as_frame",
    "common_levels",
    "describe_problems",
    "embed_column",
    "embedding_seconds",
    "fit_encoder",
    "has_words",
    "modality_of",
]
