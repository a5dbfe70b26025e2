"""Cell addresses, and text as a workbook stores it."""

import re
from typing import Any, NamedTuple

from openpyxl.utils.cell import get_column_letter, range_boundaries

from coensemble._utils.errors import InputError

LAST_ROW = 1_048_576
LAST_COLUMN = 16_384
_MAX_CHARACTERS = 32_767
_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")
_FORBIDDEN = "\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff"
_NEEDS_ESCAPE = re.compile(f"[{_FORBIDDEN}]|_(?=x[0-9A-Fa-f]{{4}}[_{_FORBIDDEN}])")


def address(row: int, column: int) -> str:
    """Return a name such as C2. Rows and columns count from 1."""
    return f"{get_column_letter(column)}{row}"


class Range(NamedTuple):
    """A rectangle of cells, with its edges included."""

    left: int
    top: int
    right: int
    bottom: int

    @classmethod
    def parse(cls, text: str) -> "Range":
        left, top, right, bottom = range_boundaries(text)
        return cls(left or 1, top or 1, right or LAST_COLUMN, bottom or LAST_ROW)

    def __str__(self) -> str:
        return f"{address(self.top, self.left)}:{address(self.bottom, self.right)}"


class RangesByRow:
    """Finds the ranges that cross a row, for rows that are asked for from the top down."""

    def __init__(self, ranges: list[Range]):
        self._below = sorted(ranges, key=lambda each: -each.top)
        self._open: list[Range] = []

    def at(self, row: int) -> list[Range]:
        while self._below and self._below[-1].top <= row:
            self._open.append(self._below.pop())
        self._open = [each for each in self._open if each.bottom >= row]
        return self._open


def unescape(text: str) -> str:
    """Return stored text as a spreadsheet shows it: `_x000D_` is a carriage return."""
    if "_x" not in text:
        return text
    text = _ESCAPE.sub(lambda match: chr(int(match[1], 16)), text)
    # An emoji is escaped as two halves.
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


def escape(text: str, row: int, column: int) -> str:
    """Return text as it is stored in a cell, or refuse it if it does not fit in one."""
    text = _NEEDS_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", text)
    length = len(text.encode("utf-16-le")) // 2
    if length > _MAX_CHARACTERS:
        raise InputError(
            f"Cell {address(row, column)} would have {length:,} characters, but Excel holds only "
            f"{_MAX_CHARACTERS:,} in a cell. Shorten it, or write a .csv or .parquet file."
        )
    return text


def rich_text(element: Any) -> str:
    """Return the text of a string element, without its formatting and pronunciation guides."""
    pieces = (t.text or "" for t in element.iter("{*}t") if not t.getparent().tag.endswith("}rPh"))
    return "".join(map(unescape, pieces))
