"""Which cells of a label column mean that there is no label."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from coensemble._utils.spelling import SPREADSHEET_ERRORS, fold
from coensemble._utils.typing import Array

# Only programs write these, in exactly this case, and never for a class.
_WRITTEN_BY_PROGRAMS = {"nan", "NaN", "NaT", "<NA>", "\\N"}
# People mark gaps with these, but each can be a class too: a minus, "not applicable", a region.
_PLACEHOLDERS = {"?", "-", "--", "\u2013", "\u2014", ".", "na", "n/a", "n.a.", "nan", "nat", "null"}


@dataclass(frozen=True, eq=False)
class Cells:
    """A column as its distinct `values` and each cell's `index` among them, or -1 if it is empty.

    The two masks have an entry for each value, and a last one for the empty cells.
    """

    index: Array
    values: Array
    counts: Array
    is_blank: Array
    is_placeholder: Array

    def gaps(self, classes: Collection[Any] = ()) -> Array:
        """Return a mask like the others, of what means "no label"; `classes` never do.

        A column marks its gaps in one way: by blank cells, or else by its commonest placeholder.
        Any other placeholder is a label that somebody gave, unless most rows have it.
        """
        known, totals = {_key(label) for label in classes}, Counter[str]()
        keys = {i: _key(self.values[i]) for i in np.flatnonzero(self.is_placeholder)}
        for i, key in keys.items():
            totals[key] += 0 if key in known else self.counts[i]
        gaps, has_blanks = self.is_blank.copy(), self.counts[self.is_blank].any()
        for key, total in (+totals).most_common(1):
            if not has_blanks or 2 * total > len(self.index):
                gaps[[i for i in keys if keys[i] == key]] = True
        return gaps

    def notes(self, gaps: Array) -> list[str]:
        """Return a sentence for each value that was, or might have been, taken for a gap."""
        notes = []
        for i in np.flatnonzero((gaps | self.is_placeholder)[:-1]):
            text, n_rows = str(self.values[i]).strip(), f"{self.counts[i]:,} rows"
            if not gaps[i]:
                notes.append(
                    f"The label {text} was kept as a class ({n_rows}). If it means 'no label', "
                    f"add --no-label={text} (in Python, replace it by None)."
                )
            elif text and isinstance(self.values[i], str):
                notes.append(f"The label {text} was read as no label ({n_rows}).")
        return notes


def _key(value: Any) -> str:
    return fold(str(value)).lower()


def split_cells(cells: Any, no_label: Collection[str] = ()) -> Cells:
    """Sort the cells of a column. Those that the user named as `no_label` count as blank."""
    try:
        index, values = pd.factorize(np.asarray(cells))
    except TypeError:
        # Lists, as Parquet and JSON hold tags, cannot be hashed.
        sets = (frozenset(c) if isinstance(c, list | set | np.ndarray) else c for c in cells)
        index, values = pd.factorize(np.fromiter(sets, object))
    counts = np.roll(np.bincount(index + 1, minlength=len(values) + 1), -1)
    is_blank, is_placeholder = np.zeros((2, len(counts)), dtype=bool)
    is_blank[-1], named = True, {"", *map(fold, no_label)}
    for i, value in enumerate(values if no_label or values.dtype.kind in "OU" else []):
        text = str(value).strip()
        is_blank[i] = (
            fold(text) in named
            or text in _WRITTEN_BY_PROGRAMS
            or text.lower() in SPREADSHEET_ERRORS
        )
        is_placeholder[i] = not is_blank[i] and text.lower() in _PLACEHOLDERS
    return Cells(index, values, counts, is_blank, is_placeholder)
