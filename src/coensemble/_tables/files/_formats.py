"""Choosing the reader and the writer for a file."""

import gzip
import re
import shutil
import sys
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from coensemble._tables.files._arff import ArffFile
from coensemble._tables.files._base import Edits, TableFile
from coensemble._tables.files._delimited import DelimitedFile
from coensemble._tables.files._delimited_output import write_delimited
from coensemble._tables.files._folder import ParquetFolder
from coensemble._tables.files._json_lines import JsonLinesFile, write_json_lines
from coensemble._tables.files._source import Source
from coensemble._utils.atomic import write_atomically
from coensemble._utils.errors import InputError
from coensemble._utils.scratch import scratch_folder

Format = Literal["csv", "tsv", "xlsx", "parquet", "jsonl", "arff"]

STANDARD_STREAM = Path("-")
_FORMATS: dict[str, Format] = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".xlsx": "xlsx",
    ".xlsm": "xlsx",
    ".parquet": "parquet",
    ".pq": "parquet",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "jsonl",
    ".arff": "arff",
}
_OPENINGS: dict[bytes, Format] = {
    rb"PK\x03\x04": "xlsx",
    rb"PAR1": "parquet",
    rb"\s*\{": "jsonl",
    rb"(?i)(\s*+%[^\r\n]*+)*+\s*@relation\s": "arff",
}


def format_of(path: Path) -> Format | None:
    """The format that the file's extension stands for, if any."""
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix in (".xls", ".xlsb", ".ods", ".numbers"):
        raise InputError(f"{suffix} files such as {path} are not supported; use .xlsx or .csv.")
    return _FORMATS.get(suffix)


def _format_by_content(source: Source) -> Format:
    with source.open() as file:
        start = file.read(1 << 16).removeprefix(b"\xef\xbb\xbf")
    return next((kind for opening, kind in _OPENINGS.items() if re.match(opening, start)), "csv")


@contextmanager
def open_table(
    path: Path, wanted: Sequence[str], sheet: str | None = None, encoding: str | None = None
) -> Iterator[TableFile]:
    """Open a file, a folder or `-`. The header is the row with the `wanted` columns."""
    if path.is_dir():
        yield ParquetFolder(Source(path, str(path)))
        return
    with ExitStack() as stack:
        source = Source(path, "standard input" if path == STANDARD_STREAM else str(path), encoding)
        if path == STANDARD_STREAM or path.is_fifo():
            # A table is read twice, once to learn from it and once to copy it.
            copy = stack.enter_context(scratch_folder()) / "table"
            stream = sys.stdin.buffer if path == STANDARD_STREAM else open(path, "rb")  # noqa: SIM115
            with stream, open(copy, "wb") as file:
                shutil.copyfileobj(stream, file)
            source = Source(copy, source.name, encoding)
        try:
            yield _reader(source, format_of(path) or _format_by_content(source), wanted, sheet)
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise InputError(f"{source.name} is damaged or cut short: {error}.") from error


def _reader(source: Source, kind: Format, wanted: Sequence[str], sheet: str | None) -> TableFile:
    # The Excel and Parquet libraries are slow to import, and most runs need neither.
    table: TableFile
    if kind == "xlsx":
        from coensemble._tables.files._excel import ExcelFile

        table = ExcelFile(source, wanted, sheet)
    elif kind == "parquet":
        from coensemble._tables.files._parquet import ParquetFile

        table = ParquetFile(source)
    elif kind in ("jsonl", "arff"):
        table = JsonLinesFile(source) if kind == "jsonl" else ArffFile(source)
    else:
        table = DelimitedFile(source, wanted)
    table.format = kind
    return table


@contextmanager
def destination(path: Path) -> Iterator[Any]:
    if path == STANDARD_STREAM:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    with write_atomically(path) as out:
        if path.suffix.lower() == ".gz":
            with gzip.GzipFile("", "wb", 6, out, mtime=0) as compressed:
                yield compressed
        else:
            yield out


def check_conversion(source: Path | None, output: Path) -> None:
    """Refuse an `output` whose extension would contradict its content, which Excel does not open.

    `source` is the file that is copied, or None for a new table. A pipe is not looked into.
    """
    if format_of(output) != "xlsx" or (source and (source == STANDARD_STREAM or source.is_fifo())):
        return
    has_macros = False
    if source is not None and zipfile.is_zipfile(source):
        # What is wrong with a damaged workbook is for its reader to say.
        with (
            suppress(KeyError, zipfile.BadZipFile, zlib.error),
            zipfile.ZipFile(source) as archive,
            archive.open("[Content_Types].xml") as types,
        ):
            has_macros = b"sheet.macroEnabled.main" in types.read(1 << 22)
    is_xlsm = output.name.lower().removesuffix(".gz").endswith(".xlsm")
    if has_macros and not is_xlsm:
        raise InputError(f"Cannot write {output}: the workbook is macro-enabled. Use .xlsm.")
    if is_xlsm and not has_macros:
        raise InputError(
            f"Cannot write {output}: only a copy of a macro-enabled workbook can be .xlsm. "
            "Use .xlsx."
        )


def write_frames(
    frames: Iterable[pd.DataFrame], path: Path, choices: Mapping[str, list[Any]] | None = None
) -> list[str]:
    """Write a new table in the format of the extension, or else as CSV. Return notes on it.

    In a workbook, the columns that have `choices` offer them in a drop-down list.
    """
    check_conversion(None, path)
    kind = format_of(path)
    with destination(path) as out:
        if kind == "xlsx":
            from coensemble._tables.files._excel import write_excel

            write_excel(out, frames, choices or {})
        elif kind == "parquet":
            from coensemble._tables.files._parquet_output import write_parquet

            write_parquet(out, frames)
        elif kind == "jsonl":
            write_json_lines(out, frames)
        else:
            return write_delimited(out, frames, "\t" if kind == "tsv" else ",")
    return []


def write_edited(table: TableFile, edits: Edits, path: Path) -> None:
    """Write `table` with `edits`, in its own format unless the extension asks for another."""
    if format_of(path) in (None, table.format) and table.format not in ("arff", "folder"):
        check_conversion(table.source.path, path)
        with destination(path) as out:
            table.write(out, edits)
    else:
        table.notes += write_frames((_edit_frame(frame, edits) for frame in table.chunks()), path)


def _edit_frame(frame: pd.DataFrame, edits: Edits) -> pd.DataFrame:
    for name, values in edits.next_columns(len(frame)).items():
        new = pd.Series(values, index=frame.index, dtype=object)
        merged = new.where(new.notna(), frame[name].astype(object)) if name in frame else new
        frame[name] = merged.where(new != "", None)
    return frame
