"""The commands and their arguments. The work is imported late, so that `--help` is instant."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from coensemble import __version__
from coensemble._utils.errors import InputError
from coensemble.cli._options import Labeling, Learning, Reading, for_targets
from coensemble.cli._parameters import (
    Answers,
    Classes,
    Cluster,
    DayFirst,
    Decimal,
    Encoder,
    Encoding,
    Group,
    Ignore,
    Interval,
    Jobs,
    KeepCase,
    Kinds,
    MaxError,
    MinConfidence,
    NoBrowser,
    NoLabel,
    Output,
    Port,
    Positive,
    Probabilities,
    Recall,
    Seconds,
    Seed,
    Sets,
    Sheet,
    Table,
    Tags,
    Target,
    Task,
    TimeColumn,
    Unlabeled,
)

app = typer.Typer(
    help="Fill in the empty labels of a table, and show whether the unlabeled rows helped.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"coensemble {__version__}")
        raise typer.Exit


def _load_search() -> None:
    """Import the search, and have numba load the rest of itself, which a first call does."""
    import numpy as np

    import coensemble.auto  # noqa: F401
    from coensemble._utils.neighbors import nearest

    nearest(np.zeros((1, 1)), np.zeros((1, 1)), 1)


def _start_workers(jobs: int) -> None:
    """Start the workers first, so that the search need not wait seconds for their imports."""
    from coensemble._engines.executors import count_workers, start_workers

    start_workers(count_workers(jobs), _load_search)


@app.callback()
def _common(
    version: Annotated[
        bool, Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass


@app.command()
def demo(
    seed: Seed = 0,
    review: Annotated[bool, Option("--review", help="Try the review page instead.")] = False,
    port: Port = 0,
    no_browser: NoBrowser = False,
) -> None:
    """Hide most labels of a real table, fill them in, and show the true accuracy."""
    if review:
        from coensemble.cli.review._demo import run_demo

        return run_demo(seed, port, opens_browser=not no_browser)
    from coensemble.cli._demo import run

    run(seed)


@app.command()
def review(
    table: Table,
    target: Target,
    classes: Classes = None,
    positive: Positive = None,
    recall: Recall = None,
    tags: Tags = None,
    output: Output = None,
    answers: Answers = None,
    port: Port = 0,
    no_browser: NoBrowser = False,
    seconds: Seconds = 60,
    seed: Seed = 0,
    jobs: Jobs = -1,
    task: Task = None,
    no_label: NoLabel = None,
    keep_case: KeepCase = False,
    kind: Kinds = None,
    ignore: Ignore = None,
    group: Group = None,
    time_column: TimeColumn = None,
    encoder: Encoder = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
    day_first: DayFirst = None,
) -> None:
    """Label in the browser, a keystroke a row, while a model learns the rest."""
    common = Labeling("", None, no_label or [], keep_case, None, answers or [], recall=recall)
    labelings = for_targets(
        target, common, task=task, classes=classes, positive=positive, tags=tags
    )
    if len(labelings) > 1:
        raise InputError(
            "review asks about one target at a time. Run it for each, then give label all the "
            "targets and their files of answers."
        )
    from coensemble.cli.review._run import run

    run(
        Reading(table, sheet, encoding, decimal, day_first),
        labelings[0],
        Learning(seconds, seed, jobs, kind or [], ignore or [], group, time_column, encoder),
        output,
        port,
        opens_browser=not no_browser,
    )


@app.command()
def label(
    table: Table,
    target: Target,
    output: Output = None,
    answers: Answers = None,
    classes: Classes = None,
    positive: Positive = None,
    tags: Tags = None,
    explain: Annotated[bool, Option("--explain", help="Add the reason for each guess.")] = False,
    save: Annotated[Path | None, Option(metavar="MODEL", help="Keep the model.")] = None,
    report: Annotated[Path | None, Option(metavar="FILE.html", help="Write a report.")] = None,
    json: Annotated[Path | None, Option(metavar="FILE", help="Write the summary as JSON.")] = None,
    seconds: Seconds = 60,
    trials: Annotated[
        int | None, Option(min=0, metavar="N", help="Tune this many models, for a longer search.")
    ] = None,
    metric: Annotated[
        str, Option(help="Or balanced_accuracy, f1_macro, log_loss, roc_auc.")
    ] = "accuracy",
    candidate: Annotated[
        list[str] | None, Option(metavar="MODULE:NAME", help="Also try an estimator of your own.")
    ] = None,
    recipe: Annotated[str, Option(help="Or thesis, for the published method.")] = "default",
    networks: Annotated[bool, Option("--networks", help="Also try neural networks.")] = False,
    seed: Seed = 0,
    jobs: Jobs = -1,
    supervised_only: Annotated[
        bool, Option("--supervised-only", help="Learn from the labeled rows alone.")
    ] = False,
    min_confidence: MinConfidence = None,
    max_error: MaxError = None,
    probabilities: Probabilities = False,
    sets: Sets = None,
    interval: Interval = None,
    task: Task = None,
    cluster: Cluster = None,
    checkpoint: Annotated[
        Path | None, Option(metavar="FOLDER", help="Keep the search here, to resume after a kill.")
    ] = None,
    unlabeled: Unlabeled = None,
    no_label: NoLabel = None,
    keep_case: KeepCase = False,
    kind: Kinds = None,
    ignore: Ignore = None,
    group: Group = None,
    time_column: TimeColumn = None,
    encoder: Encoder = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
    day_first: DayFirst = None,
) -> None:
    """Fill in the empty labels of a table."""
    common = Labeling("", unlabeled, no_label or [], keep_case, None, answers or [])
    labelings = for_targets(
        target, common, task=task, classes=classes, positive=positive, tags=tags
    )
    if cluster is None:
        _start_workers(jobs)
    from coensemble._model.filling import Filling
    from coensemble.cli._label import Outputs, run

    search = (supervised_only, metric, trials, candidate, checkpoint, recipe, networks)
    run(
        Reading(table, sheet, encoding, decimal, day_first),
        labelings,
        Learning(
            seconds, seed, jobs, kind or [], ignore or [], group, time_column, encoder, *search
        ),
        Filling(min_confidence, max_error, probabilities, sets, interval, explain),
        Outputs(output, save, report, json),
        cluster,
    )


@app.command()
def predict(
    model: Annotated[Path, Argument(help="A file from label --save.")],
    table: Table,
    output: Output = None,
    min_confidence: MinConfidence = None,
    max_error: MaxError = None,
    probabilities: Probabilities = False,
    sets: Sets = None,
    interval: Interval = None,
    cluster: Cluster = None,
    no_label: NoLabel = None,
    encoder: Annotated[
        str | None, Option(metavar="FOLDER", help="A copy of the model's pretrained encoder.")
    ] = None,
    jobs: Jobs = -1,
    sheet: Sheet = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
    day_first: DayFirst = None,
) -> None:
    """Label new rows with a saved model."""
    from coensemble._model.filling import Filling
    from coensemble.cli._predict import run

    reading = Reading(table, sheet, encoding, decimal, day_first)
    filling = Filling(min_confidence, max_error, probabilities, sets, interval)
    run(model, reading, filling, no_label or [], jobs, output, cluster, encoder)


@app.command()
def suggest(
    table: Table,
    target: Target,
    n: Annotated[int, Option("-n", min=1, metavar="N", help="How many rows.")] = 10,
    output: Annotated[Path, Option("--output", "-o", help="Where to write.")] = Path("-"),
    answers: Answers = None,
    classes: Classes = None,
    positive: Positive = None,
    recall: Recall = None,
    tags: Tags = None,
    random: Annotated[
        bool, Option("--random", help="Draw all rows at random, to measure the accuracy.")
    ] = False,
    seconds: Seconds = 60,
    seed: Seed = 0,
    jobs: Jobs = -1,
    task: Task = None,
    unlabeled: Unlabeled = None,
    no_label: NoLabel = None,
    keep_case: KeepCase = False,
    kind: Kinds = None,
    ignore: Ignore = None,
    group: Group = None,
    time_column: TimeColumn = None,
    encoder: Encoder = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
    day_first: DayFirst = None,
) -> None:
    """List the rows whose labels would help most, in a file to fill in."""
    common = Labeling("", unlabeled, no_label or [], keep_case, None, answers or [], recall=recall)
    labelings = for_targets(
        target, common, task=task, classes=classes, positive=positive, tags=tags
    )
    from coensemble.cli._suggest import run

    run(
        Reading(table, sheet, encoding, decimal, day_first),
        labelings,
        Learning(seconds, seed, jobs, kind or [], ignore or [], group, time_column, encoder),
        n,
        output,
        random,
    )
