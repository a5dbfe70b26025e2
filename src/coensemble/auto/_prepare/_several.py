"""Encoding a table once for several targets."""

from dataclasses import replace

import numpy as np

from coensemble._utils.errors import InputError
from coensemble._utils.typing import Array, Table
from coensemble.auto._prepare._table import EncodedTable, TableOptions, encode_rows
from coensemble.auto._resources import Resources

#: Up to this many rows, all are encoded at once and kept for every target.
_KEPT_ROWS = 150_000


def encode_for_all(
    X: Table,
    labeled: list[Array],
    options: TableOptions,
    seed: int,
    resources: Resources,
    is_drawn: Array | None = None,
    *,
    all_rows: bool = True,
) -> list[EncodedTable]:
    """Return a table for each target: its `labeled` rows, and a random sample of its others.

    If `X` is no random sample of the rows to fill, `is_drawn` marks the rows that are.
    With `all_rows`, those that no target learns from are encoded too, since each must fill them.
    """
    order = np.random.default_rng(seed).permutation(X.shape[0])
    if is_drawn is not None:
        is_drawn = np.asarray(is_drawn, dtype=bool)
        if is_drawn.shape != order.shape:
            raise InputError(f"is_drawn has the shape {is_drawn.shape}; X has {len(order)} rows.")
        order = order[is_drawn[order]]
    with_any = np.unique(np.concatenate(labeled))
    others = order[~np.isin(order, with_any)] if options.use_unlabeled else order[:0]
    table = encode_rows(X, with_any, others, replace(options, labeled_sets=labeled), resources)
    # Rows with another target's label are no random sample, so they join only where they are drawn.
    drawn = order[: np.r_[np.isin(order, table.rows), False].argmin() * options.use_unlabeled]
    if all_rows and X.shape[0] <= _KEPT_ROWS:
        table = table.with_all_rows(resources)
    table = replace(table, is_drawn=is_drawn)
    return [table.only(np.r_[rows, drawn[~np.isin(drawn, rows)]]) for rows in labeled]
