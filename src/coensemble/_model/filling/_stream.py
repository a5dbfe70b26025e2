"""Streaming a file or a folder through predictors, into a copy with the labels filled in."""

from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from coensemble._engines.executors import DaskExecutor, Failure
from coensemble._model.filling._cells import unless
from coensemble._model.filling._earlier import is_own_output, refuse_own_output
from coensemble._model.filling._job import Job
from coensemble._model.filling._lists import list_writer
from coensemble._model.predictor import Ensemble, outputs_of_all
from coensemble._tables.columns import added_columns
from coensemble._tables.files import Edits, ParquetFolder, TableFile, open_part, write_edited
from coensemble._utils.atomic import new_folder_atomically
from coensemble._utils.errors import InputError, RunError
from coensemble._utils.spelling import find_name
from coensemble._utils.typing import Array

_BLOCK_ROWS = 20_000


class _Block(NamedTuple):
    """Some rows' outputs, given labels and answers, and the rows themselves if they were read."""

    outputs: Array
    given: Array
    answers: Array
    rows: pd.DataFrame | None


class _Columns:
    """The columns that one job writes into a file, and what has become of the rows so far."""

    def __init__(self, job: Job, file: TableFile):
        self.job, self.counts = job, Counter[Any]()
        self.target = target = find_name(job.target, file.names) or job.target
        self._is_again = job.known is not None and is_own_output(target, file.names)
        if not self._is_again:
            numbers, more = job.predictor.task == "regression", ["runner_up", "similar"]
            refuse_own_output(target, file.names, numbers=numbers, more=more * job.filling.explain)
        self.filler = job.filler(target)
        examples = self.filler.columns | ({f"{target}_similar": ""} if job.similar else {})
        self._respell = None
        if job.predictor.task == "tags" and target in file.names:
            self._respell = list_writer(job.predictor, file, target)
        if self._respell:
            examples[target] = self._respell(str(job.predictor.classes[0]))
        if job.known is not None:
            examples[f"{target}_guess"] = examples[target]
        present = file.names if self._is_again else []
        self.examples = {find_name(k, present) or k: example for k, example in examples.items()}
        self._stale = [c for c in added_columns(target, present) if c not in self.examples]
        self.examples |= dict.fromkeys(self._stale, "")

    def cells(self, block: _Block) -> list[list[Any]]:
        job, is_given = self.job, pd.notna(block.given)
        labels, *added = self.filler.cells(block.outputs, block.given, self.counts)
        if job.similar:
            added.append(unless(is_given, job.similar(block.rows)))
        if self._is_again:
            labels, *added = (
                np.where(pd.isna(each), "", each.astype(object)) for each in (labels, *added)
            )
        if job.known is not None:
            # A corrected row keeps its old guess, which shows that it was not labeled at random.
            added.append(unless(is_given, self.filler.guesses(block.outputs)))
        columns = [each.tolist() for each in (np.where(is_given, block.answers, labels), *added)]
        if self._respell:
            for j in (0, -1) if job.known is not None else (0,):
                columns[j] = [cell and self._respell(cell) for cell in columns[j]]
        return [*columns, *[[""] * len(labels)] * len(self._stale)]


def fill_file(jobs: list[Job], file: TableFile, output: Path, n_threads: int) -> list[Counter[Any]]:
    """Write `file` with its labels filled in, and count for each job what became of the rows."""
    jobs[0].filling.check_for([job.predictor.task for job in jobs])
    writers = [_Columns(job, file) for job in jobs]
    examples = {name: value for each in writers for name, value in each.examples.items()}
    if len(examples) < sum(len(each.examples) for each in writers):
        raise InputError(
            "One target has the name of a column that is added for another; rename it."
        )

    def lines(blocks: list[_Block]) -> Iterator[tuple[Any, ...]]:
        return zip(*chain(*map(_Columns.cells, writers, blocks)), strict=True)

    rows = map(
        lines, (_new_blocks if jobs[0].known is None else _known_blocks)(writers, file, n_threads)
    )
    # Making the first rows now lets a mistake surface before anything is written.
    write_edited(file, Edits(examples, chain(next(rows), chain.from_iterable(rows))), output)
    return [each.counts for each in writers]


def _new_blocks(writers: list[_Columns], file: TableFile, n_threads: int) -> Iterator[list[_Block]]:
    """Yield a block for each target, for the chunks of a file that no model was fitted to."""
    predictors = list[Ensemble]()
    for chunk in file.filled_chunks():
        predictors = predictors or [each.job.reading(chunk) for each in writers]
        nothing = np.full(len(chunk), None)
        given = [
            each.filler.read(chunk[each.target], each.job.no_label, each.job.conventions)
            if each.target in chunk
            else nothing
            for each in writers
        ]
        outputs = outputs_of_all(predictors, chunk, n_threads)
        yield [_Block(*pair, nothing, chunk) for pair in zip(outputs, given, strict=True)]


def _known_blocks(
    writers: list[_Columns], file: TableFile, n_threads: int
) -> Iterator[list[_Block]]:
    """Yield the blocks of a file that was fitted to, in whole or by a sample."""
    known, start = [each.job.known for each in writers if each.job.known], 0
    if len(known[0].positions) == known[0].n_rows and writers[0].job.similar is None:
        for first in range(0, known[0].n_rows, _BLOCK_ROWS):
            parts = (each.among(first, _BLOCK_ROWS) for each in known)
            yield [_Block(here.outputs, here.given, here.answers, None) for here in parts]
        return
    for chunk in file.filled_chunks():
        inside, blocks = [each.among(start, len(chunk)) for each in known], []
        is_new = np.ones(len(chunk), dtype=bool)
        is_new[inside[0].positions] = False
        new = [here.outputs[:0] for here in inside]
        if is_new.any():
            new = outputs_of_all([each.job.predictor for each in writers], chunk[is_new], n_threads)
        for here, predicted in zip(inside, new, strict=True):
            given, answers = np.full((2, len(chunk)), None)
            given, outputs = (
                given.astype(here.given.dtype),
                np.empty((len(chunk), predicted.shape[1])),
            )
            outputs[~is_new], given[~is_new], answers[~is_new] = (
                here.outputs,
                here.given,
                here.answers,
            )
            outputs[is_new] = predicted
            blocks.append(_Block(outputs, given, answers, chunk))
        start += len(chunk)
        yield blocks


def _fill_part(
    jobs: list[Job],
    path: Path,
    keys: dict[str, Any],
    n_rows: int,
    start: int,
    output: Path,
    n_threads: int,
) -> list[Counter[Any]]:
    jobs = [replace(job, known=job.known and job.known.among(start, n_rows)) for job in jobs]
    output.parent.mkdir(parents=True, exist_ok=True)
    part = open_part(path, keys)
    return fill_file(jobs, part, output, n_threads)


def fill_folder(
    jobs: list[Job], folder: ParquetFolder, output: Path, client: Any, n_threads: int
) -> list[Counter[Any]]:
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
            return _summed([task(jobs) for task in tasks])
        counts = []
        with closing(DaskExecutor(jobs, client)) as executor:
            for position, result in executor.run(tasks, np.inf, np.inf):
                if isinstance(result, Failure):
                    raise RunError(f"{folder.parts[position][0]} failed. {result.reason}")
                counts.append(result)
        folder.notes += executor.fallbacks
        return _summed(counts)


def _summed(by_file: list[list[Counter[Any]]]) -> list[Counter[Any]]:
    return [sum(each, Counter()) for each in zip(*by_file, strict=True)]
