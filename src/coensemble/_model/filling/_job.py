"""Streaming a file or a folder through a predictor, into a copy with the labels filled in."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from coensemble._engines.executors import DaskExecutor, Failure
from coensemble._model.drift import DRIFT_ROWS, Drift, describe_drift
from coensemble._model.filling._cells import ClassFiller, Filler, Filling, NumberFiller, unless
from coensemble._model.filling._earlier import is_own_output, refuse_own_output
from coensemble._model.filling._sample import read_sample
from coensemble._model.predictor import NumberPredictor, Predictor
from coensemble._tables.columns import Conventions, added_columns
from coensemble._tables.features import TableEncoder
from coensemble._tables.files import Edits, ParquetFolder, TableFile, open_part, write_edited
from coensemble._utils.atomic import new_folder_atomically
from coensemble._utils.errors import InputError, RunError
from coensemble._utils.spelling import find_name
from coensemble._utils.typing import Array

_BLOCK_ROWS = 20_000


@dataclass(frozen=True, eq=False)
class Known:
    """The rows that were fitted to: their sorted positions among `n_rows`, outputs and labels.

    `answers` has the labels that are not in the table yet, and None for the other rows.
    """

    positions: Array
    n_rows: int
    outputs: Array
    given: Array
    answers: Array

    def among(self, start: int, n_rows: int) -> "Known":
        """Those of `n_rows` rows from `start` on, counted from there."""
        span = slice(*np.searchsorted(self.positions, [start, start + n_rows]))
        parts = (self.outputs[span], self.given[span], self.answers[span])
        return Known(self.positions[span] - start, n_rows, *parts)


@dataclass(frozen=True, eq=False)
class Job:
    """How to fill a table. Rows that are not `known` from a fit are predicted.

    `similar` describes the labeled rows that are most like each row of a frame.
    """

    predictor: Predictor | NumberPredictor
    target: str
    filling: Filling
    no_label: list[str] = field(default_factory=list)
    conventions: Conventions = field(default_factory=Conventions)
    known: Known | None = None
    similar: Callable[[pd.DataFrame], Array] | None = None
    drift: list[Drift] = field(default_factory=list)

    def filler(self, target: str) -> Filler:
        with_source = self.known is not None
        self.filling.check_for(numbers=isinstance(self.predictor, NumberPredictor))
        if isinstance(self.predictor, NumberPredictor):
            return NumberFiller(self.predictor, target, self.filling, with_source=with_source)
        return ClassFiller(self.predictor, target, self.filling, with_source=with_source)

    def describe(self, counts: Counter[Any]) -> str:
        return self.filler(self.target).describe(counts)

    def why_empty(self) -> str:
        """Return why `--max-error` lets no row be filled, if that is so."""
        limit, predictor = self.filling.max_error, self.predictor
        if limit is None or not isinstance(predictor, Predictor) or predictor.threshold(limit) <= 1:
            return ""
        return predictor.error_rates.why_no_threshold(limit)

    def reading(self, rows: pd.DataFrame) -> Predictor | NumberPredictor:
        """Return the predictor for a new file that starts with these `rows`."""
        if not isinstance(self.predictor.encoder, TableEncoder):
            raise InputError("This model was fitted to a sparse matrix, not to a table.")
        encoder = self.predictor.encoder.for_file(rows, self.conventions)
        return replace(self.predictor, encoder=encoder)

    def facing(self, file: TableFile) -> "Job":
        """Return this job with the `drift` of a new file, which is read once for that."""
        if self.predictor.profile is None:
            return self
        rows = read_sample(file, None, [], 0, limit=DRIFT_ROWS).frame
        predictor, drift = self.reading(rows).facing(rows)
        if drift and self.filling.max_error is not None:
            raise InputError(
                f"{describe_drift(drift)} So --max-error cannot be guaranteed. Mend the table, or "
                "label some of its rows and run label on it."
            )
        return replace(
            self, predictor=replace(self.predictor, profile=predictor.profile), drift=drift
        )


class _Block(NamedTuple):
    """Some rows' outputs, given labels and answers, and the rows themselves if they were read."""

    outputs: Array
    given: Array
    answers: Array
    rows: pd.DataFrame | None


def fill_file(job: Job, file: TableFile, output: Path, n_threads: int) -> Counter[Any]:
    """Write `file` with its labels filled in, and count what became of the rows."""
    target = find_name(job.target, file.names) or job.target
    is_again = job.known is not None and is_own_output(target, file.names)
    if not is_again:
        numbers, more = isinstance(job.predictor, NumberPredictor), ["runner_up", "similar"]
        refuse_own_output(target, file.names, numbers=numbers, more=more * job.filling.explain)
    filler, counts = job.filler(target), Counter[Any]()
    examples = filler.columns | ({f"{target}_similar": ""} if job.similar else {})
    if job.known is not None:
        examples[f"{target}_guess"] = examples[target]
    names = {name: find_name(name, file.names) or name if is_again else name for name in examples}
    stale = [c for c in added_columns(target, file.names) if is_again and c not in names.values()]

    def cells(block: _Block) -> Iterator[tuple[Any, ...]]:
        labels, *added = filler.cells(block.outputs, block.given, counts)
        is_given = pd.notna(block.given)
        if job.similar:
            added.append(unless(is_given, job.similar(block.rows)))
        if is_again:
            labels, *added = (
                np.where(pd.isna(each), "", each.astype(object)) for each in (labels, *added)
            )
        if job.known is not None:
            # A corrected row keeps its old guess, which shows that it was not labeled at random.
            added.append(unless(is_given, filler.guesses(block.outputs)))
        columns = [np.where(is_given, block.answers, labels), *added]
        return zip(*(c.tolist() for c in columns), *[[""] * len(labels)] * len(stale), strict=True)

    rows = map(cells, _blocks(job, file, filler, target, n_threads))
    columns = {names[k]: example for k, example in examples.items()} | dict.fromkeys(stale, "")
    # Making the first rows now lets a mistake surface before anything is written.
    write_edited(file, Edits(columns, chain(next(rows), chain.from_iterable(rows))), output)
    return counts


def _blocks(
    job: Job, file: TableFile, filler: Filler, target: str, n_threads: int
) -> Iterator[_Block]:
    known, predictor, start = job.known, job.predictor, 0
    if known is not None and len(known.positions) == known.n_rows and job.similar is None:
        for first in range(0, known.n_rows, _BLOCK_ROWS):
            here = known.among(first, _BLOCK_ROWS)
            yield _Block(here.outputs, here.given, here.answers, None)
        return
    for number, chunk in enumerate(file.filled_chunks()):
        given, answers = np.full((2, len(chunk)), None)
        if known is None:
            predictor = job.reading(chunk) if number == 0 else predictor
            if target in chunk:
                given = filler.read(chunk[target], job.no_label, job.conventions)
            yield _Block(predictor.outputs(chunk, n_threads), given, answers, chunk)
            continue
        # Every row with a label is among the known ones.
        here, given = known.among(start, len(chunk)), given.astype(known.given.dtype)
        is_new = np.ones(len(chunk), dtype=bool)
        is_new[here.positions] = False
        outputs = np.empty((len(chunk), known.outputs.shape[1]))
        outputs[~is_new], given[~is_new], answers[~is_new] = here.outputs, here.given, here.answers
        if is_new.any():
            outputs[is_new] = predictor.outputs(chunk[is_new], n_threads)
        start += len(chunk)
        yield _Block(outputs, given, answers, chunk)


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
