"""The workers of a dask.distributed cluster."""

import pickle
import time
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from typing import Any

import cloudpickle
from threadpoolctl import threadpool_limits

from coensemble._engines.executors._base import (
    CRASHED,
    OUT_OF_TIME,
    Executor,
    Failure,
    Task,
    attempt,
    run_remaining,
)
from coensemble._engines.executors._processes import local_executor
from coensemble._utils.errors import RunError
from coensemble._utils.threads import ignore_warnings

_CONNECT_SECONDS = 5
_WORKER_SECONDS = 30
# How long a cluster that has lost every worker gets to replace one.
_RESTART_SECONDS = 10
_NO_SCHEDULER = "The connection to the Dask scheduler was lost"


@contextmanager
def connect(address: str | None) -> Iterator[Any]:
    """Yield a client of the scheduler at `address`, or None if there is no address."""
    if address is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError as error:
        raise RunError("A cluster needs Dask: pip install 'coensemble[dask]'") from error
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ConnectionError(
            f"No Dask scheduler answers at {address}. Check the address, and that it is running."
        ) from error
    with client:
        yield client


def _work(payload: bytes, shared: Any) -> Any:
    # One thread, as on a single machine, so that the rounding is the same.
    with threadpool_limits(1):
        return attempt(lambda data: pickle.loads(payload)(data), shared)


class _ClusterLost(Exception):
    """The cluster can run no more tasks."""


class DaskExecutor(Executor):
    """Runs tasks through a `distributed.Client`. Dask reruns those of a worker that dies.

    A task that is overdue is given up, but Dask cannot stop it. If the cluster loses its scheduler
    or every worker, the remaining tasks run on this machine, in one worker process.
    """

    def __init__(self, shared: Any, client: Any):
        super().__init__(shared)
        self._client, self._had_workers = client, False
        self._local: Executor | None = None
        self._running: dict[Any, tuple[int, float]] = {}
        self._overdue: list[Any] = []
        if client.status != "running":
            self._go_local(_NO_SCHEDULER)
            return
        # As a task, not a scattered value, the data outlives the loss of every worker. Each
        # worker fetches it once. Dask warns of its size.
        with ignore_warnings():
            self._data = client.submit(pickle.loads, cloudpickle.dumps(shared), pure=False)

    def _go_local(self, cause: str) -> None:
        self.close()
        self._local = local_executor(self.shared, 1)
        self.fallbacks += [f"{cause}, so the work went on locally.", *self._local.fallbacks]
        self._local.fallbacks = self.fallbacks

    def run(
        self, tasks: Sequence[Task], deadline: float, task_seconds: float
    ) -> Iterator[tuple[int, Any]]:
        waiting = deque(range(len(tasks)))
        if self._local is None:
            try:
                yield from self._run_on_cluster(tasks, waiting, deadline, task_seconds)
            except _ClusterLost as lost:
                waiting.extendleft(position for position, _ in reversed(self._running.values()))
                self._go_local(str(lost))
        if self._local is not None:
            yield from run_remaining(self._local, tasks, waiting, deadline, task_seconds)

    def _run_on_cluster(
        self, tasks: Sequence[Task], waiting: deque[int], deadline: float, task_seconds: float
    ) -> Iterator[tuple[int, Any]]:
        from distributed import wait

        while self._running or (waiting and time.monotonic() < deadline):
            # Tasks wait here and not at the scheduler, so that each one's clock starts with it.
            n_free = self._count_threads(deadline) - len(self._running)
            n_free -= sum(not future.done() for future in self._overdue)
            for future, (position, expires) in list(self._running.items()):
                if future.done() or time.monotonic() >= expires:
                    result = self._collect(future)
                    del self._running[future]
                    n_free += future.done()
                    yield position, result
            for _ in range(min(len(waiting), n_free) if time.monotonic() < deadline else 0):
                self._check_connection()
                position = waiting.popleft()
                payload = attempt(cloudpickle.dumps, tasks[position])
                if isinstance(payload, Failure):
                    yield position, payload
                    continue
                future = self._client.submit(_work, payload, self._data, pure=False)
                self._running[future] = position, min(deadline, time.monotonic() + task_seconds)
            if self._running:
                with suppress(TimeoutError, CancelledError), self._client.as_current():
                    wait(list(self._running), timeout=0.2, return_when="FIRST_COMPLETED")
            elif waiting:
                time.sleep(0.1)

    def _count_threads(self, deadline: float) -> int:
        """Return the number of the workers' threads, after a wait if there are none."""
        self._check_connection()
        start = time.monotonic()
        # Most of the time that is left is kept for finishing locally.
        longest = _RESTART_SECONDS if self._had_workers else _WORKER_SECONDS
        patience = min(longest, (deadline - start) / 4)
        try:
            while not (threads := self._client.nthreads()):
                if time.monotonic() >= start + patience:
                    cause = "lost every worker" if self._had_workers else "has no workers"
                    raise _ClusterLost(f"The Dask cluster {cause}")
                time.sleep(0.1)
        except (OSError, RuntimeError, CancelledError) as error:
            raise _ClusterLost(_NO_SCHEDULER) from error
        self._had_workers = True
        # The wait is not the fault of the tasks.
        waited = time.monotonic() - start
        for future, (position, expires) in self._running.items():
            self._running[future] = position, min(deadline, expires + waited)
        return sum(threads.values())

    def _check_connection(self) -> None:
        if self._client.status != "running" or self._data.cancelled():
            raise _ClusterLost(_NO_SCHEDULER)
        if self._data.status == "error":
            raise RunError(
                f"The workers cannot read the data ({self._data.exception()!r}). Install the same "
                "version of coensemble on each."
            )

    def _collect(self, future: Any) -> Any:
        from distributed import KilledWorker

        if not future.done():
            self._overdue.append(future)
            return OUT_OF_TIME
        self._check_connection()
        try:
            return future.result(timeout=_WORKER_SECONDS)
        except KilledWorker:
            return CRASHED
        except (OSError, CancelledError) as error:
            # The worker that held the result died, and no other took over.
            raise _ClusterLost("The Dask cluster stopped returning results") from error

    def close(self) -> None:
        # Dask forgets whatever no future refers to.
        self._running, self._overdue, self._data = {}, [], None
        if self._local is not None:
            self._local.close()
