"""`coensemble suggest`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from coensemble._evidence import RANDOM
from coensemble._evidence.report import progress_sentence
from coensemble._tables.files import STANDARD_STREAM, check_conversion, format_of, write_frames
from coensemble._utils.errors import InputError
from coensemble.cli._input import Input, read_input
from coensemble.cli._learn import check_target, make_labeler
from coensemble.cli._options import Labeling, Learning, Reading
from coensemble.cli._paths import check_outputs
from coensemble.cli._terminal import name_of, progress_bar, say
from coensemble.cli._verdict import command_line
from coensemble.labeling._answers import CANT_TELL, Answer
from coensemble.labeling._file import Names, answers_frame, read_answers


def run(
    reading: Reading, labeling: Labeling, learning: Learning, n: int, output: Path, random: bool
) -> None:
    check_outputs(output, [], [reading.table, labeling.unlabeled, *labeling.answers])
    check_conversion(None, output)
    with read_input(reading, labeling, learning.seed, needs_labels=False) as data:
        names = Names.beside(data.target, data.file.names)
        _keep_answers(output, names)
        check_target(data, needs_gaps=True)
        with progress_bar() as progress:
            labeler = make_labeler(learning, only_asking_the_file(data), labeling, progress)
    rows = labeler.ask(n, random=random)
    origins = labeler.origins(rows)
    guesses = labeler.guess(rows).reset_index(drop=True).mask(pd.Series(origins == RANDOM), axis=0)
    shown = {"guess": guesses["guess"]}
    choices: dict[str, list[Any]] = {}
    if not data.labels.is_numbers:
        shown["guess_confidence"] = guesses["confidence"].round(4)
        choices[data.target] = [*labeler.answers.classes.tolist(), CANT_TELL]
    table = answers_frame(data.X.iloc[rows], names, [None] * len(rows), origins, shown)
    notes = write_frames([table], output, choices)
    lines = [progress_sentence(labeler.summary_), f"Wrote {len(table):,} rows to {name_of(output)}"]
    if output != STANDARD_STREAM:
        command = command_line("label", reading, labeling, "--answers", output)
        lines.append(f"Next: fill in its column {data.target!r}, then run {command}")
    say([*data.notes, *data.file.notes, *notes, *lines], [output])


def only_asking_the_file(data: Input) -> Input:
    """Return the input with the unlabeled rows of a first file marked as not to be asked about."""
    rows = np.flatnonzero(pd.isna(data.labels.y[: data.start])).tolist()
    return replace(
        data, answers={row: Answer(None, data.origins[row]) for row in rows} | data.answers
    )


def _keep_answers(output: Path, names: Names) -> None:
    """Refuse to write over a file that somebody has filled in."""
    try:
        n_answers = (
            len(read_answers(output, names, []).lines)
            if output.is_file() and format_of(output)
            else 0
        )
    except InputError:
        return
    if n_answers:
        raise InputError(f"{output} holds {n_answers:,} answers already. Use another name.")
