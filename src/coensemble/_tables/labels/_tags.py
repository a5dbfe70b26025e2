"""Reading and writing labels that are sets of tags."""

import re
from ast import literal_eval
from collections import Counter
from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from coensemble._tables.labels._gaps import split_cells
from coensemble._tables.labels._labels import Labels, natural
from coensemble._tables.labels._spellings import merge_spellings
from coensemble._utils.errors import InputError
from coensemble._utils.limits import MAX_CLASSES, check_limit
from coensemble._utils.spelling import fold
from coensemble._utils.typing import Array

#: A cell with this says that no tag applies. An empty cell says that nobody has looked.
NO_TAGS = "none"
_NO_TAGS_SPELLINGS = {NO_TAGS, "(none)", "none apply", "no tags"}
_COLLECTIONS = (set, frozenset, list, tuple, np.ndarray)
_USUAL_SEPARATORS = ";|,"


def is_collection(cell: Any) -> bool:
    return isinstance(cell, _COLLECTIONS)


def as_collection(cell: Any) -> Any:
    """Return a cell that is a collection, or the text of one such as `["a", "b"]`; else None."""
    if isinstance(cell, str) and cell.strip()[:1] in tuple("[{("):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            # NumPy prints no commas, and Python would join the texts into one.
            cell = literal_eval(re.sub(r"""(?<=['"])\s+(?=['"])""", ", ", cell.strip()))
    return cell if is_collection(cell) else None


def split_tags(cell: Any, separator: str) -> frozenset[Any]:
    """Return the tags of a text or a collection, without the spaces around them."""
    if isinstance(cell, float) and cell.is_integer():
        cell = int(cell)
    if (parts := as_collection(cell)) is None:
        parts = str(cell).split(separator.strip() or None)
    values = (each.item() if isinstance(each, np.generic) else each for each in parts)
    tags = {" ".join(each.split()) if isinstance(each, str) else each for each in values} - {
        "",
        None,
    }
    denials = {each for each in tags if str(each).lower() in _NO_TAGS_SPELLINGS}
    if denials and tags - denials:
        raise InputError(f"The label {cell!r} has tags, but also says that none apply.")
    return frozenset(tags - denials)


def join_tags(tags: Collection[Any], separator: str) -> str:
    """Return a set of tags as the text of a cell."""
    between = f"{separator} " if separator in (";", ",") else separator
    return between.join(sorted(map(str, tags))) or NO_TAGS


def as_sets(has: Array, names: Array) -> Array:
    """Return each row of a matrix of booleans as the set of its columns' `names`."""
    return np.fromiter((frozenset(names[row].tolist()) for row in has), object, len(has))


def read_tag_cells(
    cells: Iterable[Any], separator: str, no_label: Collection[str] = ()
) -> tuple[Array, list[str]]:
    """Return each cell as a set, or None for a gap, and notes on what was taken for a gap."""
    split = split_cells(np.fromiter(cells, object), no_label)
    gaps = split.gaps()
    pairs = zip(split.values, gaps, strict=False)
    sets = [None if gap else split_tags(value, separator) for value, gap in pairs]
    check_limit(len({fold(str(tag)) for each in sets for tag in each or ()}), MAX_CLASSES, "tags")
    return np.fromiter([*sets, None], object)[split.index], split.notes(gaps)


def is_indicator_matrix(y: Any) -> bool:
    """Whether `y` has a column for each tag. Lists of equal length must hold 0, 1 and gaps."""
    if isinstance(y, list) and y and all(isinstance(row, list | np.ndarray) for row in y):
        cells = [cell for row in y for cell in row]
        is_marks = all(pd.isna(cell) or cell in (0, 1, -1) for cell in cells)
        return is_marks and len(set(map(len, y))) == 1 and bool(cells)
    return getattr(y, "ndim", 1) == 2


def _read_matrix(y: Any) -> Labels:
    frame = pd.DataFrame(y.toarray() if sparse.issparse(y) else y)
    check_limit(frame.shape[1], MAX_CLASSES, "tags")
    for cell in frame.to_numpy()[~(frame.isna() | frame.isin([0, 1, -1])).to_numpy()][:1]:
        raise InputError(f"A matrix of tags holds 0, 1, and NaN or -1 for a gap; got {cell!r}.")
    marks = frame.astype("Float64").to_numpy(float, na_value=np.nan)
    marks = np.where(marks < 0, np.nan, marks)
    rows = np.flatnonzero(~np.isnan(marks).all(axis=1))
    names = natural(np.array(list(frame.columns), dtype=object))
    return Labels(names, rows, marks[rows], marks[rows], len(frame), [])


def read_tags(y: Any, separator: str = ";", *, exact: bool = False) -> Labels:
    """Return the tags of `y` as the classes, and an indicator matrix as the codes.

    Spellings of one tag are merged, unless they are `exact`. In a matrix that
    was given as such, NaN marks the cells that nobody has looked at.
    """
    if y is None:
        raise InputError("This estimator requires y to be passed, but the target y is None.")
    if is_indicator_matrix(y):
        return _read_matrix(y)
    sets, notes = read_tag_cells(y, separator)
    rows = np.flatnonzero([each is not None for each in sets])
    counts = Counter(tag for each in sets[rows] for tag in each)
    spellings = natural(np.array(sorted(counts, key=str), dtype=object))
    meant = spellings
    if not exact:
        meant = merge_spellings(spellings, np.array([counts[tag] for tag in spellings]), notes)
    names = np.unique(meant)
    column = dict(zip(spellings.tolist(), np.searchsorted(names, meant).tolist(), strict=True))
    marks = np.zeros((len(rows), len(names)))
    for row, tags in enumerate(sets[rows]):
        marks[row, [column[tag] for tag in tags]] = 1
    return Labels(names, rows, marks, marks, len(sets), notes)


def tags_hint(classes: Iterable[Any]) -> list[str]:
    """Return a sentence if the classes look like sets: made of parts that occur in others too."""
    texts = [each for each in classes if isinstance(each, str)]
    for separator in _USUAL_SEPARATORS:
        parts = [{fold(part) for part in text.split(separator)} - {""} for text in texts]
        alone = set().union(*(each for each in parts if len(each) == 1))
        joined = [text for text, each in zip(texts, parts, strict=True) if len(each) > 1]
        n_mixed = sum(len(each) > 1 and bool(each & alone) for each in parts)
        counts = Counter(part for each in parts for part in each)
        recur = sum(len(each) > 1 and min(counts[p] for p in each) > 1 for each in parts)
        if joined and 2 * max(n_mixed, recur) >= len(joined):
            return [
                f"Labels such as {joined[0]!r} look like sets of tags, but each was read as a "
                f'class of its own. For tags, add --tags "{separator}" (in Python, use '
                "AutoCoEnsembleTagger)."
            ]
    return []
