"""The parts of a workbook's archive, and the values that its cells stand for.

Elements are matched in any namespace, since strict workbooks have their own.
"""

import posixpath
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from lxml import etree
from openpyxl.styles.numbers import BUILTIN_FORMATS, is_date_format, is_timedelta_format
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel, from_ISO8601

from coensemble._tables.files._excel._cells import rich_text, unescape
from coensemble._utils.limits import MAX_WORKBOOK_BYTES, check_limit

_EAST_ASIAN_DATES = dict.fromkeys([*range(27, 37), *range(50, 59)], "yyyy-mm-dd")


def is_true(flag: str | None) -> bool:
    return flag in ("1", "true")


def links_part(part: str) -> str:
    """Return the name of the part that lists what `part` refers to."""
    folder, name = posixpath.split(part)
    return posixpath.join(folder, "_rels", f"{name}.rels")


class Workbook:
    """An .xlsx or .xlsm file. `sheets` gives the part of each worksheet, by title."""

    def __init__(self, path: Path):
        self.path = path
        with zipfile.ZipFile(path) as archive:
            entries = archive.infolist()
        size = sum(entry.file_size for entry in entries)
        check_limit(size, MAX_WORKBOOK_BYTES, "bytes in the unpacked workbook")
        self._parts = {entry.filename.lower(): entry.filename for entry in entries}
        [self.part] = self.links("", "officeDocument").values()
        root, worksheets = self.parse(self.part), self.links(self.part, "worksheet")
        self.sheets = {
            unescape(sheet.attrib["name"]): worksheets[link]
            for sheet in root.iterfind("{*}sheets/{*}sheet")
            for key, link in sheet.items()
            if key.endswith("}id") and link in worksheets
        }
        self.asks_to_recalculate = any(
            is_true(each.get("fullCalcOnLoad")) for each in root.iter("{*}calcPr")
        )
        is_1904 = any(is_true(each.get("date1904")) for each in root.iter("{*}workbookPr"))
        self._epoch = MAC_EPOCH if is_1904 else WINDOWS_EPOCH
        self._is_duration = self._date_styles()
        self._strings = [
            rich_text(element)
            for part in self.links(self.part, "sharedStrings").values()
            for element in self.stream(part, "si")
        ]

    def parse(self, part: str) -> Any:
        with zipfile.ZipFile(self.path) as archive, archive.open(part) as file:
            return etree.parse(file, etree.XMLParser(resolve_entities=False)).getroot()

    def stream(self, part: str, *tags: str) -> Iterator[Any]:
        """Yield the elements with these tags. Of a run with the first tag, only one is kept."""
        with zipfile.ZipFile(self.path) as archive, archive.open(part) as file:
            # The anchor of a button has a `row` too, in another namespace.
            _, root = next(etree.iterparse(file, events=["start"], resolve_entities=False))
            names = [etree.QName(etree.QName(root).namespace, tag).text for tag in tags]
            file.seek(0)
            for _, element in etree.iterparse(file, tag=names, resolve_entities=False):
                yield element
                if element.tag == names[0]:
                    element.clear()
                    if element.getprevious() is not None:
                        del element.getparent()[0]

    def links(self, part: str, kind: str) -> dict[str, str]:
        """Return the parts of one `kind` that `part` refers to, by the id of the reference."""
        if links_part(part).lower() not in self._parts:
            return {}
        targets = {
            link.get("Id"): posixpath.join("/", posixpath.dirname(part), link.attrib["Target"])
            for link in self.parse(self._parts[links_part(part).lower()])
            if link.get("Type", "").endswith(f"/{kind}")
        }
        names = {key: unquote(posixpath.normpath(t))[1:].lower() for key, t in targets.items()}
        return {key: self._parts[name] for key, name in names.items() if name in self._parts}

    def _date_styles(self) -> dict[str, bool]:
        """Return the styles that show a number as a date or time, and which are durations."""
        styles = {}
        for root in map(self.parse, self.links(self.part, "styles").values()):
            formats = BUILTIN_FORMATS | _EAST_ASIAN_DATES
            for each in root.iterfind("{*}numFmts/{*}numFmt"):
                formats[int(each.attrib["numFmtId"])] = each.get("formatCode")
            for position, style in enumerate(root.iterfind("{*}cellXfs/{*}xf")):
                code = formats.get(int(style.get("numFmtId", 0)))
                if is_date_format(code):
                    styles[str(position)] = is_timedelta_format(code)
        return styles

    def value(self, cell: Any, content: Any) -> Any:
        """Return the value that `content`, a child of `cell`, holds. An error value is its text."""
        if content.tag.endswith("}is"):
            return rich_text(content) or None
        text, kind = content.text, cell.get("t", "n")
        if not text:
            return None
        if kind == "n":
            number = int(text) if text.lstrip("-").isdigit() else float(text)
            if (is_duration := self._is_duration.get(cell.get("s", "0"))) is not None:
                # A number that is too large for a date stays a number.
                with suppress(OverflowError, ValueError):
                    return from_excel(number, self._epoch, is_duration)
            return number
        if kind == "s":
            return self._strings[int(text)] or None
        if kind == "b":
            return is_true(text)
        return from_ISO8601(text) if kind == "d" else unescape(text)
