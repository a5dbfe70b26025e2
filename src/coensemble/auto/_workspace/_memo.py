"""A small cache of results that several fits share."""

from collections.abc import Callable
from typing import Any

_MAX_ENTRIES = 40
_MAX_BYTES = 400_000_000


class Memo:
    """The most recent results, by key. Which ones are still there changes only the time."""

    def __init__(self) -> None:
        self._results: dict[Any, Any] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        # The results are larger than the data, so a worker makes its own.
        return Memo, ()

    def __call__(self, key: Any, compute: Callable[[], Any]) -> Any:
        """Return the result that is kept under `key`, or else compute and keep it."""
        # Each step is atomic, since the threads of a Dask worker share one memo.
        result = self._results.pop(key, None)
        self._results[key] = result = compute() if result is None else result
        n_bytes = 0
        for age, (older, value) in enumerate(reversed(list(self._results.items()))):
            n_bytes += getattr(getattr(value, "X", None), "nbytes", 0)
            if age >= _MAX_ENTRIES or (age > 1 and n_bytes > _MAX_BYTES):
                self._results.pop(older, None)
        return result
