"""Excel workbooks."""

import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import chain, islice
from typing import IO, Any

import openpyxl
import pandas as pd
from openpyxl.cell import WriteOnlyCell

from coensemble._tables.files._base import Edits, TableFile, batches, column_names, object_frame
from coensemble._tables.files._header import SEARCHED_ROWS, find_header, mark_data, n_filled
from coensemble._tables.files._patch_sheet import escape_controls, patch_sheet
from coensemble._tables.files._source import Source
from coensemble._utils.errors import InputError
from coensemble._utils.limits import MAX_WORKBOOK_BYTES, check_limit
from coensemble._utils.spelling import listing, require_name

_EXCEL_ROWS = 1_048_576


class ExcelFile(TableFile):
    """One sheet of a workbook: the one that is asked for, or else the one with the columns."""

    def __init__(self, source: Source, wanted: Sequence[str], sheet: str | None):
        super().__init__(source)
        with self._workbook() as workbook:
            titles = [each.title for each in workbook.worksheets]
            if sheet is not None:
                titles = [require_name(sheet, titles, "sheet")]
            heads = {t: list(islice(_rows(workbook[t]), SEARCHED_ROWS)) or [()] for t in titles}
        found = {title: find_header(rows, wanted) for title, rows in heads.items()}
        merit = {t: (found[t][1], n_filled(heads[t][found[t][0]]) > 2) for t in titles}
        best = [title for title in titles if merit[title] == max(merit.values())]
        if len(best) > 1 and found[best[0]][1]:
            raise InputError(
                f"Several sheets of {source.name} have the columns: {listing(best)}. "
                "Choose one with --sheet."
            )
        self.sheet = best[0]
        self._header_row = found[self.sheet][0] + 1
        self._header = heads[self.sheet][self._header_row - 1]
        if not n_filled(self._header):
            raise InputError(f"The sheet {self.sheet!r} of {source.name} is empty.")
        width = max(len(row) for row in heads[self.sheet][self._header_row - 1 :])
        self.names = column_names(_pad(self._header, width))

    @contextmanager
    def _workbook(self) -> Iterator[Any]:
        try:
            with zipfile.ZipFile(self.source.path) as archive:
                size = sum(entry.file_size for entry in archive.infolist())
            check_limit(size, MAX_WORKBOOK_BYTES, "bytes in the unpacked workbook")
            with open(self.source.path, "rb") as file:
                # openpyxl warns of parts that it would lose in saving, which it never does here.
                with warnings.catch_warnings(action="ignore"):
                    workbook = openpyxl.load_workbook(file, read_only=True, data_only=True)
                with closing(workbook):
                    yield workbook
        except (zipfile.BadZipFile, KeyError, SyntaxError) as error:
            raise InputError(
                f"{self.source.name} is not an Excel workbook, or is damaged or has a password."
            ) from error

    def _data_rows(self) -> Iterator[tuple[int, Sequence[Any]]]:
        with self._workbook() as workbook:
            # Cells to the right of the table are notes, not data.
            cells = (row[: len(self.names)] for row in _rows(workbook[self.sheet]))
            rows = islice(enumerate(cells, start=1), self._header_row, None)
            for number, row, is_data in mark_data(rows, self._header):
                if is_data:
                    yield number, _pad(row, len(self.names))

    def count_rows(self, limit: int) -> int:
        # The limit on the unpacked size has bounded the rows already.
        return 0

    def chunks(self) -> Iterator[pd.DataFrame]:
        for batch in batches(self._data_rows(), self.chunk_rows):
            yield object_frame([row for _, row in batch], self.names, [n for n, _ in batch])

    def write(self, out: IO[bytes], edits: Edits) -> None:
        places = [self.names.index(n) + 1 if n in self.names else None for n in edits.columns]
        header = tuple(None if name in self.names else name for name in edits.columns)
        rows = {number: edits.next_row() for number, _ in self._data_rows()}
        patch_sheet(self.source.path, self.sheet, places, {self._header_row: header, **rows}, out)


def _rows(sheet: Any) -> Iterator[tuple[Any, ...]]:
    """The rows of a sheet without their trailing empty cells."""
    # The size that a sheet claims to have is often wrong.
    sheet.reset_dimensions()
    for row in sheet.iter_rows(values_only=True):
        width = len(row)
        while width and row[width - 1] is None:
            width -= 1
        yield tuple(row[:width])


def _pad(row: Sequence[Any], width: int) -> list[Any]:
    return [*row, *[None] * (width - len(row))]


def write_excel(out: IO[bytes], frames: Iterable[pd.DataFrame]) -> None:
    frame = pd.concat(frames)
    check_limit(len(frame), _EXCEL_ROWS - 1, "rows for an Excel sheet")
    workbook = openpyxl.Workbook(write_only=True)
    sheet = workbook.create_sheet("Labeled")

    def cell(value: Any) -> Any:
        # Excel keeps 15 digits of a number, and no time zone.
        too_long = isinstance(value, int) and abs(value) >= 10**15
        if not (pd.api.types.is_scalar(value) and not too_long) or getattr(value, "tzinfo", None):
            value = str(value)
        if not isinstance(value, str) or not value:
            return None if pd.isna(value) or value == "" else value
        text = WriteOnlyCell(sheet, escape_controls(value))
        # Left to itself, openpyxl turns text that starts with "=" into a formula.
        text.data_type = "s"
        return text

    for row in chain([frame.columns], frame.astype(object).itertuples(index=False)):
        sheet.append([cell(value) for value in row])
    workbook.save(out)
