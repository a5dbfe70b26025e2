"""Comparing the labeled rows with the rows to fill, before anything is learned."""

from dataclasses import dataclass

import numpy as np

from coensemble._evidence import FOUND, find_repeats, sampling_p_value
from coensemble._tables.columns.cells import read_text
from coensemble._tables.features import TableEncoder, as_frame
from coensemble._utils.typing import Array
from coensemble.auto._prepare._table import EncodedTable
from coensemble.auto._workspace import COMPONENTS, Workspace
from coensemble.base import take
from coensemble.model_selection import group_codes


@dataclass(frozen=True, eq=False)
class Sample:
    """How the labeled rows came about.

    `p_value` is that of the test whether the found ones are a random sample; None if there was
    nothing to compare. `repeats` groups the labeled rows that validation must not split.
    """

    origins: Array
    p_value: float | None = None
    repeats: Array | None = None
    #: Whether a held-out row is as far from the training rows as an unlabeled one, by design.
    has_plain_folds: bool = True
    #: Whether the user named groups, so that the figures are for groups without a label.
    has_groups: bool = False


def compare_rows(
    table: EncodedTable, workspace: Workspace, origins: Array, groups: Array | None, seed: int
) -> Sample:
    """Compare the first rows of `table`, whose labels have these `origins`, with its others."""
    n_labeled = len(origins)
    if len(workspace) == n_labeled or n_labeled == 0:
        return Sample(origins)
    places, repeats = workspace.view(COMPONENTS).X, None
    if groups is None and (found := find_repeats(places, n_labeled, seed)):
        groups, repeats = found
    sides = [np.flatnonzero(origins == FOUND), np.arange(n_labeled, len(workspace))]
    if groups is not None:
        codes = group_codes(groups)
        apart = sides[1][~np.isin(codes[sides[1]], codes[:n_labeled])]
        if repeats is not None or len(apart) > len(sides[1]) / 2:
            # Whole groups were labeled, so it is groups that are compared, by one row of each.
            sides = [sides[0], apart if len(apart) else sides[1]]
            sides = [rows[np.sort(np.unique(codes[rows], return_index=True)[1])] for rows in sides]
    if len(sides[0]) == 0:
        return Sample(origins, None, repeats)
    # Along one or two columns, evenly spaced labels are as good a sample as random ones. And rows
    # that are repeated pull the main axes towards themselves, and so seem far from all others.
    may_be_apart = places.shape[1] <= 2 or repeats is not None
    p_value = sampling_p_value(places, _sort_keys(table), *sides, may_be_apart=may_be_apart)
    return Sample(origins, p_value, repeats, has_plain_folds=repeats is None)


def _sort_keys(table: EncodedTable) -> Array:
    """Return what the table may have been sorted by: dense features, and the ranks of texts."""
    if not isinstance(table.encoder, TableEncoder):
        return np.zeros((len(table.rows), 0))
    keys = [table.features.join("dense")]
    if table.encoder.words:
        cells = table.encoder.match(as_frame(take(table.X, table.rows)))
        texts = (read_text(cells[name]).fill_null("").to_pandas() for name in table.encoder.words)
        keys += [each.str[:20].str.lower().rank().to_numpy(float)[:, None] for each in texts]
    return np.hstack(keys)
