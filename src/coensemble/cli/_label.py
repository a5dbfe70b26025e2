"""`coensemble label`."""

import json
from collections import Counter
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from coensemble._engines.executors import connect
from coensemble._evidence.report import accuracy_sentence, gain_sentence
from coensemble._model.filling import Filling, Job, Known
from coensemble._tables.files import STANDARD_STREAM, check_conversion, destination
from coensemble._utils.atomic import check_new_folder
from coensemble._utils.errors import InputError
from coensemble._utils.typing import Array
from coensemble.cli._input import Input, read_input
from coensemble.cli._learn import fit, make_model
from coensemble.cli._options import Labeling, Learning, Reading
from coensemble.cli._paths import check_outputs, default_output, is_folder_job
from coensemble.cli._terminal import column_lines, name_of, progress_bar, say, target_line
from coensemble.cli._verdict import doubts_line, next_step
from coensemble.cli._write import write


@dataclass(frozen=True)
class Outputs:
    table: Path | None
    model: Path | None
    report: Path | None
    json: Path | None


def check_paths(reading: Reading, labeling: Labeling, outputs: Outputs) -> Outputs:
    """Return the outputs with the table's name settled, if all of them can be written."""
    source = labeling.unlabeled or reading.table
    output = outputs.table or default_output(source)
    if outputs.model == STANDARD_STREAM:
        raise InputError("--save needs the name of a file.")
    inputs = [reading.table, labeling.unlabeled, *labeling.answers, labeling.own_answers]
    check_outputs(output, [outputs.model, outputs.report, outputs.json], inputs)
    check_conversion(source, output)
    if is_folder_job(source, output):
        check_new_folder(output)
    return replace(outputs, table=output)


def _make_job(model: Any, data: Input, filling: Filling) -> Job:
    """Return how to fill the file of `data` with a model that was fitted to it."""
    answers, y, own = np.full(len(data.X), None), data.labels.y, slice(data.start, None)
    for row in (row for row, each in data.answers.items() if each.label is not None):
        answers[row] = int(y[row]) if data.labels.is_numbers and y[row] % 1 == 0 else y[row]
    known = Known(data.positions, data.n_rows, model.row_outputs_[own], y[own], answers[own])
    similar = partial(_similar_rows, model, data.X.index.to_numpy(), y) if filling.explain else None
    return Job(model.predictor_, data.target, filling, [], data.conventions, known, similar)


def _similar_rows(model: Any, numbers: Array, labels: Array, rows: pd.DataFrame) -> Array:
    texts = (
        "; ".join(f"row {numbers[row]}: {labels[row]}" for row in near)
        for near in model.similar_rows(rows)
    )
    return np.fromiter(texts, object)


@dataclass(frozen=True, eq=False)
class Filled:
    """A table that has been written, the model that filled it, and what became of its rows."""

    model: Any
    data: Input
    job: Job
    counts: Counter[Any]

    @property
    def summary(self) -> dict[str, Any]:
        """The model's summary, with the rows counted as they were written."""
        summary, counts = self.model.summary_, self.counts
        summary = summary | {
            "target": self.data.target,
            "notes": list(dict.fromkeys([*summary["notes"], *self.data.notes])),
            "rows": summary["rows"] | {name: counts[name] for name in ("filled", "abstained")},
        }
        if "classes" in summary:
            classes = enumerate(summary["classes"])
            summary["classes"] = [each | {"filled": counts[position]} for position, each in classes]
        return summary

    def report(self) -> str:
        return self.model.to_html(self.data.X.index, summary=self.summary)

    def verdict(self) -> list[str]:
        """Return what was filled, how accurate it is, and what is doubtful."""
        summary = self.summary
        lines = [
            f"{self.job.describe(self.counts)}, from {summary['rows']['labeled']:,} given labels.",
            self.job.why_empty(),
            accuracy_sentence(summary),
            doubts_line(summary, self.counts, self.data.X.index),
        ]
        return list(filter(None, lines))


def fill(
    reading: Reading,
    labeling: Labeling,
    learning: Learning,
    filling: Filling,
    outputs: Outputs,
    progress: Any,
    client: Any = None,
) -> Filled:
    """Read the table, fit a model and write the filled table, to paths that have been checked."""
    assert outputs.table is not None
    with read_input(reading, labeling, learning.seed) as data:
        filling.check_for(numbers=data.labels.is_numbers)
        model = make_model(learning, data)
        if outputs.model is not None:
            model.check_saveable()
        fit(model, data, labeling, progress, client=client)
        job = _make_job(model, data, filling)
        return Filled(model, data, job, write(job, data.file, outputs.table, learning.jobs, client))


def run(
    reading: Reading,
    labeling: Labeling,
    learning: Learning,
    filling: Filling,
    outputs: Outputs,
    cluster: str | None,
) -> None:
    outputs = check_paths(reading, labeling, outputs)
    with connect(cluster) as client, progress_bar() as progress:
        filled = fill(reading, labeling, learning, filling, outputs, progress, client)
    summary, data = filled.summary, filled.data
    if outputs.model is not None:
        filled.model.save(outputs.model)
    if outputs.report is not None:
        _write_text(outputs.report, filled.report())
    if outputs.json is not None:
        _write_text(outputs.json, json.dumps(_with_row_numbers(summary, data), indent=2) + "\n")
    written = [
        path for path in (outputs.table, outputs.model, outputs.report, outputs.json) if path
    ]
    details = [*column_lines(summary), target_line(summary), gain_sentence(summary)]
    details += [
        *summary["notes"],
        *data.file.notes,
        *(f"Warning: {s}" for s in summary["fallbacks"]),
    ]
    wrote = f"Wrote {', '.join(map(name_of, written))}"
    say([*details, "", *filled.verdict(), wrote, next_step(summary, reading, labeling)], written)


def _write_text(path: Path, text: str) -> None:
    with destination(path) as out:
        out.write(text.encode())


def _with_row_numbers(summary: dict[str, Any], data: Input) -> dict[str, Any]:
    """Return the summary with the file's row numbers in place of positions."""
    numbers, warnings = data.X.index, summary["warnings"]
    suspects = [each | {"row": int(numbers[each["row"]])} for each in warnings["suspect_labels"]]
    unfamiliar = numbers[warnings["unfamiliar_rows"]].tolist()
    return summary | {
        "warnings": warnings | {"suspect_labels": suspects, "unfamiliar_rows": unfamiliar},
    }
