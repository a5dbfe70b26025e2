"""The `coensemble` command."""

import atexit
import ctypes
import errno
import gc
import logging
import os
import signal
import sys
from contextlib import suppress

from coensemble.cli._arguments import app
from coensemble.cli._errors import describe_error

_SMALL_ADDRESS_SPACE, _BYTES_PER_JOB = 16 << 30, 512 << 20
_M_ARENA_MAX = -8


def _fit_address_space() -> None:
    """Under a low `ulimit -v`, keep the libraries from reserving memory that they never use.

    Arrow's allocator takes a gigabyte, and each thread a heap and a buffer for linear algebra.
    They read these settings once, so this must run before they are imported.
    """
    if sys.platform != "linux":
        return
    import resource

    cap = resource.getrlimit(resource.RLIMIT_AS)[0]
    if not 0 < cap < _SMALL_ADDRESS_SPACE:
        return
    from coensemble._utils.threads import ONE_THREAD

    os.environ.update(ONE_THREAD, ARROW_DEFAULT_MEMORY_POOL="system", MALLOC_ARENA_MAX="1")
    os.environ.setdefault("LOKY_MAX_CPU_COUNT", str(max(cap // _BYTES_PER_JOB, 1)))
    # This process has read MALLOC_ARENA_MAX already. Only glibc has the function.
    with suppress(AttributeError):
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def main() -> None:
    """Run the command. A mistake in its input gets one line, and no traceback."""
    # Ending as for Ctrl-C lets the workers and unfinished files be cleaned up.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    # The command prints the library's remarks from the summary, in their proper place.
    logging.getLogger("coensemble").setLevel(logging.ERROR)
    # But a download is announced as it starts.
    logging.getLogger("coensemble.encoders").setLevel(logging.WARNING)
    _fit_address_space()
    # The imports make many objects and little garbage. The collector would scan them again and
    # again, and once more on the way out.
    gc.set_threshold(10_000)
    atexit.register(gc.freeze)
    try:
        app(prog_name="coensemble")
    except Exception as error:
        if os.environ.get("COENSEMBLE_DEBUG"):
            raise
        # Half-written archives would each print a traceback as they are collected.
        sys.unraisablehook = lambda unraisable: None
        if getattr(error, "errno", None) != errno.EPIPE:
            sys.stderr.write(f"Error: {describe_error(error)}\n")
        # Otherwise Python would try again at exit to write what a full disk has refused.
        with suppress(OSError):
            sys.stdout.close()
        sys.exit(1)
