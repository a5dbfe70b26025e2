"""The arguments and options that several commands take, with their help."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from coensemble._utils.errors import InputError


def _not_zero(jobs: int) -> int:
    if jobs == 0:
        raise InputError("--jobs cannot be 0. Give a number of cores, or -1 for all.")
    return jobs


Table = Annotated[
    Path,
    Argument(help="CSV, Excel, Parquet (file or folder), JSON Lines, ARFF, or -.", allow_dash=True),
]
Target = Annotated[
    list[str],
    Option("--target", "-t", metavar="COLUMN", help="The column of labels; may be repeated."),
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
Seconds = Annotated[
    float, Option("--time", metavar="SECONDS", help="The limit for each target's learning.")
]
Seed = Annotated[int, Option(min=0, max=2**32 - 1, metavar="N", help="One seed gives one result.")]
Jobs = Annotated[int, Option(metavar="N", callback=_not_zero, help="Cores to use; -1 is all.")]
MinConfidence = Annotated[
    float | None, Option(min=0, max=1, metavar="P", help="Leave less certain rows empty.")
]
MaxError = Annotated[
    float | None, Option(metavar="E", help="Fill only rows of which at most this share is wrong.")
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
Positive = Annotated[
    list[str] | None, Option(metavar="CLASS", help="The one class to find; no other needs labels.")
]
Recall = Annotated[
    float | None, Option(metavar="P", help="The share of the positive rows that is enough (0.9).")
]
Tags = Annotated[
    list[str] | None, Option(metavar="SEPARATOR", help='Read each label as a set, such as "a; b".')
]
Task = Annotated[
    list[str] | None, Option(help="classification or regression. Default: decided from the labels.")
]
Answers = Annotated[
    list[Path] | None, Option(metavar="FILE", help="A file from suggest or review, with answers.")
]
Classes = Annotated[
    list[str] | None, Option(metavar="A,B", help="The classes, even those that have no label yet.")
]
Cluster = Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler to work on.")]
Port = Annotated[
    int, Option(min=0, max=65535, metavar="N", help="The page's port; 0 is any free one.")
]
NoBrowser = Annotated[bool, Option("--no-browser", help="Only print the page's address.")]
