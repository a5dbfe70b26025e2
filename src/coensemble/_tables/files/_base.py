"""What every kind of table file offers."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO, Any, TypeVar

import pandas as pd
import pyarrow as pa

from coensemble._tables.files._source import Source
from coensemble._utils.errors import InputError
from coensemble._utils.limits import MAX_COLUMNS, check_limit, check_table_size

T = TypeVar("T")

_CHUNK_CELLS = 400_000
#: A chunk ends early at about this size, so that long cells take no more memory than short ones.
CHUNK_BYTES = 32_000_000


@dataclass(frozen=True)
class Edits:
    """Values for some columns, as one tuple per data row; None leaves a cell as it is.

    An empty text empties the cell. `columns` gives an example of each column's values. Columns
    that the table lacks are added.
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
    #: The decimal mark, if the format prescribes one.
    decimal: str | None = None
    #: Whether a cell can be a list.
    has_lists = False

    def __init__(self, source: Source):
        self.source = source
        #: Sentences for the user, on what was decided in reading or writing the file.
        self.notes: list[str] = []
        #: "number" or "category" for the columns whose kind the file itself declares.
        self.declared_kinds: dict[str, str] = {}
        self._is_checked = False

    @property
    def folder(self) -> str:
        """The folder that paths in the table start from; for a stream, the working directory."""
        path = Path(self.source.name)
        return str(path.absolute().parent if path.is_file() or path.is_dir() else Path.cwd())

    @abstractmethod
    def chunks(self) -> Iterator[pd.DataFrame]:
        """The data rows, a few at a time."""

    def write(self, out: IO[bytes], edits: Edits) -> None:
        """Copy the file to `out`, changing nothing but the cells of `edits`."""
        raise NotImplementedError

    def add_note(self, note: str) -> None:
        """Add `note`, unless an earlier pass over the file has."""
        if note not in self.notes:
            self.notes.append(note)

    def sizes(self) -> Iterable[tuple[int, int]]:
        """Yield counts of rows and their unpacked bytes, found without parsing them.

        The last is of the whole table. Those before it let a table be refused early.
        """
        return ()

    @property
    def chunk_rows(self) -> int:
        return max(100, min(20_000, _CHUNK_CELLS // len(self.names)))

    def check_size(self) -> None:
        """Refuse a table that is too large to learn from."""
        if not self._is_checked:
            self._check_size()
            self._is_checked = True

    def _check_size(self) -> None:
        for n_rows, n_bytes in self.sizes():
            check_table_size(n_rows, len(self.names), n_bytes)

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
    rows: Iterable[tuple[int, str, Sequence[str]]], names: list[str], size: int
) -> Iterator[pd.DataFrame]:
    """Yield frames of compact text columns, from each row's number, text and cells."""
    rows = iter(rows)
    while True:
        # Keeping a list per row would have the garbage collector scan them again and again.
        index: list[int] = []
        flat: list[str] = []
        length = 0
        for number, line, cells in islice(rows, size):
            index.append(number)
            flat += cells
            if (length := length + len(line)) > CHUNK_BYTES:
                break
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
