"""The workers of a dask.distributed cluster."""

import pickle
import time
import warnings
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
    Task,
    attempt,
    failure,
)
from coensemble._utils.errors import RunError

_CONNECT_SECONDS = 5
_WORKER_SECONDS = 30


@contextmanager
def connect(address: str | None) -> Iterator[Any]:
    """A client of the scheduler at `address`, or None if there is no address."""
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


class DaskExecutor(Executor):
    """Runs tasks through a `distributed.Client`. Dask reruns those of a worker that dies.

    A task that is overdue is given up, but Dask cannot stop it.
    """

    def __init__(self, shared: Any, client: Any):
        super().__init__(shared)
        self._client = client
        try:
            client.wait_for_workers(1, timeout=_WORKER_SECONDS)
        except TimeoutError as error:
            raise ConnectionError("The Dask scheduler has no workers.") from error
        # As a task, not a scattered value, the data outlives the loss of every worker. Each
        # worker fetches it once.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            self._data = client.submit(pickle.loads, cloudpickle.dumps(shared), pure=False)
        self._running: dict[Any, tuple[int, float]] = {}
        self._overdue: list[Any] = []

    def run(
        self, tasks: Sequence[Task], deadline: float, task_seconds: float
    ) -> Iterator[tuple[int, Any]]:
        from distributed import wait

        waiting = deque(range(len(tasks)))
        while self._running or (waiting and time.monotonic() < deadline):
            self._check_connection()
            # Tasks wait here and not at the scheduler, so that each one's clock starts with it.
            n_free = sum(self._client.nthreads().values()) - len(self._running)
            n_free -= sum(not future.done() for future in self._overdue)
            for _ in range(min(len(waiting), n_free) if time.monotonic() < deadline else 0):
                position = waiting.popleft()
                try:
                    payload = cloudpickle.dumps(tasks[position])
                except (pickle.PicklingError, TypeError) as error:
                    yield position, failure(error)
                    continue
                future = self._client.submit(_work, payload, self._data, pure=False)
                self._running[future] = position, min(deadline, time.monotonic() + task_seconds)
            if not self._running:
                time.sleep(0.1)
                continue
            with suppress(TimeoutError, CancelledError), self._client.as_current():
                wait(list(self._running), timeout=0.2, return_when="FIRST_COMPLETED")
            for future, (position, expires) in list(self._running.items()):
                if future.done() or time.monotonic() >= expires:
                    del self._running[future]
                    yield position, self._collect(future)

    def _check_connection(self) -> None:
        if self._client.status != "running" or self._data.cancelled():
            raise ConnectionError("The connection to the Dask scheduler was lost.")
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
            return future.result()
        except KilledWorker:
            return CRASHED

    def close(self) -> None:
        # Dask forgets whatever no future refers to.
        self._running, self._overdue, self._data = {}, [], None
