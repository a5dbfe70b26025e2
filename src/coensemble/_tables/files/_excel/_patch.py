"""Setting cells in one sheet's XML, a row at a time, and copying the rest of the workbook."""

import math
import shutil
import zipfile
from collections.abc import Iterator
from numbers import Real
from typing import IO, Any

from lxml import etree

from coensemble._tables.files._excel._cells import Range, RangesByRow, address, escape
from coensemble._tables.files._excel._formulas import copy_formula
from coensemble._tables.files._excel._parts import PartEditor
from coensemble._tables.files._excel._sheet import Sheet, cells_by_column, numbered_rows
from coensemble._utils.errors import InputError
from coensemble._utils.spelling import listing


def _set_value(cell: Any, value: Any, row: int, column: int) -> None:
    namespace = cell.tag[:-1]
    del cell[:]
    # These describe the formula or the error value that the cell had.
    etree.strip_attributes(cell, "cm", "vm")
    if value == "":
        etree.strip_attributes(cell, "t")
    elif isinstance(value, Real) and math.isfinite(value):
        cell.set("t", "b" if isinstance(value, bool) else "n")
        etree.SubElement(cell, f"{namespace}v").text = str(value + 0)
    else:
        cell.set("t", "inlineStr")
        text = etree.SubElement(etree.SubElement(cell, f"{namespace}is"), f"{namespace}t")
        text.text = escape(str(value), row, column)
        if text.text != text.text.strip():
            text.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")


class RowEditor:
    """Puts `values`, given by row and then by column, into a sheet."""

    def __init__(self, sheet: Sheet, values: dict[int, dict[int, Any]]):
        self._sheet, self._values = sheet, values
        #: A merged cell shows one value, so those that are given several must be split.
        self.split = set(filter(self._gets_several_values, sheet.merges))
        self._merges = RangesByRow([each for each in sheet.merges if each not in self.split])
        self._arrays = RangesByRow(sheet.arrays)
        self._replaced: list[str] = []
        #: The text, row and column of each shared formula whose defining cell was replaced.
        self._shared: dict[str, tuple[str, int, int]] = {}

    def _gets_several_values(self, merge: Range) -> bool:
        shown = self._values.get(merge.top, {}).get(merge.left)
        return any(
            merge.left <= column <= merge.right and value != shown
            for number in range(merge.top, merge.bottom + 1)
            for column, value in self._values.get(number, {}).items()
        )

    def rows(self, header_row: int) -> Iterator[Any]:
        """Yield the XML of every row of the sheet, with the values put in."""
        for number, row in numbered_rows(self._sheet.workbook, self._sheet.part):
            if number in self._values:
                self._edit(row, number, is_header=number == header_row)
            if self._shared:
                self._unshare(row, number)
            yield row

    def notes(self) -> list[str]:
        changes: dict[str, list[Any]] = {
            "Formulas that gave no label were replaced by one": self._replaced,
            "Merged cells were split, so that each row shows its own label": sorted(self.split),
        }
        return [f"{change}: {listing(cells)}." for change, cells in changes.items() if cells]

    def _edit(self, row: Any, number: int, *, is_header: bool) -> None:
        cells, merges = cells_by_column(row), self._merges.at(number)
        row.attrib.pop("spans", None)
        for column, value in self._values[number].items():
            is_covered = any(
                m.left <= column <= m.right and (m.top, m.left) != (number, column) for m in merges
            )
            if value is None or is_covered:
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
