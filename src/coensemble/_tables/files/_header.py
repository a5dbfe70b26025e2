"""Finding the header among title rows, and the data among empty rows and footers."""

import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, TypeVar

from coensemble._utils.spelling import name_key

T = TypeVar("T")

#: The header is looked for in this many rows.
SEARCHED_ROWS = 100
_MAX_FOOTER_ROWS = 20
_TOTAL = re.compile(r"(grand )?totals?:?|sum:?|summe:?|gesamt:?", re.IGNORECASE)
_UNIT = re.compile(r"\(\D{1,20}\d?\)|\[\D{1,20}\d?\]|[kmcµ]?[gmls]|°[CF]|[-%$€£]|USD|EUR|GBP")


def is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def n_filled(row: Sequence[Any]) -> int:
    return sum(not is_blank(cell) for cell in row)


def find_header(rows: Sequence[Sequence[Any]], wanted: Iterable[str]) -> tuple[int, int]:
    """The position of the row that names most of the `wanted` columns, and how many it names."""
    keys = {name_key(name) for name in wanted}
    matches = [len(keys & {name_key(c) for c in row if c is not None}) for row in rows]
    best = max(matches, default=0)
    widths = {i: n_filled(rows[i]) for i, count in enumerate(matches) if count == best}
    # A title can name the target too, but it is narrower than the header.
    widest = max(widths.values(), default=0)
    return next((i for i, width in widths.items() if 2 * width > widest), 0), best


def _is_units(row: Sequence[Any]) -> bool:
    return all(is_blank(cell) or _UNIT.fullmatch(str(cell).strip()) for cell in row)


def _is_note(row: Sequence[Any], first: int, *, after_gap: bool) -> bool:
    """Whether a row is a total or a remark, provided that no data follows it."""
    text = str(row[first]).strip() if len(row) > first else ""
    if _TOTAL.fullmatch(text):
        return all(
            is_blank(cell) or not re.search(r"[^\W\d]", str(cell)) for cell in row[first + 1 :]
        )
    return (after_gap or text.startswith(("#", "```"))) and n_filled(row[first + 1 :]) == 0


def mark_data(
    rows: Iterable[tuple[T, Sequence[Any]]], header: Sequence[Any]
) -> Iterator[tuple[T, Sequence[Any], bool]]:
    """Say of each row below the header whether it is data.

    Not data are empty rows, repeats of the header, a row of units right below it, and at the very
    end totals and remarks: rows with only a first cell, set off from a table of several columns.
    """
    names = [str(cell).strip() for cell in header]
    first = next((i for i, cell in enumerate(header) if not is_blank(cell)), 0)
    is_wide = n_filled(header) > 2

    def is_data(row: Sequence[Any]) -> bool:
        start = str(row[first]).strip() if len(row) > first and row[first] is not None else ""
        if start:
            return start != names[first] or [str(cell).strip() for cell in row] != names
        return n_filled(row) > 0

    rows = iter(rows)
    for item, row in islice(rows, 1):
        yield item, row, is_data(row) and not _is_units(row)
    # Only the end of the file tells whether these rows are its last.
    tail = deque(islice(rows, _MAX_FOOTER_ROWS))
    for each in rows:
        tail.append(each)
        item, row = tail.popleft()
        yield item, row, is_data(row)
    end, after_gap = len(tail), False
    for position, (_, row) in enumerate(tail):
        if n_filled(row) == 0:
            after_gap = is_wide
        elif _is_note(row, first, after_gap=after_gap):
            end = min(end, position)
        else:
            end, after_gap = len(tail), False
    yield from ((item, row, i < end and is_data(row)) for i, (item, row) in enumerate(tail))
