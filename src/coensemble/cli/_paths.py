"""Where output goes, checked before any work is done."""

from collections.abc import Iterable
from itertools import count
from pathlib import Path

from coensemble._tables.files import STANDARD_STREAM, format_of
from coensemble._utils.atomic import check_writable
from coensemble._utils.errors import InputError
from coensemble._utils.scratch import reserve


def default_output(table: Path) -> Path:
    """Reserve an unused name beside `table`, since an earlier output may have been edited."""
    if table == STANDARD_STREAM or not (table.is_file() or table.is_dir()):
        return STANDARD_STREAM
    table = table.resolve() if table.name in ("", "..") else table
    zipped = table.suffix if table.suffix.lower() == ".gz" else ""
    plain = Path(table.name.removesuffix(zipped))
    suffix = ".csv" if format_of(table) == "arff" else plain.suffix
    tags = ("labeled" if n == 1 else f"labeled-{n}" for n in count(1))
    paths = (table.with_name(f"{plain.stem}.{tag}{suffix}{zipped}") for tag in tags)
    return next(path for path in paths if reserve(path))


def _same_file(a: Path, b: Path) -> bool:
    if a.exists() and b.exists():
        return a.is_file() and a.samefile(b)
    return a.resolve() == b.resolve()


def is_folder_job(source: Path, output: Path) -> bool:
    """A folder is written as a folder, unless the output names a format of single files."""
    return source.is_dir() and output != STANDARD_STREAM and format_of(output) in (None, "parquet")


def check_outputs(
    table: Path, others: Iterable[Path | None], inputs: Iterable[Path | None]
) -> None:
    """Refuse outputs that cannot be written, or would replace an input or each other."""
    if format_of(table) == "arff":
        raise InputError(f"ARFF files such as {table} can be read but not written; use .csv.")
    outputs = [path for path in (table, *others) if path is not None]
    if outputs.count(STANDARD_STREAM) > 1:
        raise InputError("Only one output can go to standard output.")
    files = [path for path in outputs if path != STANDARD_STREAM]
    sources = [path for path in inputs if path not in (None, STANDARD_STREAM) and path]
    for position, path in enumerate(files):
        if any(_same_file(path, source) for source in sources):
            raise InputError(f"{path} is an input, which is never overwritten. Use another name.")
        if any(path.resolve().is_relative_to(source.resolve()) for source in sources):
            raise InputError(f"{path} is inside an input folder, which is never changed.")
        if any(_same_file(path, earlier) for earlier in files[:position]):
            raise InputError(f"Two outputs would both be written to {path}.")
        check_writable(path)
