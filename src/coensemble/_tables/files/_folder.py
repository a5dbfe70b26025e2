"""A partitioned Parquet data set."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from coensemble._tables.files._base import TableFile
from coensemble._tables.files._source import Source
from coensemble._utils.errors import InputError
from coensemble._utils.spelling import listing


class ParquetFolder(TableFile):
    """A folder of Parquet files, which may lie in subfolders named like `year=2024`."""

    def __init__(self, source: Source):
        from pyarrow import dataset

        super().__init__(source)
        self.format = "folder"
        try:
            found = dataset.dataset(source.path, format="parquet", partitioning="hive")
            #: The path, keys and number of rows of each file that has rows.
            self.parts = sorted(
                (Path(each.path), dataset.get_partition_keys(each.partition_expression), n_rows)
                for each in found.get_fragments()
                if (n_rows := each.metadata.num_rows)
            )
        except (pa.ArrowException, OSError) as error:
            raise InputError(f"The folder {source.name} must hold Parquet files only.") from error
        if not self.parts:
            raise InputError(f"{source.name} is a folder, and has no Parquet file with rows.")
        self.names = found.schema.names

    def count_rows(self, limit: int) -> int:
        return sum(n_rows for _, _, n_rows in self.parts)

    def chunks(self) -> Iterator[pd.DataFrame]:
        start = 0
        for path, keys, n_rows in self.parts:
            part = open_part(path, keys)
            if missing := [name for name in self.names if name not in part.names]:
                raise InputError(f"{path} lacks columns that other files have: {listing(missing)}.")
            yield from (frame.set_axis(frame.index + start)[self.names] for frame in part.chunks())
            start += n_rows


def open_part(path: Path, keys: dict[str, Any]) -> TableFile:
    from coensemble._tables.files._parquet import ParquetFile

    return ParquetFile(Source(path, str(path)), keys)
