"""Keeping each result in a folder, so that a search that was killed can go on."""

import pickle
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import cloudpickle
import joblib

from coensemble import __version__
from coensemble._engines.executors._base import Executor, Failure, Task, run_remaining
from coensemble._utils.atomic import write_atomically


class Checkpointed(Executor):
    """Runs only the tasks whose results are not in `folder` yet.

    A result is filed under a hash of the data and the task, so other data or settings can never
    be answered with it.
    """

    def __init__(self, executor: Executor, folder: Path):
        super().__init__(executor.shared)
        self._executor, self._folder = executor, folder
        self.fallbacks = executor.fallbacks
        self._data_hash = joblib.hash((__version__, self.shared))

    def _path(self, task: Task) -> Path | None:
        try:
            return self._folder / f"{joblib.hash((self._data_hash, task))}.trial"
        except pickle.PicklingError:
            # A lambda in a user's candidate has no identity that outlasts the process.
            return None

    def run(
        self, tasks: Sequence[Task], deadline: float, task_seconds: float
    ) -> Iterator[tuple[int, Any]]:
        paths, left = [self._path(task) for task in tasks], []
        for position, path in enumerate(paths):
            result = None
            with suppress(FileNotFoundError, EOFError, pickle.UnpicklingError):
                result = path and pickle.loads(path.read_bytes())
            if result is None:
                left.append(position)
            else:
                yield position, result
        for position, result in run_remaining(self._executor, tasks, left, deadline, task_seconds):
            if (path := paths[position]) and not isinstance(result, Failure):
                with write_atomically(path) as out:
                    cloudpickle.dump(result, out)
            yield position, result

    def close(self) -> None:
        self._executor.close()
