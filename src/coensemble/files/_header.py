"""Finding the header among title rows, and the data among empty rows and footers."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeVar

from coensemble._spelling import name_key

T = TypeVar("T")

#: The header is looked for in this many rows.
SEARCHED_ROWS = 100
_MAX_FOOTER_ROWS = 20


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


def mark_data(
    rows: Iterable[tuple[T, Sequence[Any]]], header: Sequence[Any]
) -> Iterator[tuple[T, Sequence[Any], bool]]:
    """Say of each row below the header whether it is data.

    Not data are empty rows, repeats of the header, and notes at the very end: rows with only
    a first cell, set off from a table of several columns by an empty row.
    """
    header = list(header)
    first = next((i for i, cell in enumerate(header) if not is_blank(cell)), 0)
    held: list[tuple[T, Sequence[Any]]] = []
    may_have_notes = n_filled(header) > 2
    for item, row in rows:
        if not held and len(row) > first and not is_blank(row[first]):
            yield item, row, row[first] != header[first] or list(row) != header
            continue
        width = n_filled(row)
        if width == 0 or (held and may_have_notes and n_filled(row[first + 1 :]) == 0):
            held.append((item, row))
            if len(held) <= _MAX_FOOTER_ROWS:
                continue
        else:
            held.append((item, row))
        yield from ((i, r, n_filled(r) > 0 and list(r) != header) for i, r in held)
        held = []
    yield from ((i, r, False) for i, r in held)
