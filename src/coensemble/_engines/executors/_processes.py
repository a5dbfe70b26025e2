"""Worker processes on this machine."""

import logging
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import cloudpickle

from coensemble._engines.executors._base import (
    CRASHED,
    OUT_OF_TIME,
    Executor,
    InlineExecutor,
    Task,
    attempt,
    failure,
)
from coensemble._engines.executors._loky import LokyContext, ProcessPoolExecutor
from coensemble._utils.errors import RunError

_ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"], "1"
)
# Where psutil is installed, loky takes a worker's data and caches for a leak, and replaces it.
_NO_RECYCLING = {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e18"}
# Starting a worker takes over a second, so one that is done waits this long for another fit.
_IDLE_SECONDS = 30


_worker_data: Any = None


def _start_worker(parent: int) -> None:
    def follow_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    # Ctrl-C reaches the whole process group, and it is for the parent to act on.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    logging.disable()
    threading.Thread(target=follow_parent, daemon=True).start()


def _receive(path: list[str], payload: bytes | None) -> None:
    global _worker_data
    sys.path[:] = path
    _worker_data = None if payload is None else pickle.loads(payload)


def _work(payload: bytes) -> Any:
    if _worker_data is None:
        raise LookupError("The worker has no data.")
    return attempt(lambda shared: pickle.loads(payload)(shared), _worker_data)


class _Worker:
    """One process, with a pool of its own so that it can be killed without harm to the rest."""

    def __init__(self) -> None:
        self.parent = os.getpid()
        self.pool = ProcessPoolExecutor(
            1,
            context=LokyContext(),
            timeout=_IDLE_SECONDS,
            initializer=_start_worker,
            initargs=(self.parent,),
            env=_ONE_THREAD | _NO_RECYCLING,
        )

    def kill(self) -> None:
        self.pool.shutdown(wait=False, kill_workers=True)


_idle_workers: deque[_Worker] = deque()


@dataclass
class _Job:
    worker: _Worker
    #: None while the worker is starting up and receiving the data.
    position: int | None
    expires: float


class ProcessExecutor(Executor):
    """Runs tasks in single-threaded worker processes, each of which gets the data once."""

    def __init__(self, shared: Any, n_workers: int):
        super().__init__(shared)
        self._payload = cloudpickle.dumps(shared)
        self._ready: list[_Worker] = []
        self._jobs: dict[Future, _Job] = {}
        for _ in range(n_workers):
            self._hire()

    def _hire(self, worker: _Worker | None = None) -> None:
        with suppress(IndexError):
            worker = worker or _idle_workers.pop()
        if worker is None or worker.parent != os.getpid():
            worker = _Worker()
        try:
            future = worker.pool.submit(_receive, sys.path, self._payload)
        except BrokenExecutor:
            return self._hire()
        self._jobs[future] = _Job(worker, None, float("inf"))

    def run(
        self, tasks: Sequence[Task], deadline: float, task_seconds: float
    ) -> Iterator[tuple[int, Any]]:
        waiting = deque(range(len(tasks)))
        while True:
            now = time.monotonic()
            if now >= deadline:
                waiting.clear()
            while waiting and self._ready:
                position = waiting.popleft()
                try:
                    self._start(position, tasks[position], min(deadline, now + task_seconds))
                except (pickle.PicklingError, TypeError) as error:
                    yield position, failure(error)
            if not waiting and all(job.position is None for job in self._jobs.values()):
                return
            wake = min(deadline, now + 1, *(job.expires for job in self._jobs.values()))
            wait(self._jobs, max(wake - now, 0), FIRST_COMPLETED)
            for future, job in list(self._jobs.items()):
                if future.done() or time.monotonic() >= job.expires:
                    del self._jobs[future]
                    result = self._collect(future, job, waiting)
                    if job.position is not None and result is not None:
                        yield job.position, result

    def _start(self, position: int, task: Task, expires: float) -> None:
        payload = cloudpickle.dumps(task)
        worker = self._ready.pop()
        try:
            future = worker.pool.submit(_work, payload)
        except BrokenExecutor:
            # The worker was killed while it had nothing to do, so the task is not to blame.
            future = Future()
            future.set_exception(LookupError())
        self._jobs[future] = _Job(worker, position, expires)

    def _collect(self, future: Future, job: _Job, waiting: deque[int]) -> Any:
        """The result of a job that is done or overdue; None if its task is to run again."""
        error = future.exception() if future.done() else TimeoutError()
        if job.position is None and error is not None:
            job.worker.kill()
            raise RunError(f"A worker process could not start: {error}") from error
        if isinstance(error, LookupError) and job.position is not None:
            # A worker that idles for long exits, and its pool starts a blank one.
            waiting.appendleft(job.position)
            self._hire(job.worker)
            return None
        if isinstance(error, TimeoutError | BrokenExecutor):
            job.worker.kill()
            self._hire()
            return OUT_OF_TIME if isinstance(error, TimeoutError) else CRASHED
        self._ready.append(job.worker)
        return future.result() if error is None else failure(error)

    def close(self) -> None:
        for job in self._jobs.values():
            if job.position is None:
                self._ready.append(job.worker)
            else:
                job.worker.kill()
        for worker in self._ready:
            with suppress(BrokenExecutor):
                worker.pool.submit(_receive, sys.path, None)
                _idle_workers.append(worker)
        self._jobs, self._ready = {}, []


def local_executor(shared: Any, n_workers: int) -> Executor:
    # The workers of a multiprocessing.Pool may not have children.
    if multiprocessing.current_process().daemon:
        return InlineExecutor(shared)
    return ProcessExecutor(shared, n_workers)
