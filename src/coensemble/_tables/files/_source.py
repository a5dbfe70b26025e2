"""The bytes and the text of a file that may be compressed."""

import gzip
import io
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, Any

from charset_normalizer import from_bytes

from coensemble._utils.errors import InputError
from coensemble._utils.limits import MAX_LINE_CHARACTERS, check_limit

_BLOCK_BYTES = 1 << 20


@dataclass(frozen=True)
class Source:
    """A file that can be read more than once. `name` is what messages call it."""

    path: Path
    name: str

    def open(self) -> Any:
        with open(self.path, "rb") as file:
            compressed = file.read(2) == b"\x1f\x8b"
        return gzip.open(self.path) if compressed else open(self.path, "rb")

    def blocks(self) -> Iterator[bytes]:
        """The bytes in pieces that do not end in the middle of a character."""
        with self.open() as file:
            while block := file.read(_BLOCK_BYTES):
                ending = b""
                while (
                    (ending or block)[-1] >= 0x80 and len(ending) < 4096 and (more := file.read(2))
                ):
                    ending += more
                yield block + ending

    @cached_property
    def encoding(self) -> str:
        # Only a part that is not plain ASCII can tell the encodings apart.
        sample = next((b for b in self.blocks() if not b.isascii() or b"\0" in b[:8]), b"")
        is_wide = b"\0" in sample[:8] or sample.startswith((b"\xff\xfe", b"\xfe\xff"))
        choices = ["utf_16", "utf_16_le", "utf_16_be"] if is_wide else ["utf_8", "cp1252"]
        matches = from_bytes(sample, cp_isolation=choices, threshold=100)
        # Bytes are hardly ever valid UTF-8 by chance, however odd the text looks.
        match = min(matches, key=lambda each: each.encoding != "utf_8", default=None)
        if match is None:
            raise InputError(f"{self.name} is not text in UTF-8, UTF-16 or Windows-1252.")
        return "utf_8_sig" if match.bom and match.encoding == "utf_8" else match.encoding

    def lines(self) -> Iterator[str]:
        """The lines, each with the ending that it has in the file."""
        with io.TextIOWrapper(self.open(), self.encoding, newline="") as text:
            while line := text.readline(MAX_LINE_CHARACTERS + 1):
                if len(line) > MAX_LINE_CHARACTERS:
                    check_limit(len(line), MAX_LINE_CHARACTERS, "characters on one line")
                yield line

    def count_lines(self, limit: int) -> int:
        """The number of lines, or any number above `limit`."""
        count = 0
        for block in self.blocks():
            count += block.count(b"\n") or block.count(b"\r")
            if count > limit:
                break
        return count


def write_lines(out: IO[bytes], lines: Iterator[str], encoding: str) -> None:
    text = io.TextIOWrapper(out, encoding, newline="")
    try:
        text.writelines(lines)
    except UnicodeEncodeError as error:
        raise InputError(
            f"{error.object[error.start : error.end]!r} cannot be written in the table's encoding, "
            f"{encoding}. Save the table as UTF-8."
        ) from error
    finally:
        text.detach()
