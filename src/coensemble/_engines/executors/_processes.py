"""Running tasks in worker processes on this machine.

Pebble's pool also has a timeout for each task, but fails two of our tests. Its workers share one
pipe and its lock, so one that dies while it returns a result stalls all the others. And it never
notices a task that ends its process with status 0. Here each worker has a pipe of its own.
"""

import multiprocessing
import os
import pickle
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from multiprocessing.connection import wait
from typing import Any

import cloudpickle
from joblib import effective_n_jobs

from coensemble._engines.executors._base import (
    CRASHED,
    OUT_OF_TIME,
    Executor,
    Failure,
    InlineExecutor,
    Task,
    attempt,
    failure,
    run_remaining,
)
from coensemble._engines.executors._worker import Status, Worker

_START_SECONDS = 30
_MAX_WORKERS = 16

_idle_workers: deque[Worker] = deque()


class ProcessExecutor(Executor):
    """Runs tasks in worker processes, each of which gets the data once.

    A worker that cannot start is left out. When none is left, the tasks run in this process.
    """

    def __init__(self, shared: Any, n_workers: int):
        super().__init__(shared)
        self._payload = cloudpickle.dumps(shared)
        self._ready: list[Worker] = []
        #: The position of each busy worker's task, or None while it starts, and when it is overdue.
        self._busy: dict[Worker, tuple[int | None, float]] = {}
        self._n_workers, self._has_started = n_workers, False
        for _ in range(n_workers):
            self._add_worker()

    def _add_worker(self) -> None:
        worker = None
        with suppress(IndexError):
            worker = _idle_workers.pop()
        try:
            if worker is None or worker.parent != os.getpid():
                worker = Worker()
        except OSError as error:
            self._give_up_worker(failure(error).reason)
        else:
            self._busy[worker] = None, time.monotonic() + _START_SECONDS

    def _give_up_worker(self, cause: str) -> None:
        self._n_workers -= 1
        place = "with fewer" if self._n_workers else "in the main process"
        self._record(f"A worker process could not start ({cause}), so the work went on {place}.")

    def run(
        self, tasks: Sequence[Task], deadline: float, task_seconds: float
    ) -> Iterator[tuple[int, Any]]:
        waiting = deque(range(len(tasks)) if time.monotonic() < deadline else ())
        while self._n_workers and (waiting or self._is_running):
            if time.monotonic() >= deadline:
                waiting.clear()
                if not self._has_started:
                    self._record("The worker processes did not start within the time limit.")
            yield from self._send_tasks(tasks, waiting, deadline, task_seconds)
            if waiting or self._is_running:
                yield from self._collect(deadline)
        inline = InlineExecutor(self.shared)
        yield from run_remaining(inline, tasks, waiting, deadline, task_seconds)

    @property
    def _is_running(self) -> bool:
        return any(position is not None for position, _ in self._busy.values())

    def _send_tasks(
        self, tasks: Sequence[Task], waiting: deque[int], deadline: float, task_seconds: float
    ) -> Iterator[tuple[int, Failure]]:
        """Give a task to each ready worker, and yield those that cannot be pickled."""
        while waiting and self._ready:
            payload = attempt(cloudpickle.dumps, tasks[waiting[0]])
            if isinstance(payload, Failure):
                yield waiting.popleft(), payload
                continue
            worker = self._ready.pop()
            self._busy[worker] = waiting[0], min(deadline, time.monotonic() + task_seconds)
            try:
                worker.pipe.send_bytes(payload)
            except OSError:
                # It died while it had nothing to do, so the task is not to blame.
                self._replace(worker)
            else:
                waiting.popleft()

    def _collect(self, deadline: float) -> Iterator[tuple[int, Any]]:
        """Wait for the busy workers, and yield the tasks that are done or overdue."""
        wake = min([deadline, *(expires for _, expires in self._busy.values())])
        wait([worker.pipe for worker in self._busy], min(max(wake - time.monotonic(), 0), 1))
        for worker, (position, expires) in list(self._busy.items()):
            try:
                if worker.pipe.poll():
                    answer = attempt(pickle.loads, worker.pipe.recv_bytes())
                elif not worker.process.is_alive() and not worker.pipe.poll():
                    # A child that it forked keeps the pipe open.
                    raise EOFError
                elif time.monotonic() >= expires:
                    raise TimeoutError
                else:
                    continue
                if position is None:
                    self._continue_start(worker, answer)
                    continue
                del self._busy[worker]
                self._ready.append(worker)
            except (EOFError, OSError) as error:
                is_late = isinstance(error, TimeoutError)
                if position is None:
                    late = f"no answer in {_START_SECONDS} seconds"
                    self._fail_start(worker, late if is_late else "it exited at once")
                    continue
                self._replace(worker)
                answer = OUT_OF_TIME if is_late else CRASHED
            yield position, answer

    def _continue_start(self, worker: Worker, answer: Any) -> None:
        # A reused worker may still answer its last executor before it asks for data.
        if answer is Status.NEEDS_DATA:
            worker.send_data(self._payload)
            self._busy[worker] = None, time.monotonic() + _START_SECONDS
        elif worker.has_data and answer is Status.READY:
            del self._busy[worker]
            self._ready.append(worker)
            self._has_started = True
        elif worker.has_data:
            self._fail_start(worker, answer.reason)

    def _fail_start(self, worker: Worker, cause: str) -> None:
        # One that was left from an earlier fit may have exited since.
        if worker.is_reused:
            self._replace(worker)
        else:
            del self._busy[worker]
            worker.kill()
            self._give_up_worker(cause)

    def _replace(self, worker: Worker) -> None:
        del self._busy[worker]
        worker.kill()
        self._add_worker()

    def close(self) -> None:
        for worker, (position, _) in self._busy.items():
            if position is None:
                self._ready.append(worker)
            else:
                worker.kill()
        for worker in self._ready:
            with suppress(OSError):
                worker.release()
                _idle_workers.append(worker)
        self._busy, self._ready, self._n_workers = {}, [], 0


def count_workers(n_jobs: int | None) -> int:
    """Return the number of workers, or of threads, that scikit-learn's `n_jobs` stands for."""
    return min(effective_n_jobs(n_jobs), _MAX_WORKERS)


def start_workers(n_workers: int, load: Callable[[], None]) -> None:
    """Start workers for a later executor, which `load` their code now. This process must be fresh.

    On Linux they are forks, so the loading is done once. Elsewhere they do their own meanwhile.
    """
    fork = sys.platform == "linux" and threading.active_count() == 1
    if fork:
        load()
    # The executor will try again, and record what went wrong.
    with suppress(OSError):
        while len(_idle_workers) < n_workers:
            _idle_workers.append(worker := Worker(load, fork=fork))
            worker.release()


def local_executor(shared: Any, n_workers: int) -> Executor:
    """Return an executor with `n_workers` processes, where this process may start any."""
    if not multiprocessing.current_process().daemon:
        return ProcessExecutor(shared, n_workers)
    executor = InlineExecutor(shared)
    executor.fallbacks.append(
        "A daemon process, such as one of a multiprocessing.Pool, may not start workers, so it "
        "did the work itself."
    )
    return executor
