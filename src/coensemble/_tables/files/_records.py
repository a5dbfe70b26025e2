"""Splitting delimited text into records and cells.

The `csv` module is not used: it hides which cells were quoted, and its limit on a cell's length
can be raised only for the whole process.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from coensemble._utils.errors import InputError
from coensemble._utils.limits import MAX_CELL_CHARACTERS, MAX_LINE_CHARACTERS, check_limit

_INSIDE_QUOTES = r'(?:[^"]++|"")*+'
_QUOTED = re.compile(rf' *"({_INSIDE_QUOTES})"(.*)', re.DOTALL)
_HOW_TO_QUOTE = "If the quote is part of the text, double it and put the cell in quotes"


def unquote(cell: str) -> str:
    """Return the text of a cell as it stands in the file."""
    if cell.count('"') == 2 and cell[0] == cell[-1] == '"':
        return cell[1:-1]
    match = _QUOTED.fullmatch(cell)
    return match[1].replace('""', '"') + match[2] if match else cell


@dataclass
class Splitter:
    """Splits the lines of the file `name`. `width` is the header's, once that is known."""

    name: str
    delimiter: str
    width: int = 0
    add_note: Callable[[str], None] = lambda note: None

    def __post_init__(self) -> None:
        d = re.escape(self.delimiter)
        self._find_cells = re.compile(rf'((?: *+"{_INSIDE_QUOTES}"?)?+[^{d}]*+){d}?').findall
        self._has_noted = False

    def records(self, lines: Iterator[str]) -> Iterator[tuple[int, str, list[str]]]:
        """Yield each record's row number, its text, and its cells with their quotes."""
        delimiter, extra_lines = self.delimiter, 0
        for number, text in enumerate(lines, start=1):
            place = number + extra_lines
            if '"' not in text:
                cells = text.rstrip("\r\n").split(delimiter)
            else:
                cells = self._split(text)
                is_open = cells[-1].endswith(delimiter)
                if (is_open or len(cells) < self.width) and self._has_ditto_marks(text):
                    cells = self._split_plainly(text)
                elif is_open:
                    parts = self._continue(text, lines, place)
                    text, extra_lines = "".join(parts), extra_lines + len(parts) - 1
                    cells = self._split(text)
                    self._check_quotes(parts, cells, place)
            if len(text) > MAX_CELL_CHARACTERS and max(map(len, cells)) > MAX_CELL_CHARACTERS + 2:
                raise self._error(place, f"a cell of more than {MAX_CELL_CHARACTERS:,} characters")
            yield number, text, cells

    def _split(self, text: str) -> list[str]:
        """Return the cells. If the last one's quote is open, it ends with the delimiter."""
        return self._find_cells(text.rstrip("\r\n") + self.delimiter)[:-1]

    def _split_plainly(self, line: str) -> list[str]:
        return line.rstrip("\r\n").split(self.delimiter)

    def _is_row(self, line: str) -> bool:
        """Return whether a line would be a row of the table if quotes were ordinary characters."""
        cells = self._split_plainly(line)
        return len(cells) == self.width > 1 and any(map(str.isalnum, line))

    def _has_ditto_marks(self, line: str) -> bool:
        # At the end of a line, a lone quote may well open a cell that starts with a line break.
        cells = [cell.strip() for cell in self._split_plainly(line)]
        is_lone = all(cell == '"' for cell in cells if cell.startswith('"'))
        return is_lone and '"' in cells[:-1] and self._is_row(line)

    def _continue(self, first: str, lines: Iterator[str], place: int) -> list[str]:
        """Return the lines of a record whose `first` line leaves a quote open."""
        parts, in_cell, in_record = [first], 0, len(first)
        for line in lines:
            parts.append(line)
            cells = self._split('"' + line)
            if not cells[-1].endswith(self.delimiter):
                return parts
            in_cell = len(cells[-1]) if len(cells) > 1 else in_cell + len(line)
            in_record += len(line)
            check_limit(in_record, MAX_LINE_CHARACTERS, "characters in one row")
            if in_cell > MAX_CELL_CHARACTERS:
                cause = f"a cell of more than {MAX_CELL_CHARACTERS:,} characters"
                raise self._error(place, f"a quote that is not closed, or {cause}")
        raise self._error(place, f"a quote that is not closed. {_HOW_TO_QUOTE}")

    def _check_quotes(self, parts: list[str], cells: list[str], place: int) -> None:
        """Keep a stray quote from swallowing the rows up to the next one unnoticed."""
        if any(match and match[2].strip() for match in map(_QUOTED.fullmatch, cells)):
            raise self._error(place, f"a quote that is not closed. {_HOW_TO_QUOTE}")
        if not all(map(self._is_row, parts)):
            return
        cause = (
            f"a quote that joins {len(parts):,} lines into one row, though each looks like a row"
        )
        # Text often has commas of its own, but hardly ever the right number of tabs.
        if self.delimiter == "\t" or all('"' in self._split_plainly(parts[i]) for i in (0, -1)):
            raise self._error(place, f"{cause}. {_HOW_TO_QUOTE}")
        if not self._has_noted:
            self._has_noted = True
            self.add_note(str(self._error(place, f"{cause}. {_HOW_TO_QUOTE}")))

    def _error(self, place: int, cause: str) -> InputError:
        return InputError(f"Line {place:,} of {self.name} has {cause}.")
