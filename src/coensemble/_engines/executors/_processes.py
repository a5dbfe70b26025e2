"""Running tasks in worker processes on this machine."""

import multiprocessing
import pickle
import sys
import time
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import ExitStack
from typing import Any

import cloudpickle
from pebble import ProcessExpired, ProcessPool

from coensemble._engines.executors import _pool
from coensemble._engines.executors._base import (
    CRASHED,
    OUT_OF_TIME,
    Executor,
    InlineExecutor,
    Task,
    failure,
    run_remaining,
)
from coensemble._utils.scratch import scratch_folder

_START_SECONDS = 30


class ProcessExecutor(Executor):
    """Runs tasks in worker processes, each of which reads the data once from a scratch file.

    If the workers cannot start, half as many are tried, and in the end none.
    """

    def __init__(self, shared: Any, n_workers: int):
        super().__init__(shared)
        self._n_workers, self._scratch = n_workers, ExitStack()
        self._pool: ProcessPool | None = None
        self._running: dict[Future, int] = {}
        try:
            self._file = self._scratch.enter_context(scratch_folder()) / "data"
            with open(self._file, "wb") as out:
                cloudpickle.dump(shared, out)
        except OSError as error:
            self._scratch.close()
            self._use_fewer(0, f"The workers' data could not be stored ({error.strerror})")
        else:
            self._start(_pool.take_idle_pool(n_workers))

    def _start(self, warm: ProcessPool | None = None) -> None:
        self._is_warm, self._started_at = warm is not None, time.monotonic()
        try:
            self._pool = warm or _pool.new_pool(self._n_workers, type(self.shared).__module__)
            self._probe = self._pool.schedule(_pool.load, (sys.path, self._file))
        except (OSError, RuntimeError) as error:
            self._probe = Future()
            self._probe.set_exception(error)

    def _stop(self) -> None:
        if self._pool is not None:
            _pool.stop_pool(self._pool)
        self._pool, self._running = None, {}

    def _use_fewer(self, n_workers: int, cause: str) -> None:
        self._n_workers = n_workers
        place = f"{n_workers} of them" if n_workers else "the main process"
        self.fallbacks.append(f"{cause}, so the work went on in {place}.")

    def _wait_for_workers(self, deadline: float) -> bool:
        """Return whether a worker has read the data by `deadline`."""
        while self._n_workers and time.monotonic() < deadline:
            expires = self._started_at + _START_SECONDS
            wait([self._probe], max(min(deadline, expires) - time.monotonic(), 0))
            if self._probe.done():
                if (error := self._probe.exception()) is None:
                    return True
                cause, n_workers = failure(error.__cause__ or error).reason, self._n_workers // 2
                if isinstance(error, BrokenExecutor | ProcessExpired) and not error.__cause__:
                    cause = "they exited at once"
            elif time.monotonic() >= expires:
                cause, n_workers = f"no answer in {_START_SECONDS} seconds", 0
            else:
                if (late := "The worker processes did not start in time.") not in self.fallbacks:
                    self.fallbacks.append(late)
                break
            self._stop()
            # A pool left from an earlier fit may have died since, which says nothing of a new one.
            if not self._is_warm:
                self._use_fewer(n_workers, f"The worker processes could not start ({cause})")
            if self._n_workers:
                self._start()
        return False

    def run(
        self, tasks: Sequence[Task], deadline: float, task_seconds: float
    ) -> Iterator[tuple[int, Any]]:
        waiting, retried = deque(range(len(tasks))), set()
        while waiting and self._wait_for_workers(deadline):
            try:
                yield from self._run_on_pool(tasks, waiting, deadline, task_seconds)
            except BrokenExecutor:
                # A worker died between tasks, so those in progress get a second chance.
                lost = set(self._running.values())
                self._stop()
                if self._n_workers > 1:
                    self._use_fewer(self._n_workers // 2, "One of the worker processes was lost")
                self._start()
                yield from ((position, CRASHED) for position in sorted(lost & retried))
                waiting.extendleft(sorted(lost - retried, reverse=True))
                retried |= lost
        if not self._n_workers:
            inline = InlineExecutor(self.shared)
            yield from run_remaining(inline, tasks, waiting, deadline, task_seconds)

    def _run_on_pool(
        self, tasks: Sequence[Task], waiting: deque[int], deadline: float, task_seconds: float
    ) -> Iterator[tuple[int, Any]]:
        while (waiting or self._running) and time.monotonic() < deadline:
            # Tasks wait here, since Pebble can only cancel one that it has sent by killing it.
            while waiting and len(self._running) < self._n_workers:
                position = waiting.popleft()
                try:
                    self._submit(position, cloudpickle.dumps(tasks[position]), task_seconds)
                except (pickle.PicklingError, TypeError) as error:
                    yield position, failure(error)
            seconds = min(max(deadline - time.monotonic(), 0), 1)
            for future in wait(self._running, seconds, FIRST_COMPLETED).done:
                result = _result(future)
                yield self._running.pop(future), result
        for future in list(self._running):
            has_started = future.running()
            result = OUT_OF_TIME if future.cancel() else _result(future)
            position = self._running.pop(future)
            if has_started or not future.cancelled():
                yield position, result

    def _submit(self, position: int, payload: bytes, seconds: float) -> None:
        assert self._pool is not None
        try:
            future = self._pool.submit(_pool.work, seconds, sys.path, self._file, payload)
        except RuntimeError as error:
            self._running[Future()] = position
            raise BrokenExecutor from error
        self._running[future] = position

    def close(self) -> None:
        if self._pool is not None and self._probe.done() and not self._running:
            _pool.keep_pool(self._pool, self._n_workers)
            self._pool = None
        self._stop()
        self._scratch.close()


def _result(future: Future) -> Any:
    """Return the result of a task that is done, or its `Failure`. Raise if the pool broke."""
    try:
        return future.result()
    except BrokenExecutor:
        raise
    except TimeoutError:
        return OUT_OF_TIME
    except (ProcessExpired, SystemExit):
        return CRASHED
    except Exception as error:
        return failure(error)


def local_executor(shared: Any, n_workers: int) -> Executor:
    """Return an executor with `n_workers` processes, where this process may start any."""
    # The workers of a multiprocessing.Pool may not have children.
    if multiprocessing.current_process().daemon:
        return InlineExecutor(shared)
    return ProcessExecutor(shared, n_workers)
