"""What an executor is, and the one that needs no other process."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from coensemble._utils.threads import ignore_warnings

#: A function of the data that the executor shares with its workers.
Task = Callable[[Any], Any]


@dataclass(frozen=True)
class Failure:
    """Why a task has no result."""

    reason: str
    out_of_time: bool = False


class Executor(ABC):
    """Runs tasks on data that is `shared` among them. A failed task never stops the others."""

    def __init__(self, shared: Any):
        self.shared = shared
        #: Sentences on what kept the tasks from running where they were meant to.
        self.fallbacks: list[str] = []

    @abstractmethod
    def run(
        self, tasks: Sequence[Task], deadline: float, task_seconds: float
    ) -> Iterator[tuple[int, Any]]:
        """Start the tasks in order, and yield each one's position and its result or `Failure`.

        Tasks that have not started at the `time.monotonic` of `deadline` are left out.
        """

    def close(self) -> None:  # noqa: B027
        """Release the workers."""

    def _record(self, fallback: str) -> None:
        if fallback not in self.fallbacks:
            self.fallbacks.append(fallback)


OUT_OF_TIME = Failure("It ran out of time.", out_of_time=True)
CRASHED = Failure("Its process crashed.")


def attempt(task: Task, shared: Any) -> Any:
    """Return the result of `task`, or the `Failure` that describes its error."""
    try:
        # A search tries models that do not converge on purpose; the scores tell.
        with ignore_warnings():
            return task(shared)
    except Exception as error:
        return failure(error)


def failure(error: BaseException) -> Failure:
    """Return the `Failure` that describes `error` in one line."""
    return Failure(f"{type(error).__name__}: {' '.join(str(error).split())[:300]}")


class InlineExecutor(Executor):
    """Runs tasks in the calling process, where a task that has started cannot be stopped."""

    def run(
        self, tasks: Sequence[Task], deadline: float, task_seconds: float
    ) -> Iterator[tuple[int, Any]]:
        for position, task in enumerate(tasks):
            if time.monotonic() < deadline:
                yield position, attempt(task, self.shared)


class ThreadExecutor(Executor):
    """Runs short tasks in threads of the calling process, without any time limit."""

    def __init__(self, shared: Any, n_threads: int):
        super().__init__(shared)
        self._n_threads = n_threads

    def run(
        self, tasks: Sequence[Task], deadline: float, task_seconds: float
    ) -> Iterator[tuple[int, Any]]:
        with ThreadPoolExecutor(self._n_threads) as threads:
            yield from enumerate(threads.map(lambda task: attempt(task, self.shared), tasks))


def run_remaining(
    executor: Executor,
    tasks: Sequence[Task],
    positions: Sequence[int],
    deadline: float,
    task_seconds: float,
) -> Iterator[tuple[int, Any]]:
    """Run the tasks at `positions` on `executor`, and yield their positions among all `tasks`."""
    for i, result in executor.run([tasks[j] for j in positions], deadline, task_seconds):
        yield positions[i], result
