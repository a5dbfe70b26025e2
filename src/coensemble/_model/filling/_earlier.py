"""Telling the guesses in an earlier output from the labels that somebody gave."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from coensemble._tables.columns.cells import read_text
from coensemble._tables.labels import split_cells
from coensemble._utils.errors import InputError
from coensemble._utils.spelling import find_name, fold
from coensemble._utils.typing import Array

# Fewer rounded guesses than this may as well have been typed.
_MANY_ROUNDED = 5
# If none of so many guesses has a fraction, the target has none and the rest need not be read.
_ENOUGH_GUESSES = 100


def is_own_output(target: str, names: list[str]) -> bool:
    """Whether a table is an output of `label` that still shows which labels are guesses."""
    return all(find_name(f"{target}{end}", names) for end in ("", "_source", "_guess"))


def refuse_own_output(
    target: str, names: list[str], *, numbers: bool, more: Iterable[str] = ()
) -> None:
    """Refuse a table that has one of the columns that are to be added, or of `more` endings."""
    endings = ("source", "low", "high") if numbers else ("source", "confidence", "set")
    for name in (f"{target}_{end}" for end in (*endings, *more)):
        if find_name(name, names) is not None:
            raise InputError(
                f"The table already has a column {name!r}. If it is an earlier output, its guesses "
                "would pass for given labels, so use the original; otherwise rename the column."
            )


def _keys(cells: pd.Series) -> pd.Series:
    """Return the cells as text that a spreadsheet's saving does not change; empty for a gap."""
    split = split_cells(cells.astype(object))
    keys = [fold(str(value)).lower() for value in split.values]
    return pd.Series(np.where(split.is_blank, "", [*keys, ""])[split.index], dtype=object)


def _column(frame: pd.DataFrame, name: str) -> pd.Series:
    return frame[find_name(name, list(frame.columns))]


def had_guess(frame: pd.DataFrame, target: str) -> Array:
    """Return which rows of an earlier output were once without a label."""
    return (_keys(_column(frame, f"{target}_guess")) != "").to_numpy()


class _Guesses(NamedTuple):
    """Which rows were guessed, and which of those have that guess as their label, or a rounding."""

    is_guessed: Array
    is_same: Array
    is_rounded: Array
    #: Which guesses are numbers with a fraction, the only ones that rounding changes.
    has_fraction: Array


def _compare(frame: pd.DataFrame, target: str) -> _Guesses:
    labels, guesses = _keys(frame[target]), _keys(_column(frame, f"{target}_guess"))
    source = read_text(_column(frame, f"{target}_source")).fill_null("").to_pandas().str.lower()
    is_guessed = ~source.isin(["given", "abstained"]).to_numpy(bool) & (guesses != "").to_numpy()
    if (source[(guesses == "").to_numpy()] == "predicted").any():
        raise InputError(
            f"Some predicted rows have nothing in the column '{target}_guess', so their guesses "
            "would pass for given labels. Use the original table, or an output that still has them."
        )
    new, old = (pd.to_numeric(v.str.replace(",", "."), errors="coerce") for v in (labels, guesses))
    is_same = ((labels == guesses) | (new == old)).to_numpy()
    digits = labels.str.extract(r"[.,](\d*)$", expand=False).fillna("").str.len()
    is_rounded = ((new - old).abs() <= 0.5001 * 10.0**-digits).to_numpy() & ~is_same
    masks = (is_same, is_rounded, (old % 1 > 0).to_numpy())
    return _Guesses(is_guessed, *(is_guessed & mask for mask in masks))


def are_guesses_rounded(chunks: Iterable[pd.DataFrame], target: str) -> bool:
    """Whether a cell format has rounded the guesses in the `chunks` of a whole earlier output.

    A format, like a column of whole numbers, rounds most of them. A person retypes a few.
    """
    n_guessed = n_rounded = n_fractions = 0
    for chunk in chunks:
        found = _compare(chunk, target)
        if found.is_rounded.any():
            example = chunk.index[found.is_rounded][0]
        n_guessed += found.is_guessed.sum()
        n_rounded += found.is_rounded.sum()
        n_fractions += found.has_fraction.sum()
        if n_guessed >= _ENOUGH_GUESSES and n_fractions == 0:
            return False
    if n_guessed / 2 < n_rounded < _MANY_ROUNDED:
        raise InputError(
            f"Row {example} has its guess, rounded, as its {target!r}. If you typed that, set its "
            f"'{target}_source' to given. If a cell format rounded it, empty the cell."
        )
    return n_rounded > n_guessed / 2


def without_guesses(frame: pd.DataFrame, target: str, *, are_rounded: bool) -> pd.DataFrame:
    """Return rows of an earlier output with the guesses that nobody changed made gaps again."""
    found = _compare(frame, target)
    is_unchanged = found.is_same | (found.is_rounded & are_rounded)
    return frame.assign(**{target: frame[target].astype(object).mask(is_unchanged, None)})
