"""Starting the review page, and learning behind it until the command is stopped."""

import re
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import typer
from filelock import FileLock, Timeout

from coensemble._utils.atomic import check_writable
from coensemble._utils.errors import InputError
from coensemble._utils.spelling import name_key
from coensemble.cli._options import Labeling, Learning, Reading
from coensemble.cli.review._server import Server


def answers_path(reading: Reading, target: str) -> Path:
    """Return the file that keeps a table's answers, such as `tickets.csv.topic.answers.csv`."""
    table = reading.table.resolve()
    parts = [re.sub(r"\W", "_", name_key(name))[:40] for name in (reading.sheet, target) if name]
    return table.with_name(".".join([table.name, *parts, "answers.csv"]))


@contextmanager
def _alone_with(answers: Path) -> Iterator[None]:
    """Keep a second server away. The system releases the lock however this process ends."""
    check_writable(answers)
    path = answers.with_name(f".{answers.name}.lock")
    try:
        held = FileLock(path, timeout=0).acquire()
    except Timeout as error:
        raise InputError(
            f"Another coensemble review is using {answers}. Go on in its page, or stop it first."
        ) from error
    with held:
        try:
            yield
        finally:
            with suppress(OSError):
                path.unlink()


def run(
    reading: Reading,
    labeling: Labeling,
    learning: Learning,
    output: Path | None,
    port: int,
    *,
    opens_browser: bool,
) -> None:
    if Path("-") in (reading.table, output):
        raise InputError("review reads and writes files, and cannot use - for either.")
    if not (reading.table.is_file() or reading.table.is_dir()):
        raise InputError(f"There is no file {reading.table}.")
    answers = answers_path(reading, labeling.target)
    with _alone_with(answers):
        server = Server(port)
        server.start()
        typer.echo(f"Open {server.address}")
        if opens_browser:
            threading.Thread(target=webbrowser.open, args=[server.address], daemon=True).start()
        from coensemble.cli.review._review import Review

        labeling = replace(labeling, own_answers=answers)
        server.review = review = Review(reading, labeling, learning, output, server.report_progress)
        typer.echo("\n".join([*review.notes, f"Answers are kept in {answers}. Stop with Ctrl-C."]))
        with suppress(KeyboardInterrupt):
            for note in review.encode_more():
                typer.echo(note)
            review.session.keep_learning()
    typer.echo("Stopped. The same command goes on where you left off.")
