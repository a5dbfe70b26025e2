"""The commands and their arguments. The work is imported late, so that `--help` is instant."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from coensemble import __version__
from coensemble._utils.errors import InputError
from coensemble.cli._options import Labeling, Learning, Reading

app = typer.Typer(
    help="Fill in the empty labels of a table, and show whether the unlabeled rows helped.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def _not_zero(jobs: int) -> int:
    if jobs == 0:
        raise InputError("--jobs cannot be 0. Give a number of cores, or -1 for all.")
    return jobs


Table = Annotated[
    Path,
    Argument(help="CSV, Excel, Parquet (file or folder), JSON Lines, ARFF, or -.", allow_dash=True),
]
Target = Annotated[
    list[str], Option("--target", "-t", metavar="COLUMN", help="The column of labels.")
]
Output = Annotated[
    Path | None,
    Option("--output", "-o", help="Where to write; - for stdout. Default: TABLE.labeled.EXT."),
]
Unlabeled = Annotated[
    Path | None, Option(help="A second table with the rows to fill; it is the one written out.")
]
NoLabel = Annotated[
    list[str] | None, Option(metavar="TEXT", help="A label that means 'no label', such as -1.")
]
KeepCase = Annotated[
    bool, Option("--keep-case", help="Keep labels such as Spam and spam, or near typos, apart.")
]
Sheet = Annotated[str | None, Option(metavar="NAME", help="The sheet of a workbook.")]
Encoding = Annotated[
    str | None, Option(metavar="NAME", help="The text encoding of the table, such as gbk.")
]
Decimal = Annotated[
    str | None, Option(metavar="MARK", help="The decimal mark, . or , where cells leave it open.")
]
DayFirst = Annotated[
    bool | None,
    Option("--day-first/--month-first", help="How to read 01/02/2024.", show_default=False),
]
Kinds = Annotated[
    list[str] | None,
    Option(metavar="COLUMN=KIND", help="Read a column as number, category, date, text or picture."),
]
Ignore = Annotated[list[str] | None, Option(metavar="COLUMN", help="Leave a column out.")]
Group = Annotated[
    str | None, Option(metavar="COLUMN", help="Keep rows with one value together in validation.")
]
TimeColumn = Annotated[
    str | None, Option(metavar="COLUMN", help="Validate on later rows, after earlier ones.")
]
Encoder = Annotated[
    str | None,
    Option(metavar="NAME|FOLDER|none", help="The pretrained encoder of text. Default: MiniLM."),
]
Seconds = Annotated[float, Option("--time", metavar="SECONDS", help="The limit for all learning.")]
Seed = Annotated[int, Option(min=0, max=2**32 - 1, metavar="N", help="One seed gives one result.")]
Jobs = Annotated[int, Option(metavar="N", callback=_not_zero, help="Cores to use; -1 is all.")]
MinConfidence = Annotated[
    float | None, Option(min=0, max=1, metavar="P", help="Leave less certain rows empty.")
]
MaxError = Annotated[
    float | None, Option(metavar="E", help="Leave rows empty until about this share is wrong.")
]
Probabilities = Annotated[bool, Option("--probabilities", help="Add a column for each class.")]
Sets = Annotated[
    float | None,
    Option(metavar="P", help="Add a set of classes that holds the truth in this share of rows."),
]
Interval = Annotated[
    float | None,
    Option(metavar="P", help="For numbers: the share of rows that the intervals hold (0.9)."),
]
Task = Annotated[
    str | None, Option(help="classification or regression. Default: decided from the labels.")
]
Cluster = Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler to work on.")]


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"coensemble {__version__}")
        raise typer.Exit


def _only(targets: list[str]) -> str:
    if len(set(targets)) > 1:
        raise InputError(
            f"--target names {' and '.join(targets)}, but a run fills one column. Run the command "
            "once for each, giving it the output of the run before."
        )
    return targets[0]


def _start_workers(jobs: int) -> None:
    """Let the workers do their imports, which take seconds, while this process does its own."""
    from coensemble._engines.executors import count_workers, start_workers

    start_workers(count_workers(jobs), "coensemble.auto")


@app.callback()
def _common(
    version: Annotated[
        bool, Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass


@app.command()
def demo(seed: Seed = 0) -> None:
    """Hide most labels of a real table, fill them in, and show the true accuracy."""
    from coensemble.cli._demo import run

    run(seed)


@app.command()
def label(
    table: Table,
    target: Target,
    output: Output = None,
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
    if cluster is None:
        _start_workers(jobs)
    from coensemble._model.filling import Filling
    from coensemble.cli._label import Outputs, run

    search = (supervised_only, metric, trials, candidate, checkpoint, recipe, networks)
    run(
        Reading(table, sheet, encoding, decimal, day_first),
        Labeling(_only(target), unlabeled, no_label or [], keep_case, task),
        Learning(
            seconds, seed, jobs, kind or [], ignore or [], group, time_column, encoder, *search
        ),
        Filling(min_confidence, max_error, probabilities, sets, interval),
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
    """List the rows whose labels would help most."""
    _start_workers(jobs)
    from coensemble.cli._suggest import run

    run(
        Reading(table, sheet, encoding, decimal, day_first),
        Labeling(_only(target), unlabeled, no_label or [], keep_case, task),
        Learning(seconds, seed, jobs, kind or [], ignore or [], group, time_column, encoder),
        n,
        output,
    )
