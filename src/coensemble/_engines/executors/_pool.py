"""Pebble's pool of worker processes, kept warm from one fit to the next.

joblib's loky starts the processes, because it neither forks nor runs the user's script again.
"""

import logging
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

from joblib.externals.loky.backend.context import LokyContext
from pebble import ProcessPool

from coensemble._engines.executors._base import attempt
from coensemble._utils.threads import ONE_THREAD

# Starting a worker takes over a second, so a pool that is done waits this long for another fit.
_IDLE_SECONDS = 30

#: The pools that wait, by their owner's process id and their size.
_idle: dict[tuple[int, int], tuple[ProcessPool, threading.Timer]] = {}

#: In a worker, the shared data that it read last, by its file.
_loaded: dict[Path, Any] = {}


class _Context(LokyContext):
    def Process(self, **options: Any) -> Any:
        return super().Process(env=ONE_THREAD, **options)


def _start_worker(parent: int, module: str) -> None:
    def follow_parent() -> None:
        while os.getppid() == parent:
            for file in list(_loaded):
                if not file.exists():
                    _loaded.pop(file, None)
            time.sleep(0.2)
        os._exit(1)

    # Pebble's handler is Python code, which would wait for a compiled loop to return.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    logging.disable()
    threading.Thread(target=follow_parent, daemon=True).start()
    # Importing now keeps that time off the first task's clock.
    with suppress(ImportError):
        import_module(module)


def load(path: list[str], file: Path) -> None:
    """In a worker, read the shared data from `file` unless it is there already."""
    sys.path[:] = path
    if file not in _loaded:
        _loaded.clear()
        _loaded[file] = pickle.loads(file.read_bytes())


def work(path: list[str], file: Path, payload: bytes) -> Any:
    """In a worker, run a pickled task on the shared data."""
    load(path, file)
    return attempt(lambda shared: pickle.loads(payload)(shared), _loaded[file])


def new_pool(n_workers: int, module: str) -> ProcessPool:
    """Return a pool of single-threaded workers that import `module` as they start."""
    arguments = (os.getpid(), module)
    return ProcessPool(n_workers, initializer=_start_worker, initargs=arguments, context=_Context())


def take_idle_pool(n_workers: int) -> ProcessPool | None:
    """Return the waiting pool of this size, if there is one."""
    pool, timer = _idle.pop((os.getpid(), n_workers), (None, None))
    if timer is not None:
        timer.cancel()
    return pool


def keep_pool(pool: ProcessPool, n_workers: int) -> None:
    """Let `pool` wait a while for another fit, then stop it."""

    def expire() -> None:
        if waiting := take_idle_pool(n_workers):
            stop_pool(waiting)

    timer = threading.Timer(_IDLE_SECONDS, expire)
    timer.daemon = True
    # A process that is itself a worker would wait for these at its exit.
    is_main = multiprocessing.parent_process() is None
    if is_main and _idle.setdefault((os.getpid(), n_workers), (pool, timer))[0] is pool:
        timer.start()
    else:
        stop_pool(pool)


def stop_pool(pool: ProcessPool) -> None:
    """End the workers of `pool`, whatever they are doing."""
    pool.stop()
    pool.join()
