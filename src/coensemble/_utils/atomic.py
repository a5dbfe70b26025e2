"""Writing a file whole or not at all."""

import errno
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from secrets import token_hex
from typing import IO

from coensemble._utils.errors import InputError, RunError
from coensemble._utils.scratch import is_reserved, scratch_folder


def check_writable(path: Path) -> None:
    """Raise now what writing to `path` would raise later."""
    if path.is_dir():
        raise InputError(f"Cannot write {path}: it is a folder.")
    if _descriptor(path) is not None:
        return
    if path.exists() and not os.access(path, os.W_OK):
        raise InputError(f"Cannot write {path}: it is read-only.")
    if not _is_stream(path):
        try:
            tempfile.TemporaryFile(dir=path.resolve().parent).close()
        except OSError as error:
            raise InputError(f"Cannot write {path}: {error.strerror}.") from error


def _is_stream(path: Path) -> bool:
    return path.exists() and not path.is_file()


def _descriptor(path: Path) -> int | None:
    """Return the number of the open file that a path such as /dev/stdout stands for."""
    if not path.exists():
        return None
    if re.fullmatch(rf"/dev/fd|/proc/{os.getpid()}(/task/\d+)?/fd", str(path.parent.resolve())):
        return int(path.name)
    return _descriptor(path.parent / path.readlink()) if path.is_symlink() else None


@contextmanager
def write_atomically(path: Path) -> Iterator[IO[bytes]]:
    """Yield a file that replaces `path` when the block ends without an error."""
    if _is_stream(path):
        # Renaming would replace the pipe or device itself.
        with open(path, "wb") as stream:
            yield stream
    elif (descriptor := _descriptor(path)) is not None:
        # The shell chose between replacing and appending when it opened the file. Archives are
        # written with seeks, which appending ignores, so they need a draft.
        with tempfile.TemporaryFile() as draft, open(descriptor, "wb", closefd=False) as stream:
            yield draft
            draft.seek(0)
            shutil.copyfileobj(draft, stream)
    else:
        target = path.resolve()
        # The slow part goes to a file without a name, which not even a kill can leave behind.
        with _blaming(path), tempfile.TemporaryFile(dir=target.parent) as draft:
            yield draft
            draft.seek(0)
            with _staging(target) as staged, open(staged, "xb") as out:
                if target.exists():
                    shutil.copymode(target, staged)
                shutil.copyfileobj(draft, out, 1 << 22)
                out.flush()
                os.fsync(out.fileno())


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    """Make the error of a full disk name `path`, and not a scratch file."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            error.filename = str(path)
        raise


@contextmanager
def _staging(path: Path) -> Iterator[Path]:
    """Yield an unused path, and move what the block puts there to `path`."""
    with scratch_folder(path.parent) as folder:
        staged = folder / "output"
        yield staged
        if not is_reserved(path):
            staged.replace(path)
        elif not _move_if_free(staged, path):
            # A run on another machine, or with another temporary folder, cannot see the lock.
            spare = staged.rename(path.with_name(f"{token_hex(3)}-{path.name}"))
            raise RunError(f"Something else wrote {path} meanwhile, so the result is in {spare}.")


def _move_if_free(source: Path, path: Path) -> bool:
    # Unlike a rename, a link never replaces anything. Folders and some file systems have none.
    with suppress(OSError):
        os.link(source, path)
        return True
    if path.exists():
        return False
    source.rename(path)
    return True


def check_new_folder(path: Path) -> None:
    if path.exists():
        raise InputError(f"Cannot write the folder {path}: it exists. Use another name.")
    check_writable(path)


@contextmanager
def new_folder_atomically(path: Path) -> Iterator[Path]:
    """Yield a hidden folder that becomes `path` when the block ends without an error."""
    check_new_folder(path)
    with _blaming(path), _staging(path.resolve()) as staged:
        staged.mkdir()
        yield staged
