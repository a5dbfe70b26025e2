"""How the inner loops are compiled."""

from typing import Any

from numba import njit

# None of them allocates, and counting references to their arguments would cost as much as the
# work in a small node, so numba's runtime is off.
_OPTIONS: dict[str, Any] = {"cache": True, "nogil": True, "error_model": "numpy", "_nrt": False}

kernel = njit(**_OPTIONS)
