"""Setting cells in a workbook by editing one sheet's XML and copying every other part.

Loading and saving with openpyxl would drop charts, comments' layout and the stored results of
all formulas.
"""

import posixpath
import shutil
import zipfile
from pathlib import Path
from typing import IO, Any

from lxml import etree
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.formula.translate import Translator
from openpyxl.utils.cell import coordinate_to_tuple, get_column_letter


def escape_controls(text: str) -> str:
    """Write the characters that XML forbids in the way that Excel does."""
    return ILLEGAL_CHARACTERS_RE.sub(lambda match: f"_x{ord(match[0]):04X}_", text)


def _parse(archive: zipfile.ZipFile, part: str) -> Any:
    with archive.open(part) as file:
        return etree.parse(file, etree.XMLParser(resolve_entities=False)).getroot()


def _related(archive: zipfile.ZipFile, part: str, attribute: str, ending: str) -> str:
    """The part that `part` refers to in the relationship whose `attribute` has that ending."""
    folder, name = posixpath.split(part)
    links = _parse(archive, posixpath.join(folder, "_rels", f"{name}.rels"))
    target = next(x.get("Target") for x in links if x.get(attribute).split("/")[-1] == ending)
    return posixpath.normpath(posixpath.join(folder, target)).lstrip("/")


def _sheet_part(archive: zipfile.ZipFile, title: str) -> str:
    workbook = _related(archive, "", "Type", "officeDocument")
    sheet = next(x for x in _parse(archive, workbook).iter("{*}sheet") if x.get("name") == title)
    link = next(value for key, value in sheet.items() if key.endswith("}id"))
    return _related(archive, workbook, "Id", link)


def _cells_by_column(row: Any) -> dict[int, Any]:
    cells, column = {}, 0
    for cell in row.iterchildren("{*}c"):
        column = coordinate_to_tuple(cell.get("r"))[1] if cell.get("r") else column + 1
        cells[column] = cell
    return cells


def _unshare_formulas(sheet: Any) -> None:
    """Give each cell its own formula, since the one that others borrow from may be replaced."""
    originals = {}
    for formula in sheet.iter("{*}f"):
        if formula.get("t") == "shared":
            place, key = formula.getparent().get("r"), formula.get("si")
            if key not in originals:
                originals[key] = Translator(f"={formula.text}", place)
            formula.text = originals[key].translate_formula(place)[1:]
            formula.attrib.clear()


def _set_value(cell: Any, value: Any) -> None:
    prefix = cell.tag[:-1]
    had_formula = cell.find("{*}f") is not None
    del cell[:]
    if isinstance(value, str):
        text, kind = escape_controls(value), "str" if had_formula else "inlineStr"
    else:
        text, kind = (str(int(value)), "b") if isinstance(value, bool) else (str(value), "n")
    cell.set("t", kind)
    if had_formula:
        # The workbook lists its formula cells elsewhere, so this one stays a (constant) formula.
        literal = '"' + text.replace('"', '""') + '"' if kind == "str" else str(value).upper()
        etree.SubElement(cell, f"{prefix}f").text = literal
    if kind == "inlineStr":
        inner = etree.SubElement(etree.SubElement(cell, f"{prefix}is"), f"{prefix}t")
        inner.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")
    else:
        inner = etree.SubElement(cell, f"{prefix}v")
    inner.text = text


def _edit_rows(sheet: Any, places: list[int | None], values: dict[int, tuple[Any, ...]]) -> None:
    rows, number = {}, 0
    for row in sheet.iter("{*}row"):
        number = int(row.get("r", number + 1))
        rows[number] = row
    # New columns go to the right of everything in the table's rows, notes included.
    last = max(
        column
        for number in values
        for column, cell in _cells_by_column(rows[number]).items()
        if len(cell)
    )
    columns = [place or (last := last + 1) for place in places]
    for number, row_values in values.items():
        row, cells = rows[number], _cells_by_column(rows[number])
        row.attrib.pop("spans", None)
        for column, value in zip(columns, row_values, strict=True):
            if value is None:
                continue
            if column not in cells:
                place = f"{get_column_letter(column)}{number}"
                cells[column] = row.makeelement(f"{row.tag[:-3]}c", r=place)
                row.insert(sum(other < column for other in cells), cells[column])
            _set_value(cells[column], value)
    for dimension in sheet.iterchildren("{*}dimension"):
        old = coordinate_to_tuple(dimension.get("ref").split(":")[-1])[1]
        dimension.set("ref", f"A1:{get_column_letter(max(last, old))}{max(rows)}")


def patch_sheet(
    path: Path,
    title: str,
    places: list[int | None],
    values: dict[int, tuple[Any, ...]],
    out: IO[bytes],
) -> None:
    """Copy a workbook with new `values`, by row number, in the columns at `places`.

    Rows and columns count from 1. A place of None is a new column; a value of None is skipped.
    """
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as new:
        part = _sheet_part(old, title)
        sheet = _parse(old, part)
        _unshare_formulas(sheet)
        _edit_rows(sheet, places, values)
        for name in old.namelist():
            with new.open(name, "w") as target:
                if name == part:
                    etree.ElementTree(sheet).write(target, encoding="UTF-8", standalone=True)
                else:
                    shutil.copyfileobj(old.open(name), target)
