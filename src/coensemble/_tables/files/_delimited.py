"""CSV and its relatives."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from typing import IO, Any

import pandas as pd

from coensemble._tables.files._base import Edits, TableFile, column_names, text_frames
from coensemble._tables.files._header import SEARCHED_ROWS, find_header, mark_data, n_filled
from coensemble._tables.files._source import Source, write_lines
from coensemble._utils.errors import InputError
from coensemble._utils.limits import MAX_CELL_CHARACTERS, MAX_COLUMNS, check_limit

_DELIMITERS = ",;\t|"


def _reader(lines: Iterable[str], delimiter: str, *, strict: bool = False) -> Any:
    csv.field_size_limit(MAX_CELL_CHARACTERS)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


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
            raise InputError(f"{source.name} is not a text table; check its file extension.")
        # The delimiter is the one under which a row names the wanted columns. Unlike counting
        # characters, that is not misled by titles, decimal commas or free text.
        trials = []
        for delimiter in _DELIMITERS:
            rows: list[list[str]] = [[]]
            with suppress(csv.Error):
                rows.extend(row[: MAX_COLUMNS + 1] for row in _reader(head, delimiter))
            position, matches = find_header(rows, wanted)
            trials.append((matches, n_filled(rows[position]), delimiter, position, rows[position]))
        *_, self.delimiter, self._header_row, self._header = max(trials, key=lambda t: t[:2])
        check_limit(len(head[0]) * (not self._header), MAX_CELL_CHARACTERS, "characters in a cell")
        self.names = column_names(self._header)

    def _records(self) -> Iterator[tuple[tuple[int, str], list[str]]]:
        """Each record's row number, its text as it stands in the file, and its cells."""
        lines, delimiter, n_lines = self.source.lines(), self.delimiter, 0
        for number, line in enumerate(lines, start=1):
            n_lines += 1
            if '"' not in line and len(line) <= MAX_CELL_CHARACTERS:
                yield (number, line), line.rstrip("\r\n").split(delimiter)
            else:
                consumed, cells = self._parse(line, lines, n_lines)
                n_lines += len(consumed) - 1
                yield (number, "".join(consumed)), cells

    def _parse(
        self, line: str, following: Iterator[str], place: int
    ) -> tuple[list[str], list[str]]:
        """The lines and the cells of a record with quotes, which may go on in the next lines."""
        consumed = [line]

        def lines() -> Iterator[str]:
            yield line
            for each in following:
                consumed.append(each)
                yield each

        try:
            cells = next(_reader(lines(), self.delimiter))
            if len(consumed) > 1 or cells[-1].endswith(("\n", "\r")):
                # A quote that is never closed would swallow the rows after it unnoticed.
                next(_reader(consumed, self.delimiter, strict=True))
        except csv.Error as error:
            cause = "has a quote that is not closed"
            if "limit" in str(error):
                cause += f", or a cell of more than {MAX_CELL_CHARACTERS:,} characters"
            raise InputError(f"Line {place:,} of {self.source.name} {cause}.") from error
        return consumed, cells

    def _data_rows(self) -> Iterator[tuple[int, Sequence[str]]]:
        width = len(self.names)
        below = islice(self._records(), self._header_row, None)
        for (number, _), cells, is_data in mark_data(below, self._header):
            if not is_data:
                continue
            if len(cells) != width:
                if n_filled(cells[width:]):
                    raise InputError(
                        f"Row {number:,} of {self.source.name} has {len(cells)} cells, but the "
                        f"header has {width}. Put quotes around cells that hold {self.delimiter!r}."
                    )
                cells = [*cells[:width], *[""] * (width - len(cells))]
            yield number, cells

    def chunks(self) -> Iterator[pd.DataFrame]:
        return text_frames(self._data_rows(), self.names, self.chunk_rows)

    def write(self, out: IO[bytes], edits: Edits) -> None:
        write_lines(out, self._edited_records(edits), self.source.encoding)

    def _edited_records(self, edits: Edits) -> Iterator[str]:
        delimiter, width = self.delimiter, len(self.names)
        d = re.escape(delimiter)
        cell = rf'(?: *"(?:[^"]|"")*+")?+[^{d}]*+'
        cells_as_typed = re.compile(rf"({cell}){d}").findall
        columns = list(edits.columns)
        added = [i for i, name in enumerate(columns) if name not in self.names]
        changed = [(i, self.names.index(n)) for i, n in enumerate(columns) if n in self.names]
        records = self._records()
        *titles, header = (text for (_, text), _ in islice(records, self._header_row))
        body = header.rstrip("\r\n")
        speller = _Speller(delimiter, body.endswith('"'), self._uses_decimal_comma())
        spell = lru_cache(20_000, typed=True)(speller)
        yield from titles
        yield delimiter.join([body, *(spell(columns[i]) for i in added)]) + header[len(body) :]
        for (_, text), cells, is_data in mark_data(records, self._header):
            if not is_data:
                yield text
                continue
            values = edits.next_row()
            body = text.rstrip("\r\n")
            typed = cells_as_typed(body + delimiter) if '"' in body else cells
            typed = [*typed[:width], *[""] * (width - len(typed))]
            for i, place in changed:
                if values[i] is not None:
                    typed[place] = spell(values[i])
            for i in added:
                typed.append(spell(values[i]))
            yield delimiter.join(typed) + text[len(body) :]

    def _uses_decimal_comma(self) -> bool:
        """Whether a spreadsheet that opens this file expects new numbers to have a comma."""
        cells = [cell for _, row in islice(self._data_rows(), 1000) for cell in row]
        commas, points = (
            sum(bool(re.fullmatch(rf"-?\d+{mark}(\d\d?|\d{{4,}})", cell)) for cell in cells)
            for mark in (",", r"\.")
        )
        return commas > points


class _Speller:
    """Writes a value as a cell in the file's own style."""

    def __init__(self, delimiter: str, quotes_text: bool, decimal_comma: bool):
        self._needs_quotes = re.compile(f'[{re.escape(delimiter)}"\r\n]').search
        self._quotes_text = quotes_text
        self._decimal = "," if decimal_comma else "."

    def __call__(self, value: Any) -> str:
        if value is None:
            return ""
        text = str(value)
        if isinstance(value, float):
            text = text.replace(".", self._decimal)
        if self._needs_quotes(text) or (self._quotes_text and isinstance(value, str)):
            return '"' + text.replace('"', '""') + '"'
        return text


def write_delimited(out: IO[bytes], frames: Iterable[pd.DataFrame], delimiter: str) -> None:
    pieces = (
        frame.to_csv(sep=delimiter, index=False, header=i == 0, lineterminator="\n")
        for i, frame in enumerate(frames)
    )
    write_lines(out, pieces, "utf-8")
