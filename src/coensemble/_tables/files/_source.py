"""The bytes and the text of a file that may be compressed."""

import codecs
import gzip
import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

from charset_normalizer import from_bytes

from coensemble._utils.errors import InputError
from coensemble._utils.limits import MAX_LINE_CHARACTERS, check_limit

_BLOCK_BYTES = 1 << 20
_SEARCHED_BLOCKS = 128
_BYTE_ORDER_MARK = "\ufeff"
_NAME_THE_ENCODING = "Name its encoding with --encoding, such as gbk, cp932 or cp1251"


@dataclass(frozen=True)
class Source:
    """A file that can be read more than once. `name` is what messages call it."""

    path: Path
    name: str
    given_encoding: str | None = None

    def __post_init__(self) -> None:
        try:
            "".encode(self.given_encoding or "utf_8")
        except (LookupError, ValueError) as error:
            raise InputError(
                f"--encoding {self.given_encoding!r} is not a known text encoding. Examples are "
                "utf-8, gbk, cp932 and cp1251."
            ) from error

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
        if self.given_encoding:
            return self.given_encoding
        # Only a part that is not plain ASCII can tell the encodings apart.
        blocks = islice(self.blocks(), _SEARCHED_BLOCKS)
        sample = next((b for b in blocks if not b.isascii() or b"\0" in b[:8]), b"")
        is_wide = b"\0" in sample[:8] or sample.startswith((b"\xff\xfe", b"\xfe\xff"))
        choices = ["utf_16", "utf_16_le", "utf_16_be"] if is_wide else ["utf_8", "cp1252"]
        matches = from_bytes(
            sample, cp_isolation=choices, threshold=100, preemptive_behaviour=False
        )
        # Bytes are hardly ever valid UTF-8 by chance, however odd the text looks.
        match = min(matches, key=lambda each: each.encoding != "utf_8", default=None)
        if match is None:
            raise InputError(
                f"{self.name} is not text in UTF-8, UTF-16 or Windows-1252. {_NAME_THE_ENCODING}."
            )
        return match.encoding

    def encoding_notes(self) -> list[str]:
        """Return a note if the encoding is a guess, as nearly any bytes pass for Windows-1252."""
        if self.given_encoding or self.encoding != "cp1252":
            return []
        return [
            f"{self.name} is not UTF-8, and was read as Windows-1252, which suits Western European "
            f"text only. Is it other text? {_NAME_THE_ENCODING}."
        ]

    def _decoded(self) -> Iterator[str]:
        try:
            with io.TextIOWrapper(self.open(), self.encoding, newline="") as text:
                while line := text.readline(MAX_LINE_CHARACTERS + 1):
                    if len(line) > MAX_LINE_CHARACTERS:
                        check_limit(len(line), MAX_LINE_CHARACTERS, "characters on one line")
                    yield line
        except UnicodeError as error:
            raise InputError(
                f"{self.name} is not text in {self.encoding} throughout. {_NAME_THE_ENCODING}; if "
                "it mixes encodings, save it as UTF-8."
            ) from error

    def lines(self) -> Iterator[str]:
        """Return the lines, each with the ending that it has in the file."""
        lines = self._decoded()
        return chain([line.removeprefix(_BYTE_ORDER_MARK) for line in islice(lines, 1)], lines)

    def write_lines(self, out: IO[bytes], lines: Iterable[str]) -> None:
        """Write `lines` in this file's encoding, with a byte-order mark if it has one."""
        has_mark = next(self._decoded()).startswith(_BYTE_ORDER_MARK)
        try:
            # Unlike a text file, an encoder writes the mark of UTF-16 to a pipe as well.
            text = chain([_BYTE_ORDER_MARK] * has_mark, lines)
            out.writelines(codecs.iterencode(text, self.encoding))
        except UnicodeEncodeError as error:
            raise InputError(
                f"{error.object[error.start : error.end]!r} cannot be written in the table's "
                f"encoding, {self.encoding}. Save the table as UTF-8."
            ) from error

    def sizes(self) -> Iterator[tuple[int, int]]:
        """Yield running counts of the lines after the first, and of the unpacked bytes."""
        n_lines = n_bytes = unbroken = 0
        for block in self.blocks():
            breaks = block.count(b"\n") or block.count(b"\r")
            n_lines, n_bytes = n_lines + breaks, n_bytes + len(block)
            unbroken = 0 if breaks else unbroken + len(block)
            # A character takes at most four bytes.
            check_limit(unbroken // 4, MAX_LINE_CHARACTERS, "characters on one line")
            yield max(n_lines - 1, 0), n_bytes
