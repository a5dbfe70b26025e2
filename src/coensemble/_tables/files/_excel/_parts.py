"""Keeping a workbook's tables, filters and formula results in step with its edited sheet."""

from copy import deepcopy
from typing import Any

from lxml import etree
from openpyxl.utils.cell import absolute_coordinate

from coensemble._tables.files._excel._cells import LAST_COLUMN, Range, escape, unescape
from coensemble._tables.files._excel._sheet import Sheet, Table
from coensemble._tables.files._excel._workbook import is_true, links_part
from coensemble._utils.errors import InputError
from coensemble._utils.limits import check_limit

_SORTED_RANGES = ("{*}autoFilter", "{*}autoFilter/{*}sortState", "{*}sortState")


def _add_child(parent: Any, tag: str, **attributes: Any) -> Any:
    """Append an element in the namespace of its parent."""
    name = etree.QName(etree.QName(parent).namespace, tag)
    return etree.SubElement(parent, name, {key: str(value) for key, value in attributes.items()})


def _widen(root: Any, right: int, *paths: str) -> None:
    """Extend the ranges of the elements at these `paths` to the column `right`."""
    for element in (each for path in paths for each in root.iterfind(f"{path}[@ref]")):
        cells = Range.parse(element.get("ref"))
        element.set("ref", str(cells._replace(right=max(right, cells.right))))


class PartEditor:
    """Collects the parts that change, as XML in `edited`, and those that are `dropped`."""

    def __init__(self, sheet: Sheet):
        self.sheet, self._workbook = sheet, sheet.workbook
        self.edited = {sheet.part: deepcopy(sheet.outline)}
        self.dropped: set[str] = set()
        self.notes: list[str] = []

    def _edit(self, part: str) -> Any:
        if part not in self.edited:
            self.edited[part] = self._workbook.parse(part)
        return self.edited[part]

    def refresh_results(self, *, replaces_formulas: bool) -> None:
        """Have formulas and pivot tables brought up to date when the workbook is opened."""
        workbook = self._workbook
        if not workbook.asks_to_recalculate and self._has_formulas():
            root = self._edit(workbook.part)
            if root.find("{*}calcPr") is None:
                before = ("sheets", "functionGroups", "externalReferences", "definedNames")
                *_, last = root.iterchildren(*(f"{{*}}{tag}" for tag in before))
                last.addnext(_add_child(root, "calcPr"))
            root.find("{*}calcPr").set("fullCalcOnLoad", "1")
        for part in workbook.links(workbook.part, "pivotCacheDefinition").values():
            cache = workbook.parse(part)
            # A source without a sheet is a table or a named range, which may be on this one.
            sheets = [s.get("sheet", self.sheet.title) for s in cache.iter("{*}worksheetSource")]
            if self.sheet.title in sheets and not is_true(cache.get("refreshOnLoad")):
                self._edit(part).set("refreshOnLoad", "1")
        if replaces_formulas:
            self._drop_formula_list()

    def _has_formulas(self) -> bool:
        others = set(self._workbook.sheets.values()) - {self.sheet.part}
        return bool(self.sheet.formula_columns) or any(
            element.tag.endswith("}f")
            for part in others
            for element in self._workbook.stream(part, "row", "f")
        )

    def _drop_formula_list(self) -> None:
        # Excel rebuilds a missing list of formula cells, but takes an outdated one for damage.
        for key, part in self._workbook.links(self._workbook.part, "calcChain").items():
            self.dropped.add(part)
            links, types = map(self._edit, (links_part(self._workbook.part), "[Content_Types].xml"))
            links[:] = [each for each in links if each.get("Id") != key]
            types[:] = [t for t in types if t.get("PartName", "").lower() != f"/{part.lower()}"]

    def unmerge(self, ranges: set[Range]) -> None:
        root = self._edit(self.sheet.part)
        for merges in root.findall("{*}mergeCells") if ranges else ():
            merges[:] = [m for m in merges.iterfind("*") if Range.parse(m.get("ref")) not in ranges]
            merges.set("count", str(len(merges)))
            if len(merges) == 0:
                # Excel takes an empty list for damage.
                root.remove(merges)

    def add_columns(
        self, names: list[str], table: Table | None, rows: tuple[int, int], filled: dict[int, int]
    ) -> int:
        """Find room for new columns, extend the table or filter over them, and return the first.

        `rows` are the header and the last data row, and `filled` has each column's first filled row
        from the header on.
        """
        top, bottom = rows
        ranges = (
            [table.range] if table else [f for f in self.sheet.filters if f.top <= top <= f.bottom]
        )
        bottom = max(bottom, table.range.bottom) if table else bottom
        used = {column for column, row in filled.items() if row <= bottom}
        for each in (*self.sheet.merges, *self.sheet.arrays, *(t.range for t in self.sheet.tables)):
            if each.top <= bottom and top <= each.bottom:
                used.update(range(each.left, each.right + 1))
        start = max(used) + 1
        for cells in ranges if names else ():
            beside = cells.right + 1
            if table is None:
                # A filter may cover only some of the columns, or empty ones too.
                beside = max(c for c in used if c < beside) + 1
                while filled.get(beside) == top:
                    beside += 1
            if not used.isdisjoint(range(beside, beside + len(names))):
                self.notes.append(
                    f"The new columns lie outside the {'table' if table else 'filter'} {cells}, "
                    "because the cells beside it are in use. Extend it over them before sorting."
                )
                continue
            start = beside
            if table:
                self._extend_table(table, names)
            else:
                self._extend_filter(cells._replace(right=max(cells.right, start + len(names) - 1)))
        check_limit(start + len(names) - 1, LAST_COLUMN, "columns for an Excel sheet")
        _widen(self._edit(self.sheet.part), start + len(names) - 1, "{*}dimension")
        return start

    def _extend_filter(self, cells: Range) -> None:
        _widen(self._edit(self.sheet.part), cells.right, *_SORTED_RANGES)
        # Excel keeps a second copy of the range, under a hidden name.
        root = self._workbook.parse(self._workbook.part)
        titles = [unescape(each.get("name")) for each in root.iterfind("{*}sheets/{*}sheet")]
        path = (
            f".//*[@name='_xlnm._FilterDatabase'][@localSheetId='{titles.index(self.sheet.title)}']"
        )
        if root.find(path) is not None:
            name = self._edit(self._workbook.part).find(path)
            quoted = self.sheet.title.replace("'", "''")
            name.text = f"'{quoted}'!{absolute_coordinate(str(cells))}"

    def _extend_table(self, table: Table, names: list[str]) -> None:
        root = self._edit(table.part)
        _widen(root, table.range.right + len(names), ".", *_SORTED_RANGES)
        columns = root.find("{*}tableColumns")
        queries = self._workbook.links(table.part, "queryTable").values()
        for place, name in enumerate(names, start=table.range.right + 1):
            stored = escape(name, table.header_row, place).replace("\n", "_x000a_")
            if stored.lower() in {each.get("name").lower() for each in columns}:
                raise InputError(
                    f"The Excel table {table.name} cannot get a column {name!r}, because it has "
                    "one that differs at most in case. Convert it to a range, or write a .csv."
                )
            key = max(int(each.get("id")) for each in columns) + 1
            column = _add_child(columns, "tableColumn", id=key, name=stored)
            for part in queries:
                _add_to_query(self._edit(part), column)
        columns.set("count", str(len(columns)))


def _add_to_query(query: Any, column: Any) -> None:
    """List a new table column as one that the table's query does not fill."""
    for fields in query.iter("{*}queryTableFields"):
        refresh = fields.getparent()
        key = int(refresh.get("nextId", len(fields) + 1))
        _add_child(fields, "queryTableField", id=key, dataBound=0, tableColumnId=column.get("id"))
        fields.set("count", str(len(fields)))
        refresh.set("nextId", str(key + 1))
        refresh.set("unboundColumnsRight", str(int(refresh.get("unboundColumnsRight", 0)) + 1))
        column.attrib.update({"uniqueName": column.get("id"), "queryTableFieldId": str(key)})
