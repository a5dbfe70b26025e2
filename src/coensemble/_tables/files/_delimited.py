"""CSV and its relatives."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property, lru_cache
from itertools import islice
from typing import IO, Any

import pandas as pd

from coensemble._tables.files._base import CHUNK_BYTES, Edits, TableFile, column_names, text_frames
from coensemble._tables.files._delimited_output import APOSTROPHE_NOTE, protect, spell, unprotect
from coensemble._tables.files._header import SEARCHED_ROWS, find_header, mark_data, n_filled
from coensemble._tables.files._records import Splitter, unquote
from coensemble._tables.files._source import Source
from coensemble._utils.errors import InputError
from coensemble._utils.limits import MAX_CELL_CHARACTERS, MAX_COLUMNS

_DELIMITERS = ",;\t|"
_STYLE_ROWS = 1000
# What R writes without quotes.
_NOT_TEXT = re.compile(r"NA|NaN|TRUE|FALSE|-?Inf|[-+\d.,: e]*")

#: A row number, the row's text, and its cells with their quotes.
Record = tuple[int, str, list[str]]


def _unquoted(record: Record) -> list[str]:
    _, text, cells = record
    return [unquote(cell) if '"' in cell else cell for cell in cells] if '"' in text else cells


class DelimitedFile(TableFile):
    """Text with one record per row. Output splices the labels into the records as they were."""

    def __init__(self, source: Source, wanted: Sequence[str]):
        super().__init__(source)
        head, size = [], 0
        for line in islice(source.lines(), SEARCHED_ROWS):
            head.append(line)
            size += len(line)
            if size > 2 * MAX_CELL_CHARACTERS:
                break
        if not "".join(head).strip():
            raise InputError(f"{source.name} is empty.")
        if "\0" in head[0]:
            raise InputError(
                f"{source.name} is not a text table; check its file extension, or use --encoding."
            )
        # The delimiter is the one under which a row names the wanted columns. Unlike counting
        # characters, that is not misled by titles, decimal commas or free text.
        trials = []
        for delimiter in _DELIMITERS:
            rows: list[list[str]] = [[]]
            with suppress(InputError):
                for number, text, cells in Splitter(source.name, delimiter).records(iter(head)):
                    rows.append(_unquoted((number, text, cells[: MAX_COLUMNS + 1])))
            position, matches = find_header([list(map(unprotect, row)) for row in rows], wanted)
            trials.append((matches, n_filled(rows[position]), delimiter, position, rows[position]))
        *_, self.delimiter, self._header_row, self._header = max(trials, key=lambda t: t[:2])
        self._splitter = Splitter(source.name, self.delimiter, len(self._header), self.add_note)
        if not n_filled(self._header):
            # If the first record cannot be split, this says why.
            next(self._records())
            raise InputError(f"{source.name} has no header.")
        self.names = column_names([unprotect(cell) for cell in self._header])
        self.notes += source.encoding_notes()

    def sizes(self) -> Iterator[tuple[int, int]]:
        return self.source.sizes()

    def _records(self) -> Iterator[Record]:
        return self._splitter.records(self.source.lines())

    def _marked(self) -> Iterator[tuple[Record, Sequence[str], bool]]:
        """Yield each record below the header, its cells without quotes, and whether it is data."""
        below = islice(self._records(), self._header_row, None)
        return mark_data(((record, _unquoted(record)) for record in below), self._header)

    @cached_property
    def _first_rows(self) -> list[list[str]]:
        """The header and the first data rows with their quotes, which show the file's style."""
        rows, size = [next(islice(self._records(), self._header_row - 1, None))[2]], 0
        for (_, text, cells), _, is_data in islice(self._marked(), _STYLE_ROWS):
            rows += [cells] * is_data
            if (size := size + len(text)) > CHUNK_BYTES // 32:
                break
        return rows

    def _quotes_all_text(self, column: int) -> bool:
        """Return whether a column's text is always in quotes, as R writes it."""
        name, *cells = (row[column].strip() for row in self._first_rows if len(row) > column)
        quoted = [cell for cell in (name, *cells) if cell.startswith('"')]
        is_needless = any(spell(unquote(cell), self.delimiter) != cell for cell in quoted)
        return is_needless and all(c.startswith('"') or _NOT_TEXT.fullmatch(c) for c in cells)

    def _data_rows(self) -> Iterator[tuple[int, str, Sequence[str]]]:
        width, quotes_all_text = len(self.names), cache(self._quotes_all_text)
        is_spaced = width > 1 and all(name.startswith(" ") for name in self._header[1:])
        for (number, text, typed), cells, is_data in self._marked():
            if not is_data:
                continue
            if len(cells) != width:
                if n_filled(cells[width:]):
                    raise InputError(
                        f"Row {number:,} of {self.source.name} has {len(cells)} cells, but the "
                        f"header has {width}. Put quotes around cells that hold {self.delimiter!r}."
                    )
                cells = [*cells[:width], *[""] * (width - len(cells))]
            if is_spaced:
                cells = [cell.lstrip(" ") for cell in cells]
            if "NA" in text and "NA" in typed:
                cells = [
                    "" if cell == "NA" == typed[j] and quotes_all_text(j) else cell
                    for j, cell in enumerate(cells)
                ]
            yield number, text, list(map(unprotect, cells)) if "'" in text else cells

    def chunks(self) -> Iterator[pd.DataFrame]:
        return text_frames(self._data_rows(), self.names, self.chunk_rows)

    def write(self, out: IO[bytes], edits: Edits) -> None:
        self.source.write_lines(out, self._edited_records(edits))

    def _edited_records(self, edits: Edits) -> Iterator[str]:
        delimiter, width, columns = self.delimiter, len(self.names), list(edits.columns)
        added = [i for i, name in enumerate(columns) if name not in self.names]
        changed = [(i, self.names.index(n)) for i, n in enumerate(columns) if n in self.names]
        *titles, header = (text for _, text, _ in islice(self._records(), self._header_row))
        body = header.rstrip("\r\n")
        as_cell = self._speller([place for _, place in changed], quotes_text=body.endswith('"'))
        yield from titles
        yield delimiter.join([body, *(as_cell(columns[i]) for i in added)]) + header[len(body) :]
        for (_, text, typed), _, is_data in self._marked():
            if not is_data:
                yield text
                continue
            values = edits.next_row()
            typed = [*typed[:width], *[""] * (width - len(typed))]
            for i, place in changed:
                if values[i] is not None:
                    typed[place] = as_cell(values[i])
            for i in added:
                typed.append(as_cell(values[i]))
            yield delimiter.join(typed) + text[len(text.rstrip("\r\n")) :]

    def _speller(self, places: list[int], *, quotes_text: bool) -> Callable[[Any], str]:
        """Return a function that writes a value in the file's style, with labels at `places`."""
        decimal = self._decimal_mark()

        @cache
        def given_without_apostrophe() -> set[str]:
            rows = (row for _, row, is_data in self._marked() if is_data)
            labels = (row[place].strip() for row in rows for place in places if place < len(row))
            return {label for label in labels if protect(label) != label}

        @lru_cache(20_000, typed=True)
        def as_cell(value: Any) -> str:
            if value == "":
                return ""
            # A class such as -ve must not get a second spelling.
            is_formula = isinstance(value, str) and protect(value) != value
            if is_formula and value not in given_without_apostrophe():
                value = protect(value)
                self.add_note(APOSTROPHE_NOTE)
            return spell(value, self.delimiter, quotes_text=quotes_text, decimal=decimal)

        return as_cell

    def _decimal_mark(self) -> str:
        """Return the mark that a spreadsheet which opens this file expects in new numbers."""
        cells = "\n".join(unquote(cell) for row in self._first_rows[1:] for cell in row)
        commas, points = (
            len(re.findall(rf"(?m)^-?\d+{mark}(?:\d\d?|\d{{4,}})$", cells)) for mark in (",", r"\.")
        )
        return "," if commas > points else "."
