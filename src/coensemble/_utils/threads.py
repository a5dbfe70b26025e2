"""Keeping the numerical libraries to one thread, and warning filters out of threads."""

import threading
import warnings
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

#: The environment in which the libraries start no threads when they are loaded.
ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"], "1"
)


@cache
def _libraries() -> ThreadpoolController:
    """Return the loaded libraries. Finding them takes milliseconds, so it is done once."""
    return ThreadpoolController()


def one_thread() -> Any:
    """Return a context in which linear algebra uses a single thread."""
    return _libraries().limit(limits=1, user_api="blas")


def ignore_warnings() -> AbstractContextManager[Any]:
    """Return a context that hides warnings on the main thread, and does nothing on others.

    The filters belong to the whole process: threads that save and restore them in turns can leave
    them changed for good.
    """
    if threading.current_thread() is threading.main_thread():
        return warnings.catch_warnings(action="ignore")
    return nullcontext()
