"""Table files: read as people save them, and written back with nothing changed but the labels."""

from coensemble._tables.files._base import Edits, TableFile
from coensemble._tables.files._folder import ParquetFolder, open_part
from coensemble._tables.files._formats import (
    STANDARD_STREAM,
    check_conversion,
    destination,
    format_of,
    open_table,
    write_edited,
    write_frames,
)

__all__ = [
    "STANDARD_STREAM",
    "Edits",
    "ParquetFolder",
    "TableFile",
    "check_conversion",
    "destination",
    "format_of",
    "open_part",
    "open_table",
    "write_edited",
    "write_frames",
]
