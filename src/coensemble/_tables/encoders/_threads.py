"""Encoding many texts or pictures on threads, one at a time on each."""

import time
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate
from typing import TypeVar

import numpy as np

from coensemble._tables.encoders._encoder import Progress
from coensemble._tables.encoders._runtimes import torch_threads_restored
from coensemble._utils.typing import Array

T = TypeVar("T", bound=Hashable)

_CHUNK = 8


def encode_all(
    encode: Callable[[T], Array | float],
    items: Sequence[T],
    width: int,
    n_threads: int,
    progress: Progress | None,
    deadline: float,
) -> Array:
    """Return `encode(item)` for each item, (n_items, width). Equal items are encoded once."""
    vectors = np.empty((len(items), width), dtype=np.float32)
    first_rows: dict[T, int] = {}
    sources = [first_rows.setdefault(item, row) for row, item in enumerate(items)]
    rows = list(first_rows.values())

    def fill(start: int) -> int:
        chunk = rows[start : start + _CHUNK]
        for row in chunk:
            if time.monotonic() > deadline:
                raise TimeoutError("The time limit passed while encoding.")
            vectors[row] = encode(items[row])
        return len(chunk)

    with torch_threads_restored(), ThreadPoolExecutor(max(n_threads, 1)) as pool:
        try:
            for done in accumulate(pool.map(fill, range(0, len(rows), _CHUNK))):
                if progress:
                    progress(done, len(rows))
        finally:
            pool.shutdown(cancel_futures=True)  # so that an error or Ctrl-C stops the rest
    # Row by row, because indexing with all the sources would hold the array twice.
    for row, source in enumerate(sources):
        vectors[row] = vectors[source]
    return vectors
