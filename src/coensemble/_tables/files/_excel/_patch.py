"""Setting cells in one sheet's XML, a row at a time, and copying the rest of the workbook."""

import math
import shutil
import zipfile
from collections.abc import Iterator
from itertools import chain
from numbers import Real
from typing import IO, Any

from lxml import etree

from coensemble._tables.files._excel._cells import Range, RangesByRow, address, escape
from coensemble._tables.files._excel._formulas import copy_formula
from coensemble._tables.files._excel._parts import PartEditor
from coensemble._tables.files._excel._sheet import Sheet, cells_by_column, numbered_rows
from coensemble._utils.errors import InputError
from coensemble._utils.spelling import listing

#: A row's number and its new values; None leaves a cell as it is.
RowValues = tuple[int, tuple[Any, ...]]


def _set_value(cell: Any, value: Any, row: int, column: int) -> None:
    namespace = cell.tag[:-1]
    del cell[:]
    # These describe the formula or the error value that the cell had.
    etree.strip_attributes(cell, "cm", "vm")
    if isinstance(value, Real) and math.isfinite(value):
        cell.set("t", "b" if isinstance(value, bool) else "n")
        etree.SubElement(cell, f"{namespace}v").text = str(value + 0)
    else:
        cell.set("t", "inlineStr")
        text = etree.SubElement(etree.SubElement(cell, f"{namespace}is"), f"{namespace}t")
        text.text = escape(str(value), row, column)
        if text.text != text.text.strip():
            text.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")


class RowEditor:
    """Puts values into the `columns` of a sheet."""

    def __init__(self, sheet: Sheet, columns: list[int]):
        self._sheet, self._columns = sheet, columns
        self._merges, self._arrays = RangesByRow(sheet.merges), RangesByRow(sheet.arrays)
        self._merged_values: dict[Range, Any] = {}
        self._replaced: list[str] = []
        #: The text, row and column of each shared formula whose defining cell was replaced.
        self._shared: dict[str, tuple[str, int, int]] = {}

    def rows(self, header: RowValues, data: Iterator[RowValues]) -> Iterator[Any]:
        """Yield the XML of every row of the sheet, with the values put in."""
        edits = chain([header], data)
        edit = next(edits, None)
        for number, row in numbered_rows(self._sheet.workbook, self._sheet.part):
            if edit is not None and edit[0] == number:
                self._edit(row, *edit, is_header=edit is header)
                edit = next(edits, None)
            if self._shared:
                self._unshare(row, number)
            yield row

    def notes(self) -> list[str]:
        cells = listing(self._replaced)
        return [f"Formulas that gave no label were replaced by one: {cells}."] if cells else []

    def _edit(self, row: Any, number: int, values: tuple[Any, ...], *, is_header: bool) -> None:
        cells, merges = cells_by_column(row), self._merges.at(number)
        row.attrib.pop("spans", None)
        for column, value in zip(self._columns, values, strict=True):
            if self._is_covered(merges, number, column, value) or value is None:
                continue
            for array in self._arrays.at(number):
                if array.left <= column <= array.right:
                    raise InputError(
                        f"Cell {address(number, column)} needs a label, but is part of the array "
                        f"formula in {array}. Paste that range as values, or write a .csv file."
                    )
            if column not in cells:
                cells[column] = row.makeelement(f"{row.tag[:-3]}c", r=address(number, column))
                row.insert(sum(other < column for other in cells), cells[column])
            cell = cells[column]
            if is_header and column - 1 in cells and "s" in cells[column - 1].attrib:
                cell.set("s", cells[column - 1].get("s"))
            for formula in cell.iterchildren("{*}f"):
                self._replaced.append(address(number, column))
                if formula.get("t") == "shared" and formula.text:
                    self._shared[formula.get("si")] = formula.text, number, column
            _set_value(cell, value, number, column)

    def _is_covered(self, merges: list[Range], number: int, column: int, value: Any) -> bool:
        """Return whether a cell lies under a merged one, which must then show its `value`."""
        for merge in merges:
            if (number, column) == (merge.top, merge.left):
                self._merged_values[merge] = value
            elif merge.left <= column <= merge.right:
                if value != self._merged_values.get(merge):
                    raise InputError(
                        f"Cell {address(number, column)} needs a label of its own, but is merged "
                        f"into {merge}. Unmerge that range, or write a .csv file."
                    )
                return True
        return False

    def _unshare(self, row: Any, number: int) -> None:
        """Give their own formula to the cells that borrowed it from a replaced one."""
        for column, cell in cells_by_column(row).items():
            for formula in cell.iterchildren("{*}f"):
                if formula.get("t") == "shared" and formula.get("si") in self._shared:
                    text, top, left = self._shared[formula.get("si")]
                    formula.text = copy_formula(text, number - top, column - left)
                    etree.strip_attributes(formula, "t", "si", "ref")


def _document(root: Any) -> bytes:
    return etree.tostring(root.getroottree(), encoding="UTF-8", standalone=True)


def _write_sheet(out: IO[bytes], outline: Any, rows: Iterator[Any]) -> None:
    data = outline.find("{*}sheetData")
    data[:] = [etree.Comment("rows")]
    start, _, end = _document(outline).partition(b"<!--rows-->")
    # lxml repeats the sheet's namespaces on each row, which can double the size of the XML.
    repeated = [f' xmlns{f":{k}" if k else ""}="{uri}"'.encode() for k, uri in data.nsmap.items()]
    out.write(start)
    for row in rows:
        xml = etree.tostring(row, encoding="UTF-8", with_tail=False)
        for declaration in repeated:
            xml = xml.replace(declaration, b"", 1)
        out.write(xml)
    out.write(end)


def write_copy(out: IO[bytes], parts: PartEditor, rows: Iterator[Any]) -> None:
    """Copy a workbook, with the edited `parts` and with these `rows` in their sheet."""
    with (
        zipfile.ZipFile(parts.sheet.workbook.path) as old,
        zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as new,
    ):
        for name in old.namelist():
            if name in parts.dropped:
                continue
            with old.open(name) as source, new.open(name, "w") as target:
                if name == parts.sheet.part:
                    _write_sheet(target, parts.edited[name], rows)
                elif name in parts.edited:
                    target.write(_document(parts.edited[name]))
                else:
                    shutil.copyfileobj(source, target)
