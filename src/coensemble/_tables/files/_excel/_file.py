"""Finding the table in a workbook: its sheet, its header and its data rows."""

import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, dropwhile, takewhile
from typing import IO, Any

import pandas as pd

from coensemble._tables.files._base import Edits, TableFile, batches, column_names, object_frame
from coensemble._tables.files._excel._cells import Range, RangesByRow, address
from coensemble._tables.files._excel._formulas import is_total
from coensemble._tables.files._excel._parts import PartEditor
from coensemble._tables.files._excel._patch import RowEditor, write_copy
from coensemble._tables.files._excel._sheet import Row, Sheet, Table, stored_rows
from coensemble._tables.files._excel._workbook import Workbook
from coensemble._tables.files._header import SEARCHED_ROWS, find_header, mark_data, n_filled
from coensemble._tables.files._source import Source
from coensemble._utils.errors import InputError
from coensemble._utils.spelling import listing, name_key, require_name

_RECALCULATE = "Open the workbook in a spreadsheet program, recalculate it and save it."


def _head(rows: Iterable[Row]) -> list[list[Any]]:
    """Return the cells of the rows in which the header is looked for, empty rows included."""
    first = {r.number: r.cells() for r in takewhile(lambda r: r.number <= SEARCHED_ROWS, rows)}
    return [first.get(number, []) for number in range(1, SEARCHED_ROWS + 1)]


def _header_rows(head: list[list[Any]], top: int, merges: list[Range], keys: set[str]) -> list[int]:
    """Return the header's rows: several, if the heading of a wanted column is merged downwards."""
    bottom = max((m.bottom for m in merges if m.top == top), default=top)
    below = range(top + 1, min(bottom, len(head)) + 1)
    return [top, *(n for n in below if keys & {name_key(c) for c in head[n - 1] if c is not None})]


class ExcelFile(TableFile):
    """One sheet of a workbook: the one that is asked for, or else the one with the columns."""

    def __init__(self, source: Source, wanted: Sequence[str], sheet: str | None):
        super().__init__(source)
        with self._reading():
            workbook = Workbook(source.path)
            self.sheet, position = self._find_sheet(workbook, wanted, sheet)
            self._sheet = Sheet(workbook, self.sheet)
            head = _head(self._sheet.rows())
        if not n_filled(head[position]):
            raise InputError(f"The sheet {self.sheet!r} of {source.name} is empty.")
        keys = {name_key(name) for name in wanted}
        rows = _header_rows(head, position + 1, self._sheet.merges, keys)
        self._header_row = rows[-1]
        headings = {c: v for n in rows for c, v in enumerate(head[n - 1]) if v is not None}
        self._header = [headings.get(c) for c in range(max(headings) + 1)]
        width = max(len(row) for row in head[position:])
        self.names = column_names([headings.get(c) for c in range(width)])
        self._wanted = [c for c, name in enumerate(self.names, 1) if name_key(name) in keys]
        self._table = self._find_table()
        # These are known once the rows have been read.
        self._row_numbers: list[int] | None = None
        self._first_filled_row: dict[int, int] = {}
        self._uncalculated: dict[int, str] = {}

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except (zipfile.BadZipFile, AttributeError, LookupError, SyntaxError, ValueError) as error:
            raise InputError(
                f"{self.source.name} is not an Excel workbook, or is damaged or has a password."
            ) from error

    def _find_sheet(
        self, workbook: Workbook, wanted: Sequence[str], asked: str | None
    ) -> tuple[str, int]:
        """Return the title of the sheet to read, and the position of its header."""
        titles = list(workbook.sheets)
        if asked is not None:
            titles = [require_name(asked, titles, "sheet")]
        heads = {title: _head(stored_rows(workbook, workbook.sheets[title])) for title in titles}
        found = {title: find_header(rows, wanted) for title, rows in heads.items()}
        merit = {t: (found[t][1], n_filled(heads[t][found[t][0]]) > 2) for t in titles}
        best = [title for title in titles if merit[title] == max(merit.values())]
        if len(best) > 1 and found[best[0]][1]:
            raise InputError(
                f"Several sheets of {self.source.name} have the columns: {listing(best)}. "
                "Choose one with --sheet."
            )
        return best[0], found[best[0]][0]

    def _find_table(self) -> Table | None:
        """Return the Excel table that has most of the wanted columns, if one has any."""
        counts = {
            table: sum(table.range.left <= c <= table.range.right for c in self._wanted)
            for table in self._sheet.tables
            if table.header_row == self._header_row
        }
        return max(filter(counts.get, counts), key=counts.__getitem__, default=None)

    def _note(self, *sentences: str) -> None:
        self.notes += [sentence for sentence in sentences if sentence not in self.notes]

    def _candidate_rows(self, skipped: list[int]) -> Iterator[tuple[Row, list[Any]]]:
        """Yield the rows below the header, apart from those that the sheet shows to be no data."""
        table, merges = self._table, RangesByRow(self._sheet.merges)
        named = [c for c, heading in enumerate(self._header, 1) if heading is not None]
        left, right = (table.range.left, table.range.right) if table else (1, named[-1])
        end = table.last_row if table else None
        previous = self._header_row
        for row in dropwhile(lambda row: row.number < self._header_row, self._sheet.rows()):
            for column in chain(row.values, row.formulas):
                self._first_filled_row.setdefault(column, row.number)
            if row.number == self._header_row:
                continue
            # Cells to the right of the table are notes, and make no row of data.
            is_filled = any(left <= c <= right for c in chain(row.values, row.uncalculated))
            if not is_filled:
                continue
            if table and table.range.bottom == table.last_row and end == row.number - 1:
                # A program that appends rows often leaves the table's range as it was.
                end = row.number
            is_heading = len(named) > 1 and any(
                m.left <= named[0] and named[-1] <= m.right for m in merges.at(row.number)
            )
            if is_heading or (end is not None and row.number > end) or is_total(row, self.names):
                skipped.append(row.number)
                continue
            if row.number > previous + 1:
                # An empty row sets off the remarks at the end.
                yield Row(row.number - 1, {}, {}, []), []
            previous = row.number
            yield row, row.cells(len(self.names))

    def _data_rows(self) -> Iterator[tuple[int, Sequence[Any]]]:
        numbers: list[int] = []
        skipped: list[int] = []
        with self._reading():
            for row, cells, is_data in mark_data(self._candidate_rows(skipped), self._header):
                if row.uncalculated and (is_data or not row.values):
                    for column in row.uncalculated:
                        self._uncalculated.setdefault(column, address(row.number, column))
                    self._require_results(self._wanted)
                if is_data:
                    numbers.append(row.number)
                    yield row.number, cells
                elif n_filled(cells):
                    skipped.append(row.number)
        self._row_numbers = numbers
        if skipped:
            rows = f"row{'s' * (len(skipped) > 1)} {listing(sorted(skipped))}"
            self._note(f"Read as totals, headings or remarks, and not as data: {rows}.")
        if names := [name for c, name in enumerate(self.names, 1) if c in self._uncalculated]:
            self._note(
                f"Formulas without a saved result were read as empty in {listing(names)}. "
                f"{_RECALCULATE}"
            )

    def _require_results(self, columns: Iterable[int]) -> None:
        for column in filter(self._uncalculated.__contains__, columns):
            raise InputError(
                f"The formula in cell {self._uncalculated[column]} of {self.source.name}, in the "
                f"column {self.names[column - 1]!r}, has no saved result. {_RECALCULATE}"
            )

    def chunks(self) -> Iterator[pd.DataFrame]:
        for batch in batches(self._data_rows(), self.chunk_rows):
            yield object_frame([row for _, row in batch], self.names, [n for n, _ in batch])

    def write(self, out: IO[bytes], edits: Edits) -> None:
        numbers = self._row_numbers or [number for number, _ in self._data_rows()]
        places = {name: self.names.index(name) + 1 for name in edits.columns if name in self.names}
        self._require_results(places.values())
        parts = PartEditor(self._sheet)
        parts.refresh_results(
            replaces_formulas=bool(self._sheet.formula_columns & {*places.values()})
        )
        added = [name for name in edits.columns if name not in places]
        rows = (self._header_row, numbers[-1] if numbers else self._header_row)
        start = parts.add_columns(added, self._table, rows, self._first_filled_row)
        places |= {name: start + i for i, name in enumerate(added)}
        columns = [places[name] for name in edits.columns]
        values = {number: dict(zip(columns, edits.next_row(), strict=True)) for number in numbers}
        values[self._header_row] = {places[name]: name for name in added}
        editor = RowEditor(self._sheet, values)
        parts.unmerge(editor.split)
        write_copy(out, parts, editor.rows(self._header_row))
        self._note(*parts.notes, *editor.notes())
