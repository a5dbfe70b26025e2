"""Writing a file whole or not at all."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from secrets import token_hex
from typing import IO

from coensemble._utils.errors import InputError


def check_writable(path: Path) -> None:
    """Raise now what writing to `path` would raise later."""
    if path.is_dir():
        raise InputError(f"Cannot write {path}: it is a folder.")
    if path.exists() and not os.access(path, os.W_OK):
        raise InputError(f"Cannot write {path}: it is read-only.")
    if not _is_stream(path):
        try:
            tempfile.TemporaryFile(dir=path.resolve().parent).close()
        except OSError as error:
            raise InputError(f"Cannot write {path}: {error.strerror}.") from error


def _is_stream(path: Path) -> bool:
    return path.exists() and not path.is_file()


@contextmanager
def write_atomically(path: Path) -> Iterator[IO[bytes]]:
    """A file that replaces `path` when the block ends without an error."""
    if _is_stream(path):
        # Renaming would replace the pipe or device itself.
        with open(path, "wb") as stream:
            yield stream
        return
    path = path.resolve()
    # The slow part goes to a file without a name, which not even a kill can leave behind.
    with tempfile.TemporaryFile(dir=path.parent) as draft:
        yield draft
        draft.seek(0)
        staged = path.with_name(f".{token_hex(8)}.tmp")
        try:
            with open(staged, "xb") as out:
                if path.exists():
                    shutil.copymode(path, staged)
                shutil.copyfileobj(draft, out, 1 << 22)
                out.flush()
                os.fsync(out.fileno())
            os.replace(staged, path)
        finally:
            staged.unlink(missing_ok=True)


def check_new_folder(path: Path) -> None:
    if path.exists():
        raise InputError(f"Cannot write the folder {path}: it exists. Use another name.")
    check_writable(path)


@contextmanager
def new_folder_atomically(path: Path) -> Iterator[Path]:
    """A hidden folder that becomes `path` when the block ends without an error."""
    check_new_folder(path)
    staged = path.resolve().with_name(f".{token_hex(8)}.tmp")
    staged.mkdir()
    try:
        yield staged
        staged.rename(path)
    finally:
        shutil.rmtree(staged, ignore_errors=True)
