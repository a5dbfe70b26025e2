"""How the inner loops are compiled."""

import logging
from collections.abc import Callable
from typing import Any

from numba import njit
from numba.extending import register_jitable

logger = logging.getLogger(__name__)

# Inlining removes the counting of references to the arrays that kernels pass to each other.
# With that counting, a forest takes up to 40% longer to grow.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "forceinline": True, "no_cfunc_wrapper": True}


def inner(function: Callable[..., Any]) -> Any:
    """Let kernels call `function`. Without an entry from Python, it compiles much faster."""
    return register_jitable(**_OPTIONS)(function)


def inlined(function: Callable[..., Any]) -> Any:
    """Paste `function` into its one caller. What it calls is then optimised one time fewer."""
    return njit(inline="always")(function)


def kernel(function: Callable[..., Any]) -> Any:
    """Compile `function` on its first call, and cache the code if there is a folder for it."""
    options: dict[str, Any] = _OPTIONS | {"nogil": True}
    try:
        return njit(cache=True, **options)(function)
    except RuntimeError:
        # Neither the installation nor the user's cache folder can be written.
        logger.info("%s cannot be cached; set NUMBA_CACHE_DIR to a folder.", function.__name__)
        return njit(**options)(function)
