"""Reading Parquet."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import IO, Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from coensemble._tables.files._base import CHUNK_BYTES, Edits, TableFile
from coensemble._tables.files._parquet_output import edited_schema, plain, write_edited_tables
from coensemble._tables.files._source import Source
from coensemble._utils.errors import InputError
from coensemble._utils.limits import MAX_COLUMNS, MAX_SAMPLE_BYTES, check_limit

_FIRST_ROWS = 32
_BINARY = (pa.binary(), pa.large_binary(), pa.binary_view())


def _nullable(kind: pa.DataType) -> Any:
    """Return a pandas type for integers and booleans, in which a gap does not make them floats."""
    if pa.types.is_boolean(kind):
        return pd.BooleanDtype()
    if pa.types.is_integer(kind):
        return pd.UInt64Dtype() if kind == pa.uint64() else pd.Int64Dtype()
    return None


def _as_text(value: bytes | None) -> str | bytes | None:
    try:
        return None if value is None else value.decode()
    except UnicodeDecodeError:
        return value


def _series(column: pa.ChunkedArray) -> pd.Series:
    kind = plain(column.type)
    # Older writers store text as bytes.
    if kind in _BINARY or pa.types.is_fixed_size_binary(kind):
        return pd.Series(map(_as_text, column.to_pylist()), dtype=object)
    # pandas would make NumPy arrays, which print in part and turn integers with a gap into floats.
    if pa.types.is_nested(kind) or isinstance(kind, pa.BaseExtensionType):
        return pd.Series(column.to_pylist(), dtype=object)
    if pa.types.is_dictionary(column.type):
        column = column.cast(pa.dictionary(pa.int32(), kind, column.type.ordered))
    return column.to_pandas(types_mapper=_nullable, use_threads=False)


def _unpacked_bytes(table: pa.Table) -> int:
    return sum(column.cast(plain(column.type)).get_total_buffer_size() for column in table.columns)


class ParquetFile(TableFile):
    """Typed columns, which pass through to the output untouched.

    A file of a folder has further columns, its `keys`: a scalar for each that its subfolder names,
    and a type for each that only other files have.
    """

    has_lists = True

    def __init__(self, source: Source, keys: dict[str, Any] | None = None):
        super().__init__(source)
        self.format, self._keys, self._is_part = "parquet", keys or {}, keys is not None
        try:
            self._file = pq.ParquetFile(source.path, pre_buffer=False)
        except (pa.ArrowException, OSError) as error:
            raise self._damaged(error) from error
        self.names = [*self._file.schema_arrow.names, *self._keys]
        check_limit(len(self.names), MAX_COLUMNS, "columns")
        if not self.names:
            raise InputError(f"{source.name} is empty.")
        for name in (name for name, count in Counter(self.names).items() if count > 1):
            raise InputError(f"{source.name} has several columns named {name!r}. Rename them.")
        metadata = self._file.metadata
        self._groups = [metadata.row_group(i) for i in range(metadata.num_row_groups)]
        self._int96 = [c.path for c in self._file.schema if c.physical_type == "INT96"]

    def _damaged(self, error: Exception) -> Exception:
        if isinstance(error, MemoryError) or getattr(error, "errno", None):
            return error
        return InputError(f"{self.source.name} is not a Parquet file, or is damaged.")

    def _read(self, size: int, columns: list[str] | None, unit: str) -> Iterator[pa.Table]:
        try:
            with pq.ParquetFile(
                self.source.path, pre_buffer=False, coerce_int96_timestamp_unit=unit
            ) as file:
                for batch in file.iter_batches(size, columns=columns, use_threads=False):
                    yield pa.Table.from_batches([batch])
        except (pa.ArrowException, OSError) as error:
            raise self._damaged(error) from error

    @cached_property
    def _int96_unit(self) -> str:
        """The unit that loses nothing. Nanoseconds reach only from the year 1677 to 2262."""
        names = [name for name in self._int96 if name in self.names]
        is_fine = is_far = False
        for name in names:
            tables = (self._read(self.chunk_rows, [name], unit) for unit in ("us", "ns"))
            for pair in zip(*tables, strict=True):
                micro, nano = (t[name].cast(pa.int64()).drop_null().to_numpy() for t in pair)
                # Where nanoseconds overflow, the product overflows alike.
                is_fine |= bool((micro * 1000 != nano).any())
                is_far |= bool((abs(micro) > 2**63 // 1000).any())
        if is_fine and is_far:
            self.add_note(
                f"Times in {self.source.name} were cut to microseconds, because some lie outside "
                "the years 1677 to 2262."
            )
        return "ns" if is_fine and not is_far else "us"

    @cached_property
    def _row_bytes(self) -> int:
        """About how large a row is. The stored size counts a repeated value only once."""
        first = next(self._read(_FIRST_ROWS, None, "us"), None)
        stored = [group.total_byte_size // max(group.num_rows, 1) for group in self._groups]
        return max([1, *stored, _unpacked_bytes(first) // len(first) if first else 1])

    def _tables(self, columns: list[str] | None = None) -> Iterator[pa.Table]:
        size = min(4 * self.chunk_rows, 1 + CHUNK_BYTES // self._row_bytes)
        return self._read(size, columns, self._int96_unit)

    def sizes(self) -> Iterator[tuple[int, int]]:
        n_rows = self._file.metadata.num_rows
        yield n_rows, sum(group.total_byte_size for group in self._groups)
        if n_rows * self._row_bytes < MAX_SAMPLE_BYTES:
            yield n_rows, n_rows * self._row_bytes
            return
        n_rows = n_bytes = 0
        for table in self._tables():
            n_rows, n_bytes = n_rows + len(table), n_bytes + _unpacked_bytes(table)
            yield n_rows, n_bytes

    def _with_keys(self, table: pa.Table, names: list[str]) -> pa.Table:
        for name in (name for name in names if name in self._keys):
            key = self._keys[name]
            is_absent = isinstance(key, pa.DataType)
            column = pa.nulls(len(table), key) if is_absent else pa.repeat(key, len(table))
            table = table.append_column(name, column)
        return table

    def chunks(self) -> Iterator[pd.DataFrame]:
        start = 1
        for table in self._tables():
            columns = map(_series, self._with_keys(table, self.names).columns)
            frame = pd.DataFrame(dict(zip(self.names, columns, strict=True)))
            yield frame.set_axis(pd.RangeIndex(start, start + len(frame)))
            start += len(frame)

    def _is_empty(self, name: str) -> bool:
        if name in self._keys:
            return True
        columns = (table[name] for table in self._tables([name]))
        return not any(_series(column).notna().any() for column in columns)

    def write(self, out: IO[bytes], edits: Edits) -> None:
        names = list(edits.columns)
        for name in (name for name in names if isinstance(self._keys.get(name), pa.Scalar)):
            raise InputError(f"The folders are partitioned by {name!r}, so it cannot be filled in.")
        before = self._with_keys(next(self._tables()), names).schema
        empty = [name for name in names if name in self.names and self._is_empty(name)]
        schema = edited_schema(before, edits, empty, is_part=self._is_part)
        # INT96 can be chosen only for all of a file's times, or for none.
        has_other_times = any(c.logical_type.type == "TIMESTAMP" for c in self._file.schema)
        codec = self._groups[0].column(0).compression.replace("UNCOMPRESSED", "NONE")
        write_edited_tables(
            out,
            (self._with_keys(table, names) for table in self._tables()),
            edits,
            schema,
            use_deprecated_int96_timestamps=bool(self._int96) and not has_other_times,
            compression=codec if codec in ("NONE", "GZIP", "BROTLI", "ZSTD") else "SNAPPY",
        )
