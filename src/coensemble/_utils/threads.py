"""Keeping the numerical libraries to one thread."""

from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController


@cache
def _libraries() -> ThreadpoolController:
    """Finding them takes milliseconds, so it is done once."""
    return ThreadpoolController()


def one_thread() -> Any:
    """A context in which linear algebra uses a single thread."""
    return _libraries().limit(limits=1, user_api="blas")
