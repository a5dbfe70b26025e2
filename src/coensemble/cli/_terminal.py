"""What the commands show."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import typer

from coensemble._evidence.report import values_sentence
from coensemble._tables.files import STANDARD_STREAM
from coensemble._utils.spelling import listing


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


def column_lines(summary: dict[str, Any]) -> list[str]:
    groups: dict[str, list[str]] = {}
    for column in summary["columns"]:
        reason = f" ({column['reason']})" if column["reason"] else ""
        groups.setdefault(column["kind"] + reason, []).append(column["name"])
    for name, encoder in summary["encoders"].items():
        groups.setdefault(f"embedded by {encoder}", []).append(name)
    return ["Columns:", *(f"  {kind}: {listing(names)}" for kind, names in groups.items())]


def target_line(summary: dict[str, Any]) -> str:
    if summary["task"] == "regression":
        return values_sentence(summary)

    def share(each: dict[str, Any]) -> str:
        if each["share"] is None:
            return str(each["name"])[:40]
        bounds = each["share_interval"]
        interval = f" ({100 * bounds[0]:.0f}-{100 * bounds[1]:.0f}%)" if bounds else ""
        return f"{str(each['name'])[:40]}: {each['share']:.0%}{interval}"

    classes = sorted(summary["classes"], key=lambda each: -(each["share"] or 0))
    kind = "tags" if summary["task"] == "tags" else "classes"
    order = "" if classes[0]["share"] is None else ", by share of the table"
    return f"{len(classes):,} {kind}{order}: {listing(map(share, classes), 10)}"
