"""What the commands show."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import typer

from coensemble._tables.files import STANDARD_STREAM


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    """A bar on a terminal; in a log, one line per stage."""
    if not sys.stderr.isatty():
        seen = set()

        def announce(stage: str, done: int, total: int) -> None:
            if stage not in seen:
                seen.add(stage)
                typer.echo(f"{stage}...", err=True)

        yield announce
        return
    from rich import progress
    from rich.console import Console

    columns: list[Any] = ["{task.description}", progress.BarColumn(), progress.TimeElapsedColumn()]
    with progress.Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
    ) as bar:
        task = bar.add_task("Reading the columns", total=None)
        yield lambda stage, done, total: bar.update(
            task, description=stage, completed=done, total=total + 1
        )


def say(lines: Sequence[str], outputs: Sequence[Path | None]) -> None:
    """Print to standard output, unless data goes there."""
    is_taken = any(
        str(path) in (str(STANDARD_STREAM), "/dev/stdout", "/dev/fd/1") for path in outputs
    )
    typer.echo("\n".join(lines), err=is_taken)


def name_of(path: Path) -> str:
    return "standard output" if path == STANDARD_STREAM else str(path)
