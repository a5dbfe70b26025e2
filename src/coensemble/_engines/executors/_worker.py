"""One worker process, and the pipe to it.

joblib's loky starts the process, because it neither forks nor runs the user's script again. Only
the command, which knows that its process is fresh, forks. The worker asks for data, says when it
has read them, and then answers one task at a time.
"""

import logging
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from enum import Enum, auto
from multiprocessing.connection import Connection
from typing import Any

import cloudpickle
from joblib.externals.loky.backend.process import LokyProcess
from joblib.externals.loky.backend.utils import kill_process_tree
from threadpoolctl import threadpool_limits

from coensemble._engines.executors._base import Failure, attempt
from coensemble._utils.threads import ONE_THREAD

# Starting a worker takes over a second, so one that is done waits this long for another fit.
_IDLE_SECONDS = 30

Load = Callable[[], None] | None


class Status(Enum):
    """What a worker sends besides results."""

    NEEDS_DATA = auto()
    READY = auto()


class Worker:
    """A single-threaded process that can be killed without harm to the others.

    It calls `load` while it waits for its first data. With `fork`, it is a copy of this
    process, which is safe only before any thread has started.
    """

    def __init__(self, load: Load = None, *, fork: bool = False) -> None:
        self.parent = os.getpid()
        #: Whether it has been sent the data of its present executor.
        self.has_data = False
        #: Whether an earlier executor started it.
        self.is_reused = False
        self.pipe, far_end = multiprocessing.Pipe()
        with far_end:
            arguments = (far_end, self.parent, load)
            if fork:
                context = multiprocessing.get_context("fork")
                self.process = context.Process(target=_serve_forked, args=arguments, daemon=True)
            else:
                self.process = LokyProcess(
                    target=_serve, args=arguments, daemon=True, env=ONE_THREAD
                )
            self.process.start()

    def send_data(self, payload: bytes) -> None:
        """Answer `Status.NEEDS_DATA` with the pickled data."""
        self.pipe.send(sys.path)
        self.pipe.send_bytes(payload)
        self.has_data = True

    def release(self) -> None:
        """Make the worker forget its data, and ask for new ones."""
        if self.has_data:
            self.pipe.send_bytes(b"")
        self.has_data, self.is_reused = False, True

    def kill(self) -> None:
        """End the process and its children, whatever they are doing."""
        if self.process.is_alive():
            kill_process_tree(self.process)
        self.pipe.close()


def _serve(pipe: Connection, parent: int, load: Load) -> None:
    # Ctrl-C reaches the whole process group, and it is for the parent to act on.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # The parent ends a daemon when it exits, but a daemon could not let its tasks start processes.
    multiprocessing.current_process().daemon = False
    logging.disable()
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()
    if load:
        # What fails here will fail again in a task, which reports it.
        with suppress(Exception):
            load()
    # Exiting may wait for a task's threads and children, so the closed pipe tells of it at once.
    with pipe, suppress(EOFError, OSError):
        pipe.send(Status.NEEDS_DATA)
        # Its first data may be long in coming, if it was started early.
        pipe.poll(None if load else 0)
        while pipe.poll(_IDLE_SECONDS):
            _run_tasks(pipe)
            pipe.send(Status.NEEDS_DATA)


def _serve_forked(pipe: Connection, parent: int, load: Load) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    # The environment reaches only the libraries that have not been loaded yet.
    os.environ.update(ONE_THREAD)
    with threadpool_limits(1):
        _serve(pipe, parent, load)


def _exit_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)


def _run_tasks(pipe: Connection) -> None:
    """Read the data, and run tasks on them until an empty message comes."""

    def run(payload: bytes) -> bytes:
        return cloudpickle.dumps(pickle.loads(payload)(shared))

    sys.path[:] = pipe.recv()
    shared: Any = attempt(pickle.loads, pipe.recv_bytes())
    pipe.send(shared if isinstance(shared, Failure) else Status.READY)
    while payload := pipe.recv_bytes():
        answer = attempt(run, payload)
        pipe.send_bytes(pickle.dumps(answer) if isinstance(answer, Failure) else answer)
