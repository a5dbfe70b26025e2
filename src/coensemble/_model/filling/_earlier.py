"""Telling the guesses in an earlier output from the labels that somebody gave."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from coensemble._tables.columns.cells import read_text
from coensemble._tables.labels import split_cells
from coensemble._utils.errors import InputError
from coensemble._utils.spelling import find_name, fold
from coensemble._utils.typing import Array

# Fewer rounded guesses than this may as well have been typed.
_MANY_ROUNDED = 5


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


def without_guesses(frame: pd.DataFrame, target: str, *, is_whole: bool) -> pd.DataFrame:
    """Return rows of an earlier output with the guesses that nobody changed made gaps again.

    `is_whole` says that the file has no other rows.
    """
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
    # A column of whole numbers, or a cell format, rounds all guesses; a person changes a few.
    digits = labels.str.extract(r"[.,](\d*)$", expand=False).fillna("").str.len()
    is_rounded = ((new - old).abs() <= 0.5001 * 10.0**-digits).to_numpy() & ~is_same
    if is_rounded[is_guessed].sum() > is_guessed.sum() / 2:
        if is_whole and is_rounded[is_guessed].sum() < _MANY_ROUNDED:
            raise InputError(
                f"Row {frame.index[is_guessed & is_rounded][0]} has its guess, rounded, as its "
                f"{target!r}. If you typed that, set its '{target}_source' to given. If a cell "
                "format rounded it, empty the cell."
            )
        is_same = is_same | is_rounded
    return frame.assign(**{target: frame[target].astype(object).mask(is_guessed & is_same, None)})
