"""Errors in words."""

import errno
import os
import tempfile

from coensemble._utils.errors import InputError, RunError


def describe_error(error: BaseException) -> str:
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
