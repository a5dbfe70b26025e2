"""A column of texts or of paths to pictures, as the vectors of a pretrained encoder."""

import logging
import math

import numpy as np
import pandas as pd

from coensemble._tables.columns import Column
from coensemble._tables.columns.cells import read_text
from coensemble._tables.columns.pictures import read_paths
from coensemble._tables.encoders import Encoder, Modality, embed_pictures, embed_texts
from coensemble._utils.spelling import listing
from coensemble._utils.typing import Array

logger = logging.getLogger("coensemble.encoders")


def modality_of(column: Column) -> Modality:
    return "picture" if column.kind == "picture" else "text"


def embed_column(
    encoder: Encoder,
    column: Column,
    cells: pd.Series,
    n_threads: int = 1,
    deadline: float = math.inf,
    problems: dict[str, str] | None = None,
) -> Array:
    """Return a vector for each cell, zero for a gap.

    Pictures that cannot be used are added to `problems` with the reason, or else logged.
    """
    texts = read_text(cells).fill_null("").to_pylist()
    if not any(texts):
        # So a model can be opened and checked before its encoder is found.
        return np.zeros((len(texts), encoder.width), dtype=np.float32)
    if column.kind != "picture":
        return embed_texts(encoder, texts, n_threads, None, deadline)
    paths = read_paths(cells, column.folder)
    vectors, reasons = embed_pictures(encoder, paths, n_threads, None, deadline)
    found = {str(cells.iloc[row]): reason for row, reason in reasons.items()}
    if problems is not None:
        problems |= found
    elif found:
        logger.warning(describe_problems(found))
    return vectors


def describe_problems(problems: dict[str, str]) -> str:
    named = listing((f"{name} ({reason})" for name, reason in problems.items()), 5)
    count = "1 picture was" if len(problems) == 1 else f"{len(problems):,} pictures were"
    return f"{count} read as missing: {named}."


def embedding_seconds(column: Column, cells: pd.Series) -> Array:
    """Return roughly how long each cell takes on one core. A repeated one takes no time."""
    text = read_text(cells).fill_null("").to_pandas()
    seconds = 0.06 if column.kind == "picture" else 1e-3 + 3e-5 * np.minimum(text.str.len(), 600)
    return np.where(text.duplicated() | (text == ""), 0, seconds)
