"""Scratch folders and reserved names, which a killed run cannot hold on to.

Each is guarded by a file lock. The system releases that however the process ends, so a lock that
can be taken belongs to a run that is over.
"""

import atexit
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from secrets import token_hex

from filelock import FileLock, Timeout

_PREFIX = ".coensemble-"

_reserved: set[Path] = set()
_until_exit = ExitStack()
atexit.register(_until_exit.close)


@contextmanager
def _hold(lock: Path, timeout: float = 0) -> Iterator[Path]:
    """Take `lock`, and yield the path of its folder. Both are removed afterwards."""
    folder = lock.with_suffix(".tmp")
    with FileLock(lock, timeout, thread_local=False):
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)
            with suppress(OSError):
                lock.unlink()


def _remove_leftovers(parent: Path) -> None:
    """Remove the scratch folders and locks that killed runs left in `parent`."""
    for lock in parent.glob(f"{_PREFIX}*.lock"):
        # It may belong to a live run, or to another user.
        with suppress(OSError), _hold(lock):
            pass


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """Yield a new hidden folder in `parent`, or else a private one in the temporary folder."""
    mode = 0o777 if parent else 0o700
    parent = parent or Path(tempfile.gettempdir())
    _remove_leftovers(parent)
    # The wait is for another run that found the new lock before it was taken.
    with _hold(parent / f"{_PREFIX}{token_hex(8)}.lock", timeout=10) as folder:
        folder.mkdir(mode)
        yield folder


def reserve(path: Path) -> bool:
    """Reserve the unused name `path` until this process ends; return False if it is taken."""
    if os.path.lexists(path):
        return False
    path = path.resolve()
    _remove_leftovers(Path(tempfile.gettempdir()))
    name = f"{_PREFIX}{sha256(os.fsencode(path)).hexdigest()[:32]}.lock"
    try:
        # The lock is kept out of the user's folder, where a kill would leave it behind.
        _until_exit.enter_context(_hold(Path(tempfile.gettempdir(), name)))
    except Timeout:
        return False
    except OSError:
        # Without a lock, writing still refuses to replace a file under a reserved name.
        pass
    _reserved.add(path)
    # The last holder may have finished since the first look.
    return not os.path.lexists(path)


def is_reserved(path: Path) -> bool:
    """Return whether this process has reserved `path`."""
    return path.resolve() in _reserved
