"""Encoding many texts or pictures on threads, one at a time on each."""

import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from typing import TypeVar

import numpy as np

from coensemble._tables.encoders._encoder import Progress
from coensemble._tables.encoders._runtimes import torch_threads_restored
from coensemble._utils.typing import Array

T = TypeVar("T")


def spread(
    work: Callable[[T], None],
    items: Sequence[T],
    n_threads: int,
    progress: Progress | None,
    deadline: float,
) -> None:
    """Call `work` on every item, and `progress(done, total)` now and then on the calling thread."""
    if not items:
        return
    waiting = deque(items)
    done = [0] * min(max(n_threads, 1), len(items))

    def drain(thread: int) -> None:
        while True:
            try:
                item = waiting.popleft()
            except IndexError:
                return
            if time.monotonic() > deadline:
                raise TimeoutError("The time limit passed while encoding.")
            work(item)
            done[thread] += 1

    with torch_threads_restored(), ThreadPoolExecutor(len(done)) as pool:
        try:
            running = {pool.submit(drain, thread) for thread in range(len(done))}
            while running:
                finished, running = wait(running, timeout=0.2, return_when=FIRST_EXCEPTION)
                for each in finished:
                    each.result()
                if progress:
                    progress(sum(done), len(items))
        finally:
            waiting.clear()  # so that an error or Ctrl-C stops every thread at once


def unit(vector: Array) -> Array:
    """Return a vector scaled to length one, in single precision."""
    length = np.sqrt(np.square(vector, dtype=np.float64).sum())
    return (vector / (length or 1.0)).astype(np.float32)
