"""loky, without its effect on joblib.

Both register a start method named "loky". If ours won, joblib's workers would report their shared
arrays to the wrong tracker, and print a traceback for each. joblib's own copy of loky cannot be
told to keep a worker whose memory grows.
"""

import multiprocessing.context

_START_METHODS = vars(multiprocessing.context)["_concrete_contexts"]
_before = dict(_START_METHODS)

from loky import ProcessPoolExecutor  # noqa: E402
from loky.backend.context import LokyContext  # noqa: E402

_START_METHODS.update(_before)

__all__ = ["LokyContext", "ProcessPoolExecutor"]
