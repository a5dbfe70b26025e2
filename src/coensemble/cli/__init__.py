"""The `coensemble` command."""

import errno
import logging
import os
import signal
import sys

from coensemble._utils.errors import InputError, RunError
from coensemble.cli._arguments import app


def _describe(error: BaseException) -> str:
    if isinstance(error, MemoryError):
        return "There is not enough memory for this table."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}" if error.filename else error.strerror
    message = " ".join(str(error).split())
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
    try:
        app(prog_name="coensemble")
    except Exception as error:
        if os.environ.get("COENSEMBLE_DEBUG"):
            raise
        if getattr(error, "errno", None) != errno.EPIPE:
            sys.stderr.write(f"Error: {_describe(error)}\n")
        sys.exit(1)
