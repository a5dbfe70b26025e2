"""The rows of a file that a fit needs: those with a label, and a sample of the others."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from coensemble._model.filling._earlier import are_guesses_rounded, is_own_output, without_guesses
from coensemble._tables.files import TableFile
from coensemble._tables.labels import split_cells
from coensemble._utils.limits import sampled_rows
from coensemble._utils.typing import Array


@dataclass(frozen=True, eq=False)
class Sample:
    """Some of the `n_rows` rows of a file, in their order, and their `positions` in it."""

    frame: pd.DataFrame
    positions: Array
    n_rows: int
    #: Which rows would be here even without a label. They are a random sample of the file.
    is_drawn: Array


def read_sample(
    file: TableFile,
    targets: list[str],
    no_label: list[str],
    seed: int,
    *,
    keep: Collection[int] = (),
    limit: int | None = None,
) -> Sample:
    """Read a file in memory that does not grow with its unlabeled rows.

    A row is labeled if one of the `targets` is. Of the others, it has the ones whose numbers
    are in `keep`, and up to `limit` more. The guesses of an earlier output count as no labels.
    """
    limit = limit or sampled_rows(len(file.names))
    are_rounded = {
        target: are_guesses_rounded(file.filled_chunks(), target)
        for target in targets
        if is_own_output(target, file.names)
    }
    rng, n_rows = np.random.default_rng(seed), 0
    frames: list[pd.DataFrame] = []
    # Each row without a label draws a lot, and the lowest lots stay. A placeholder such as "NA"
    # may yet turn out to be a class, so its rows have a draw of their own.
    rows = np.zeros(0, dtype=[("position", int), ("lot", float), ("draw", np.int8)])
    cutoffs = np.ones(3)

    def thin() -> None:
        nonlocal rows, frames
        for draw in (1, 2):
            if len(lots := rows["lot"][rows["draw"] == draw]) > limit:
                cutoffs[draw] = np.partition(lots, limit)[limit]
        kept = rows["lot"] < cutoffs[rows["draw"]]
        ends = np.cumsum([len(frame) for frame in frames])
        frames = [frame[k] for frame, k in zip(frames, np.split(kept, ends[:-1]), strict=True)]
        rows = rows[kept]

    for chunk in file.filled_chunks():
        new = np.ones(len(chunk), dtype=rows.dtype)
        new["position"], new["lot"] = n_rows + np.arange(len(chunk)), rng.random(len(chunk))
        for target in targets:
            if target in are_rounded:
                chunk = without_guesses(chunk, target, are_rounded=are_rounded[target])
            cells = split_cells(chunk[target].astype(object), no_label)
            draw = np.where(cells.is_placeholder, 2, cells.is_blank)[cells.index]
            new["draw"] = np.where(new["draw"] * draw, np.maximum(new["draw"], draw), 0)
        new["draw"][chunk.index.isin(keep)] = 0
        kept = new["lot"] < cutoffs[new["draw"]]
        frames.append(chunk if kept.all() else chunk[kept])
        rows, n_rows = np.r_[rows, new[kept]], n_rows + len(chunk)
        if np.bincount(rows["draw"], minlength=3)[1:].max() > 1.25 * limit:
            thin()
            frames = [pd.concat(frames)]
    if np.bincount(rows["draw"], minlength=3)[1:].max() > limit:
        thin()
    return Sample(pd.concat(frames), rows["position"], n_rows, rows["lot"] < cutoffs.min())
