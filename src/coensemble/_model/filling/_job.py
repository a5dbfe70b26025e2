"""Streaming a file or a folder through a predictor, into a copy with the labels filled in."""

from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from coensemble._engines.executors import DaskExecutor, Failure
from coensemble._model.filling._cells import ClassFiller, Filler, Filling, NumberFiller
from coensemble._model.predictor import NumberPredictor, Predictor
from coensemble._tables.columns import Conventions
from coensemble._tables.features import TableEncoder
from coensemble._tables.files import Edits, ParquetFolder, TableFile, open_part, write_edited
from coensemble._utils.atomic import new_folder_atomically
from coensemble._utils.errors import InputError, RunError
from coensemble._utils.spelling import find_name
from coensemble._utils.typing import Array

_BLOCK_ROWS = 20_000


@dataclass(frozen=True, eq=False)
class Known:
    """The rows that were fitted to: their sorted positions among `n_rows`, outputs and labels."""

    positions: Array
    n_rows: int
    outputs: Array
    given: Array

    def among(self, start: int, n_rows: int) -> "Known":
        """Those of `n_rows` rows from `start` on, counted from there."""
        span = slice(*np.searchsorted(self.positions, [start, start + n_rows]))
        return Known(self.positions[span] - start, n_rows, self.outputs[span], self.given[span])


@dataclass(frozen=True, eq=False)
class Job:
    """How to fill a table. Rows that are not `known` from a fit are predicted."""

    predictor: Predictor | NumberPredictor
    target: str
    filling: Filling
    no_label: list[str] = field(default_factory=list)
    conventions: Conventions = field(default_factory=Conventions)
    known: Known | None = None

    def filler(self, target: str) -> Filler:
        with_source = self.known is not None
        self.filling.check_for(numbers=isinstance(self.predictor, NumberPredictor))
        if isinstance(self.predictor, NumberPredictor):
            return NumberFiller(self.predictor, target, self.filling, with_source=with_source)
        return ClassFiller(self.predictor, target, self.filling, with_source=with_source)

    def describe(self, counts: Counter[Any]) -> str:
        return self.filler(self.target).describe(counts)


def refuse_own_output(target: str, names: list[str], *, numbers: bool) -> None:
    endings = ("source", "low", "high") if numbers else ("source", "confidence", "set")
    for name in (f"{target}_{end}" for end in endings):
        if find_name(name, names) is not None:
            raise InputError(
                f"The table already has a column {name!r}. If it is an earlier output, its guesses "
                "would pass for given labels, so use the original; otherwise rename the column."
            )


def fill_file(job: Job, file: TableFile, output: Path, n_threads: int) -> Counter[Any]:
    """Write `file` with its labels filled in, and count what became of the rows."""
    target = find_name(job.target, file.names) or job.target
    refuse_own_output(target, file.names, numbers=isinstance(job.predictor, NumberPredictor))
    filler, counts = job.filler(target), Counter[Any]()
    blocks = _blocks(job, file, filler, target, n_threads)
    rows = (zip(*(c.tolist() for c in filler.cells(*b, counts)), strict=True) for b in blocks)
    # Making the first rows now lets a mistake surface before anything is written.
    write_edited(file, Edits(filler.columns, chain(next(rows), chain.from_iterable(rows))), output)
    return counts


def _blocks(
    job: Job, file: TableFile, filler: Filler, target: str, n_threads: int
) -> Iterator[tuple[Array, Array]]:
    """The outputs and the given labels of the rows, a few at a time."""
    known, predictor, start = job.known, job.predictor, 0
    if known is not None and len(known.positions) == known.n_rows:
        for first in range(0, known.n_rows, _BLOCK_ROWS):
            yield known.outputs[first:][:_BLOCK_ROWS], known.given[first:][:_BLOCK_ROWS]
        return
    for number, chunk in enumerate(file.filled_chunks()):
        if number == 0 and known is None:
            if not isinstance(predictor.encoder, TableEncoder):
                raise InputError("This model was fitted to a sparse matrix, not to a table.")
            encoder = predictor.encoder.for_file(chunk, job.conventions)
            predictor = replace(predictor, encoder=encoder)
        given = np.full(len(chunk), None)
        if target in chunk:
            given = filler.read(chunk[target], job.no_label, job.conventions)
        if known is None:
            yield predictor.outputs(chunk, n_threads), given
            continue
        here = known.among(start, len(chunk))
        is_new = np.ones(len(chunk), dtype=bool)
        is_new[here.positions] = False
        outputs = np.empty((len(chunk), known.outputs.shape[1]))
        outputs[~is_new], given[~is_new] = here.outputs, here.given
        if is_new.any():
            outputs[is_new] = predictor.outputs(chunk[is_new], n_threads)
        start += len(chunk)
        yield outputs, given


def _fill_part(
    job: Job,
    path: Path,
    keys: dict[str, Any],
    n_rows: int,
    start: int,
    output: Path,
    n_threads: int,
) -> Counter[Any]:
    known = None if job.known is None else job.known.among(start, n_rows)
    output.parent.mkdir(parents=True, exist_ok=True)
    part = open_part(path, keys)
    return fill_file(replace(job, known=known), part, output, n_threads)


def fill_folder(
    job: Job, folder: ParquetFolder, output: Path, client: Any, n_threads: int
) -> Counter[Any]:
    """Fill each file into the same place in a new folder; with a Dask `client`, as one task."""
    starts = np.cumsum([0, *(n_rows for _, _, n_rows in folder.parts)])
    with new_folder_atomically(output) as staged:
        tasks = [
            partial(
                _fill_part,
                path=path.resolve(),
                keys=keys,
                n_rows=n_rows,
                start=start,
                output=staged / path.relative_to(folder.source.path),
                n_threads=n_threads if client is None else 1,
            )
            for (path, keys, n_rows), start in zip(folder.parts, starts, strict=False)
        ]
        if client is None:
            return sum((task(job) for task in tasks), Counter())
        counts = Counter[Any]()
        with closing(DaskExecutor(job, client)) as executor:
            for position, result in executor.run(tasks, np.inf, np.inf):
                if isinstance(result, Failure):
                    raise RunError(f"{folder.parts[position][0]} failed. {result.reason}")
                counts += result
        folder.notes += executor.fallbacks
        return counts
