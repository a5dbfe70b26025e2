"""Columns of paths to pictures."""

import os
import re

import pandas as pd

from coensemble._tables.columns.cells import read_text, share_matching
from coensemble._tables.encoders import PICTURE_SUFFIXES

_PICTURE = f"(?i)({'|'.join(map(re.escape, PICTURE_SUFFIXES))})$"


def read_paths(cells: pd.Series, folder: str) -> list[str]:
    """Return the cells as paths, with relative ones taken from `folder`; a gap is empty."""
    is_filled = read_text(cells).is_valid().to_pylist()
    return [
        os.path.join(folder, str(cell).strip().replace("\\", os.sep)) if filled else ""
        for cell, filled in zip(cells, is_filled, strict=True)
    ]


def names_pictures(cells: pd.Series) -> bool:
    """Whether nearly all cells that are filled end as the names of pictures do."""
    return (
        cells.dtype.kind in "OUT"
        and share_matching(read_text(cells.dropna()[:200]), _PICTURE) >= 0.9
    )


def has_pictures(cells: pd.Series, folder: str) -> bool:
    """Whether any of the first cells that are filled is the path of a file."""
    return any(map(os.path.isfile, read_paths(cells.dropna()[:200], folder)))
