"""Writing Parquet: a copy with the labels filled in, or a new table."""

import json
from collections.abc import Iterable
from typing import IO, Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from coensemble._tables.files._base import Edits
from coensemble._utils.errors import InputError

_TEXT = (
    *(pa.string(), pa.large_string(), pa.string_view()),
    *(pa.binary(), pa.large_binary(), pa.binary_view()),
)
_SPARK_KEY = b"org.apache.spark.sql.parquet.row.metadata"
_SPARK_TYPES = {"string": "string", "double": "double", "int64": "long", "bool": "boolean"}
# Their readers would believe these lists of columns, and miss the new ones.
_STALE_KEYS = (b"parquet.avro.schema", b"avro.schema", b"iceberg.schema")


def plain(kind: pa.DataType) -> pa.DataType:
    """Return the type of a column's values, whether or not they are stored as a dictionary."""
    return kind.value_type if pa.types.is_dictionary(kind) else kind


def _is_placeholder(old: pa.DataType, example: Any, *, is_part: bool) -> bool:
    """Return whether an empty column got its type only for want of a value to take one from."""
    new = pa.scalar(example)
    if old in _TEXT or old == new.type:
        return False
    if pa.types.is_null(old) or pa.types.is_boolean(old):
        return True
    if pa.types.is_integer(new.type) or pa.types.is_floating(new.type):
        is_rounded = pa.types.is_integer(old) and pa.types.is_floating(new.type)
        return pa.types.is_temporal(old) or (is_rounded and not is_part)
    try:
        new.cast(old)
    except pa.ArrowException:
        return True
    # Other files of a folder may have labels of this type, and must stay readable together.
    return not is_part and (pa.types.is_integer(old) or pa.types.is_floating(old))


def _spark_type(kind: pa.DataType) -> Any:
    if pa.types.is_list(kind):
        return {"type": "array", "elementType": _spark_type(kind.value_type), "containsNull": True}
    return _SPARK_TYPES[str(kind)]


def edited_schema(schema: pa.Schema, edits: Edits, empty: list[str], *, is_part: bool) -> pa.Schema:
    """Return `schema` with the added columns, and with a fitting type for the `empty` ones."""
    fields, new = {field.name: field for field in schema}, {}
    for name, example in edits.columns.items():
        if name not in fields or (
            name in empty and _is_placeholder(plain(fields[name].type), example, is_part=is_part)
        ):
            new[name] = pa.field(name, pa.scalar(example).type)
    metadata = {k: v for k, v in (schema.metadata or {}).items() if k not in _STALE_KEYS}
    if described := schema.pandas_metadata:
        described["columns"] = [c for c in described["columns"] if c.get("field_name") not in new]
        metadata[b"pandas"] = json.dumps(described)
    if _SPARK_KEY in metadata:
        described = json.loads(metadata[_SPARK_KEY])
        known = {field["name"]: field for field in described["fields"]}
        for name in (name for name in edits.columns if name in new or name not in known):
            kind = _spark_type(pa.scalar(edits.columns[name]).type)
            known[name] = {"name": name, "type": kind, "nullable": True, "metadata": {}}
        metadata[_SPARK_KEY] = json.dumps(described | {"fields": list(known.values())})
    return pa.schema((fields | new).values(), metadata or None)


def _merge(new: pa.Array, old: pa.Array, field: pa.Field, is_emptied: pa.Array) -> pa.Array:
    """Return `old` with the values that `new` has, in the same type."""
    kind = plain(old.type)
    if pa.types.is_integer(kind) and pa.types.is_floating(new.type):
        new = pc.round(new)
    # Few of Arrow's functions take views or bytes.
    working = pa.large_string() if kind in _TEXT or pa.types.is_fixed_size_binary(kind) else kind
    new = new.cast(working)
    if not pa.types.is_dictionary(old.type):
        return pc.if_else(is_emptied, None, pc.coalesce(new, old.cast(working))).cast(kind)
    # The order of the levels has a meaning, and unused levels count too.
    levels = old.dictionary.cast(working)
    unknown = new.filter(pc.invert(pc.is_in(new, levels))).drop_null().unique()
    # A polars Enum lists its levels here, as "3;low4;high", and cannot be read with others.
    if enum := (field.metadata or {}).get(b"_PL_ENUM_VALUES2"):
        for label in unknown.to_pylist():
            if f"{len(label.encode())};{label}".encode() not in enum:
                raise pa.ArrowInvalid(f"{label!r} is not one of its levels")
    levels = pa.concat_arrays([levels, unknown])
    codes = pc.coalesce(pc.index_in(new, levels).cast(old.type.index_type), old.indices)
    codes = pc.if_else(is_emptied, None, codes)
    return pa.DictionaryArray.from_arrays(codes, levels.cast(kind), ordered=old.type.ordered)


def write_edited_tables(
    out: IO[bytes], tables: Iterable[pa.Table], edits: Edits, schema: pa.Schema, **options: Any
) -> None:
    """Write `tables` with `edits`, under the `schema` that `edited_schema` returned."""
    with pq.ParquetWriter(out, schema, **options) as writer:
        for table in tables:
            columns = dict(zip(table.column_names, table.columns, strict=True))
            for name, values in edits.next_columns(len(table)).items():
                is_emptied, field = [False] * len(values), schema.field(name)
                if "" in values:
                    is_emptied = [value == "" for value in values]
                    values = tuple(None if value == "" else value for value in values)
                new = pa.array(values, pa.scalar(edits.columns[name]).type)
                if name in columns and columns[name].type == field.type:
                    try:
                        new = _merge(new, columns[name].chunk(0), field, pa.array(is_emptied))
                    except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
                        raise InputError(
                            f"The labels do not fit the column {name!r}, of type {field.type}: "
                            f"{error}. Store the column as text, or write to .csv."
                        ) from error
                columns[name] = new
            writer.write_table(pa.table(columns, schema))


def _typed(cells: pd.Series) -> pa.Array:
    try:
        return pa.array(cells, from_pandas=True)
    except (pa.ArrowException, OverflowError):
        return pa.array(cells.map(str, na_action="ignore"), from_pandas=True)


def write_parquet(out: IO[bytes], frames: Iterable[pd.DataFrame]) -> None:
    # A column's type is known only when all of its cells have been seen.
    frame = pd.concat(frames)
    pq.write_table(pa.table({name: _typed(frame[name]) for name in frame.columns}), out)
