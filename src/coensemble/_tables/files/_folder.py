"""A partitioned Parquet data set."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pandas as pd
import pyarrow as pa

from coensemble._tables.files._base import TableFile
from coensemble._tables.files._source import Source
from coensemble._utils.errors import InputError
from coensemble._utils.limits import MAX_COLUMNS, check_limit

# These keep replaced files beside the current ones, and only their logs tell which is which.
_LOGS = {"_delta_log": "a Delta", ".hoodie": "a Hudi", "metadata/*.metadata.json": "an Iceberg"}
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"


class ParquetFolder(TableFile):
    """A folder of Parquet files, which may lie in subfolders named like `year=2024`."""

    has_lists = True

    def __init__(self, source: Source):
        from pyarrow import dataset

        super().__init__(source)
        self.format = "folder"
        _refuse_logged_tables(source.path)
        try:
            found = dataset.dataset(source.path, format="parquet").get_fragments()
            files = sorted((Path(f.path), f.metadata.num_rows, f.physical_schema) for f in found)
        except (pa.ArrowException, OSError) as error:
            raise InputError(f"The folder {source.name} must hold Parquet files only.") from error
        files = [file for file in files if file[1]]
        if not files:
            raise InputError(f"{source.name} is a folder, and has no Parquet file with rows.")
        for folder in {path.parent for path, _, _ in files}:
            _refuse_logged_tables(folder)
        types: dict[str, pa.DataType] = {}
        for field in (field for _, _, schema in files for field in schema):
            if types.get(field.name, pa.null()) == pa.null():
                types[field.name] = field.type
        keys = self._partition_keys([path for path, _, _ in files], types)
        self.names = list(types | keys)
        check_limit(len(self.names), MAX_COLUMNS, "columns")
        #: The path, the columns that it does not store, and the rows of each file that has rows.
        self.parts: list[tuple[Path, dict[str, Any], int]] = []
        for i, (path, n_rows, schema) in enumerate(files):
            further = types | {name: values[i] for name, values in keys.items()}
            stored = set(schema.names)
            self.parts.append((path, {k: v for k, v in further.items() if k not in stored}, n_rows))

    def _partition_keys(self, paths: list[Path], stored: dict[str, Any]) -> dict[str, pa.Array]:
        """Return each file's value of each column that the subfolders name."""
        found = [_named_values(path.parent.relative_to(self.source.path)) for path in paths]
        columns = {}
        for name in dict.fromkeys(name for keys in found for name in keys):
            values = [keys.get(name) for keys in found]
            column, given = pa.array(values, pa.string()), [v for v in values if v is not None]
            if all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", value) for value in given):
                column = column.cast(pa.int64())
            elif all(map(str.isdecimal, given)) and name not in stored:
                self.declared_kinds[name] = "category"
            columns[name] = column
        return columns

    def sizes(self) -> Iterator[tuple[int, int]]:
        yield sum(n_rows for _, _, n_rows in self.parts), 0
        rows_before = bytes_before = 0
        for path, keys, _ in self.parts:
            n_rows = n_bytes = 0
            for n_rows, n_bytes in open_part(path, keys).sizes():
                yield rows_before + n_rows, bytes_before + n_bytes
            rows_before, bytes_before = rows_before + n_rows, bytes_before + n_bytes

    def chunks(self) -> Iterator[pd.DataFrame]:
        start = 0
        for path, keys, n_rows in self.parts:
            part = open_part(path, keys)
            yield from (frame.set_axis(frame.index + start)[self.names] for frame in part.chunks())
            start += n_rows
            for note in part.notes:
                self.add_note(note)


def _named_values(folder: Path) -> dict[str, str | None]:
    """Return the values that a path such as `year=2024/city=New%20York` names."""
    pairs = (part.split("=", 1) for part in folder.parts if "=" in part)
    return {unquote(name): None if value == _NO_VALUE else unquote(value) for name, value in pairs}


def _refuse_logged_tables(folder: Path) -> None:
    folder = folder.resolve()
    for pattern, kind in _LOGS.items():
        if any(folder.glob(pattern)):
            raise InputError(
                f"{folder} is {kind} table, whose files include replaced and deleted rows. "
                "Export its current rows as plain Parquet, and use those."
            )
    if "=" in folder.name or folder.name == "data":
        _refuse_logged_tables(folder.parent)


def open_part(path: Path, keys: dict[str, Any]) -> TableFile:
    from coensemble._tables.files._parquet import ParquetFile

    return ParquetFile(Source(path, str(path)), keys)
