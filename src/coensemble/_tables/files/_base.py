"""What every kind of table file offers."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import IO, Any, TypeVar

import pandas as pd
import pyarrow as pa

from coensemble._tables.files._source import Source
from coensemble._utils.errors import InputError
from coensemble._utils.limits import MAX_CELLS, MAX_COLUMNS, MAX_ROWS, check_limit

T = TypeVar("T")

_CHUNK_CELLS = 400_000


@dataclass(frozen=True)
class Edits:
    """Values for some columns, as one tuple per data row; None leaves a cell as it is.

    `columns` gives an example of each column's values. Columns that the table lacks are added.
    """

    columns: dict[str, Any]
    rows: Iterator[tuple[Any, ...]]

    def next_row(self) -> tuple[Any, ...]:
        row = next(self.rows, None)
        if row is None:
            raise InputError("The table changed while it was being labeled.")
        return row

    def next_columns(self, n_rows: int) -> dict[str, tuple[Any, ...]]:
        rows = list(islice(self.rows, n_rows))
        if len(rows) < n_rows:
            self.next_row()
        return dict(zip(self.columns, zip(*rows, strict=True), strict=True)) if rows else {}


class TableFile(ABC):
    """A table in a file. The index of its frames is the row number that a spreadsheet shows."""

    names: list[str]
    format: str

    def __init__(self, source: Source):
        self.source = source
        #: Sentences for the user, on what was decided in reading or writing the file.
        self.notes: list[str] = []
        #: "number" or "category" for the columns whose kind the file itself declares.
        self.declared_kinds: dict[str, str] = {}

    @abstractmethod
    def chunks(self) -> Iterator[pd.DataFrame]:
        """The data rows, a few at a time."""

    def write(self, out: IO[bytes], edits: Edits) -> None:
        """Copy the file to `out`, changing nothing but the cells of `edits`."""
        raise NotImplementedError

    def count_rows(self, limit: int) -> int:
        """About how many rows there are, found without reading them; any number above `limit`."""
        return self.source.count_lines(limit)

    @property
    def chunk_rows(self) -> int:
        return max(100, min(20_000, _CHUNK_CELLS // len(self.names)))

    def check_size(self) -> None:
        most = min(MAX_ROWS, MAX_CELLS // len(self.names))
        check_limit(self.count_rows(most + 1) - 1, most, f"rows of {len(self.names):,} columns")

    def filled_chunks(self) -> Iterator[pd.DataFrame]:
        """`chunks`, of which there must be one."""
        chunk = None
        for chunk in filter(len, self.chunks()):
            yield chunk
        if chunk is None:
            raise InputError(f"{self.source.name} has a header but no rows.")

    def read(self) -> pd.DataFrame:
        """All data rows."""
        self.check_size()
        return pd.concat(self.filled_chunks())


def batches(items: Iterable[T], size: int) -> Iterator[list[T]]:
    items = iter(items)
    while batch := list(islice(items, size)):
        yield batch


def text_frames(
    rows: Iterable[tuple[int, Sequence[str]]], names: list[str], size: int
) -> Iterator[pd.DataFrame]:
    """Frames of compact text columns, from numbered rows that have a cell for each name."""
    rows = iter(rows)
    while True:
        # Keeping a list per row would have the garbage collector scan them again and again.
        index: list[int] = []
        flat: list[str] = []
        for number, cells in islice(rows, size):
            index.append(number)
            flat += cells
        if not index:
            return
        text = pa.array(flat, pa.large_string())
        columns = [pd.arrays.ArrowStringArray(text[j :: len(names)]) for j in range(len(names))]
        yield pd.DataFrame(dict(zip(names, columns, strict=True)), index=index)


def object_frame(rows: Sequence[Sequence[Any]], names: list[str], index: list[int]) -> pd.DataFrame:
    """A frame that keeps each cell's own type, so that a gap turns no integer into a float."""
    return pd.DataFrame(list(rows), index=index, columns=names, dtype=object)


def column_names(header: Sequence[Any]) -> list[str]:
    """Distinct names for the cells of a header, some of which may be empty or repeated."""
    check_limit(len(header), MAX_COLUMNS, "columns")
    names: dict[str, None] = {}
    for position, cell in enumerate(header, start=1):
        name = ("" if cell is None else str(cell).strip()) or f"unnamed {position}"
        while name in names:
            name = f"{name} (column {position})"
        names[name] = None
    return list(names)
