"""The rows of a worksheet, and the ranges that tie its cells together."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from openpyxl.utils.cell import column_index_from_string

from coensemble._tables.files._excel._cells import Range, RangesByRow
from coensemble._tables.files._excel._workbook import Workbook


class Row(NamedTuple):
    """The filled cells of a row, by column. `uncalculated` are formulas without a saved result."""

    number: int
    values: dict[int, Any]
    formulas: dict[int, str]
    uncalculated: list[int]

    def cells(self, width: int | None = None) -> list[Any]:
        width = max(self.values, default=0) if width is None else width
        return list(map(self.values.get, range(1, width + 1)))


@dataclass(frozen=True)
class Table:
    """A range that was formatted as a table. `last_row` leaves out its totals row."""

    part: str
    name: str
    range: Range
    header_row: int
    last_row: int


def numbered_rows(workbook: Workbook, part: str) -> Iterator[tuple[int, Any]]:
    number = 0
    for row in workbook.stream(part, "row"):
        number = int(row.get("r", number + 1))
        yield number, row


def cells_by_column(row: Any) -> dict[int, Any]:
    cells, column = {}, 0
    for cell in row.iterchildren("{*}c"):
        place = cell.get("r")
        column = column_index_from_string(place.rstrip("0123456789")) if place else column + 1
        cells[column] = cell
    return cells


def stored_rows(workbook: Workbook, part: str) -> Iterator[Row]:
    """Yield the rows that have a value or a formula, as the file stores them."""
    for number, element in numbered_rows(workbook, part):
        row = Row(number, {}, {}, [])
        for column, cell in cells_by_column(element).items():
            for child in cell:
                if child.tag.endswith("}f"):
                    row.formulas[column] = child.text or ""
                elif (value := workbook.value(cell, child)) is not None:
                    row.values[column] = value
            if column in row.formulas and column not in row.values and not _is_empty_text(cell):
                row.uncalculated.append(column)
        if row.values or row.formulas:
            yield row


def _is_empty_text(cell: Any) -> bool:
    return cell.get("t") in ("str", "s", "inlineStr") and len(cell) > 1


class Sheet:
    """A worksheet. `outline` is its XML without the rows."""

    def __init__(self, workbook: Workbook, title: str):
        self.workbook, self.title, self.part = workbook, title, workbook.sheets[title]
        self.arrays: list[Range] = []
        self.formula_columns: set[int] = set()
        calculated = set()
        for element in workbook.stream(self.part, "row", "worksheet"):
            self.outline = element
            if next(element.iter("{*}f"), None) is None:
                continue
            for column, cell in cells_by_column(element).items():
                for formula in cell.iterchildren("{*}f"):
                    self.formula_columns.add(column)
                    if cell.findtext("{*}v") != "0":
                        calculated.add(column)
                    if formula.get("t") in ("array", "dataTable") and ":" in formula.get("ref", ""):
                        self.arrays.append(Range.parse(formula.get("ref")))
        # XlsxWriter, and so pandas, stores 0 for every formula and leaves the rest to Excel.
        self._zeros = self.formula_columns - calculated if workbook.asks_to_recalculate else set()
        merges = self.outline.iterfind("{*}mergeCells/{*}mergeCell")
        self.merges = [Range.parse(each.attrib["ref"]) for each in merges]
        self.tables = [self._table(part) for part in workbook.links(self.part, "table").values()]
        filters = self.outline.iterfind("{*}autoFilter[@ref]")
        self.filters = [Range.parse(each.get("ref")) for each in filters]

    def _table(self, part: str) -> Table:
        root = self.workbook.parse(part)
        cells = Range.parse(root.attrib["ref"])
        header_row = cells.top - 1 + int(root.get("headerRowCount", 1))
        last_row = cells.bottom - int(root.get("totalsRowCount", 0))
        return Table(part, root.get("displayName"), cells, header_row, last_row)

    def rows(self) -> Iterator[Row]:
        """Yield the filled rows as a spreadsheet shows them: a merged cell is in all its rows."""
        merges, merged = RangesByRow(self.merges), {}
        for row in stored_rows(self.workbook, self.part):
            for column in self._zeros.intersection(row.formulas):
                del row.values[column]
                row.uncalculated.append(column)
            for merge in merges.at(row.number):
                # LibreOffice can keep the values that a merge hides.
                hidden = {c: row.values.pop(c, None) for c in range(merge.left, merge.right + 1)}
                if row.number == merge.top:
                    merged[merge] = hidden[merge.left]
                if merged.get(merge) is not None:
                    row.values[merge.left] = merged[merge]
            yield row
