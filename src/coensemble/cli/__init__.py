"""The `coensemble` command."""

import ctypes
import errno
import logging
import os
import signal
import sys
import tempfile
from contextlib import suppress

from coensemble._utils.errors import InputError, RunError
from coensemble.cli._arguments import app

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


def _describe(error: BaseException) -> str:
    """Return one line on what went wrong, and on whose fault it is."""
    message, name = " ".join(str(error).split()), getattr(error, "filename", None)
    if isinstance(error, MemoryError) or message == "can't start new thread":
        return "There is not enough memory for this table. Allow more, or use fewer --jobs."
    # lxml, which writes a workbook's sheets to the temporary folder, has an error of its own.
    if message in ("IO_ENOSPC", "IO_EFBIG"):
        number = getattr(errno, message.removeprefix("IO_"))
        error, name = OSError(number, os.strerror(number)), tempfile.gettempdir()
    if isinstance(error, OSError) and error.strerror:
        cause = f"{error.strerror}: {name}" if name else error.strerror
        is_full = error.errno in (errno.ENOSPC, errno.EDQUOT)
        return f"{cause}. Free some space, or write to another disk." if is_full else cause
    if isinstance(error, InputError | RunError | OSError | ImportError):
        return message
    return (
        f"This is a bug in coensemble, not a mistake of yours ({type(error).__name__}: {message}). "
        "To report it, run the command again with COENSEMBLE_DEBUG=1 and send what it prints to "
        "the project's issue tracker."
    )


def main() -> None:
    """Run the command. A mistake in its input gets one line, and no traceback."""
    # Ending as for Ctrl-C lets the workers and unfinished files be cleaned up.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    # The command prints the library's remarks from the summary, in their proper place.
    logging.getLogger("coensemble").setLevel(logging.ERROR)
    # But a download is announced as it starts.
    logging.getLogger("coensemble.encoders").setLevel(logging.WARNING)
    _fit_address_space()
    try:
        app(prog_name="coensemble")
    except Exception as error:
        if os.environ.get("COENSEMBLE_DEBUG"):
            raise
        # Half-written archives would each print a traceback as they are collected.
        sys.unraisablehook = lambda unraisable: None
        if getattr(error, "errno", None) != errno.EPIPE:
            sys.stderr.write(f"Error: {_describe(error)}\n")
        # Otherwise Python would try again at exit to write what a full disk has refused.
        with suppress(OSError):
            sys.stdout.close()
        sys.exit(1)
