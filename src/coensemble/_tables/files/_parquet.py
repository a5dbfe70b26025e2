"""Parquet."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import IO, Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from coensemble._tables.files._base import Edits, TableFile
from coensemble._tables.files._source import Source
from coensemble._utils.errors import InputError
from coensemble._utils.limits import MAX_COLUMNS, check_limit


def _nullable(kind: pa.DataType) -> Any:
    """A pandas type for integers and booleans, in which a gap does not make them floats."""
    if pa.types.is_boolean(kind):
        return pd.BooleanDtype()
    if pa.types.is_integer(kind):
        return pd.UInt64Dtype() if kind == pa.uint64() else pd.Int64Dtype()
    return None


class ParquetFile(TableFile):
    """Typed columns, which pass through to the output untouched.

    A file of a partitioned data set has further columns, with one value each: its `keys`.
    """

    def __init__(self, source: Source, keys: dict[str, Any] | None = None):
        super().__init__(source)
        self.format = "parquet"
        try:
            self._file = pq.ParquetFile(source.path, pre_buffer=False)
        except pa.ArrowException as error:
            raise InputError(f"{source.name} is not a Parquet file, or is damaged.") from error
        stored = self._file.schema_arrow.names
        self._keys = {name: value for name, value in (keys or {}).items() if name not in stored}
        self.names = [*stored, *self._keys]
        check_limit(len(self.names), MAX_COLUMNS, "columns")
        if not self.names:
            raise InputError(f"{source.name} is empty.")

    def count_rows(self, limit: int) -> int:
        return self._file.metadata.num_rows

    def _tables(self) -> Iterator[pa.Table]:
        batches = pq.ParquetFile(self.source.path, pre_buffer=False).iter_batches(
            4 * self.chunk_rows, use_threads=False
        )
        return (pa.Table.from_batches([batch]) for batch in batches)

    def chunks(self) -> Iterator[pd.DataFrame]:
        start = 1
        for table in self._tables():
            frame = table.to_pandas(ignore_metadata=True, types_mapper=_nullable, use_threads=False)
            yield frame.assign(**self._keys).set_axis(pd.RangeIndex(start, start + len(frame)))
            start += len(frame)

    def write(self, out: IO[bytes], edits: Edits) -> None:
        for name in set(edits.columns) & set(self._keys):
            raise InputError(f"The folders are partitioned by {name!r}, so it cannot be filled in.")
        _write_tables(out, (_edit(table, edits) for table in self._tables()))


def _edit(table: pa.Table, edits: Edits) -> pa.Table:
    for name, values in edits.next_columns(len(table)).items():
        new = pa.array(values, pa.scalar(edits.columns[name]).type)
        if name not in table.column_names:
            table = table.append_column(name, new)
            continue
        old = table[name]
        coded = pa.types.is_dictionary(old.type)
        if old.null_count < len(old) or not _is_placeholder(old.type, new.type):
            plain = old.type.value_type if coded else old.type
            if pa.types.is_integer(plain) and pa.types.is_floating(new.type):
                new = pc.round(new)
            new = pc.coalesce(new.cast(plain), old.cast(plain))
            new = new.dictionary_encode().cast(old.type) if coded else new
        else:
            table = _forget_pandas_type(table, name)
        table = table.set_column(table.column_names.index(name), name, new)
    return table


def _is_placeholder(old: pa.DataType, new: pa.DataType) -> bool:
    """Whether an empty column merely got some type, because it had no value to take one from."""
    return pa.types.is_null(old) or (pa.types.is_floating(old) and pa.types.is_string(new))


def _forget_pandas_type(table: pa.Table, name: str) -> pa.Table:
    described = table.schema.pandas_metadata
    if described is None:
        return table
    described["columns"] = [c for c in described["columns"] if c.get("field_name") != name]
    return table.replace_schema_metadata(
        {**table.schema.metadata, b"pandas": json.dumps(described)}
    )


def _write_tables(out: IO[bytes], tables: Iterator[pa.Table]) -> None:
    first = next(tables)
    with pq.ParquetWriter(out, first.schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table.cast(first.schema))


def _typed(cells: pd.Series) -> pa.Array:
    try:
        return pa.array(cells, from_pandas=True)
    except (pa.ArrowException, OverflowError):
        return pa.array(cells.map(str, na_action="ignore"), from_pandas=True)


def write_parquet(out: IO[bytes], frames: Iterable[pd.DataFrame]) -> None:
    # A column's type is known only when all of its cells have been seen.
    frame = pd.concat(frames)
    _write_tables(out, iter([pa.table({name: _typed(frame[name]) for name in frame.columns})]))
