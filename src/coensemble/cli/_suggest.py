"""`coensemble suggest`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from coensemble._evidence import CHOSEN, RANDOM
from coensemble._evidence.report import progress_sentence
from coensemble._tables.files import STANDARD_STREAM, check_conversion, format_of, write_frames
from coensemble._tables.labels import NO_TAGS
from coensemble._utils.errors import InputError
from coensemble._utils.typing import Array
from coensemble.auto._multi_output import take_turns
from coensemble.cli._input import Input, read_inputs
from coensemble.cli._learn import check_target, make_labelers
from coensemble.cli._options import Labeling, Learning, Reading
from coensemble.cli._paths import check_outputs
from coensemble.cli._terminal import name_of, progress_bar, say
from coensemble.cli._verdict import command_line
from coensemble.labeling._answers import CANT_TELL, Answer
from coensemble.labeling._file import Names, answers_frame, read_answers, side_by_side


def run(
    reading: Reading,
    labelings: list[Labeling],
    learning: Learning,
    n: int,
    output: Path,
    random: bool,
) -> None:
    check_outputs(output, [], [reading.table, labelings[0].unlabeled, *labelings[0].answers])
    check_conversion(None, output)
    with read_inputs(reading, labelings, learning.seed, needs_labels=False) as inputs:
        file, labelings = inputs[0].file, [data.labeling for data in inputs]
        names = [Names.beside(data.target, file.names) for data in inputs]
        for data, its_names in zip(inputs, names, strict=True):
            _keep_answers(output, its_names)
            check_target(data, needs_gaps=True)
        with progress_bar() as progress:
            labelers = make_labelers(learning, list(map(only_asking_the_file, inputs)), progress)
    rows = take_turns([each.ask(n, random=random) for each in labelers], n)
    frames = [_questions(*target, rows) for target in zip(inputs, labelers, names, strict=True)]
    choices = {
        data.target: [*labeler.answers.classes.tolist(), CANT_TELL]
        for data, labeler in zip(inputs, labelers, strict=True)
        if data.labels.task == "classification"
    }
    notes = write_frames([side_by_side(frames, list(inputs[0].X.columns))], output, choices)
    lines = [note for data in inputs for note in data.notes] + file.notes + notes
    for data, labeler in zip(inputs, labelers, strict=True):
        lines.append(f"{data.target}: " * (len(inputs) > 1) + progress_sentence(labeler.summary_))
    lines.append(f"Wrote {len(rows):,} rows to {name_of(output)}")
    if output != STANDARD_STREAM:
        command = command_line("label", reading, labelings, "--answers", output)
        columns = (
            f"column{'s' * (len(inputs) > 1)} {', '.join(repr(data.target) for data in inputs)}"
        )
        no_tags = f" (write {NO_TAGS} where no tag applies)" * any(each.tags for each in labelings)
        lines.append(f"Next: fill in its {columns}{no_tags}, then run {command}")
    say(lines, [output])


def _questions(data: Input, labeler: Any, names: Names, rows: Array) -> pd.DataFrame:
    """Return one target's lines. A row that is asked for another target keeps its label."""
    labeled, origins = labeler.answers.labeled, [each or CHOSEN for each in labeler.origins(rows)]
    labels = [data.spell(labeled[row].label) if row in labeled else None for row in rows.tolist()]
    is_hidden = pd.Series([each == RANDOM for each in origins]) | pd.notna(labels)
    guesses = labeler.guess(rows).reset_index(drop=True).mask(is_hidden, axis=0)
    shown = {"guess": guesses["guess"].map(labeler.answers.spell)}
    if not data.labels.is_numbers:
        shown["guess_confidence"] = guesses["confidence"].round(4)
    return answers_frame(data.X.iloc[rows], names, labels, origins, shown)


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
