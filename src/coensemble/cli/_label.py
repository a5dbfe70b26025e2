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
from coensemble._evidence.report import accuracy_sentence, gain_sentence, page
from coensemble._model.filling import Filling, Job, Known
from coensemble._tables.files import STANDARD_STREAM, check_conversion, destination
from coensemble._utils.atomic import check_new_folder
from coensemble._utils.errors import InputError
from coensemble._utils.typing import Array
from coensemble.cli._input import Input, read_inputs
from coensemble.cli._learn import fit, make_models
from coensemble.cli._options import Labeling, Learning, Reading
from coensemble.cli._paths import check_outputs, default_output, is_folder_job
from coensemble.cli._terminal import name_of, progress_bar, say
from coensemble.cli._verdict import column_lines, doubts_line, next_step, target_line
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
        answers[row] = data.spell(y[row])
    known = Known(data.positions, data.n_rows, model.row_outputs_[own], y[own], answers[own])
    similar = partial(_similar_rows, model, data) if filling.explain else None
    return Job(model.predictor_, data.target, filling, [], data.conventions, known, similar)


def _similar_rows(model: Any, data: Input, rows: pd.DataFrame) -> Array:
    numbers, labels = data.X.index.to_numpy(), data.labels.y
    texts = (
        "; ".join(f"row {numbers[row]}: {data.spell(labels[row])}" for row in near)
        for near in model.similar_rows(rows)
    )
    return np.fromiter(texts, object)


@dataclass(frozen=True, eq=False)
class Filled:
    """A target that has been written, the model that filled it, and what became of its rows."""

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

    def details(self) -> list[str]:
        """Return how the labels were read, and what the fit has to say."""
        summary = self.summary
        warnings = (f"Warning: {each}" for each in summary["fallbacks"])
        return [target_line(summary), gain_sentence(summary), *summary["notes"], *warnings]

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


def report_of(targets: list[Filled]) -> str:
    return page([each.model.report_part(each.data.X.index, each.summary) for each in targets])


def fill(
    reading: Reading,
    labelings: list[Labeling],
    learning: Learning,
    filling: Filling,
    outputs: Outputs,
    progress: Any,
    client: Any = None,
) -> tuple[Any, list[Filled]]:
    """Read the table, fit and write it, to paths that have been checked.

    Return the model of all targets, and what became of each.
    """
    assert outputs.table is not None
    with read_inputs(reading, labelings, learning.seed) as inputs:
        filling.check_for([data.labels.task for data in inputs])
        models = make_models(learning, inputs)
        if outputs.model is not None:
            models[0].check_saveable()
        whole, models = fit(models, inputs, progress, client)
        jobs = [_make_job(*pair, filling) for pair in zip(models, inputs, strict=True)]
        counts = write(jobs, inputs[0].file, outputs.table, learning.jobs, client)
        return whole, list(map(Filled, models, inputs, jobs, counts))


def run(
    reading: Reading,
    labelings: list[Labeling],
    learning: Learning,
    filling: Filling,
    outputs: Outputs,
    cluster: str | None,
) -> None:
    outputs = check_paths(reading, labelings[0], outputs)
    with connect(cluster) as client, progress_bar() as progress:
        model, targets = fill(reading, labelings, learning, filling, outputs, progress, client)
    if outputs.model is not None:
        model.save(outputs.model)
    if outputs.report is not None:
        _write_text(outputs.report, report_of(targets))
    if outputs.json is not None:
        plain = {each.data.target: _with_row_numbers(each.summary, each.data) for each in targets}
        content = {"targets": plain} if targets[1:] else plain[targets[0].data.target]
        _write_text(outputs.json, json.dumps(content, indent=2) + "\n")
    written = [
        path for path in (outputs.table, outputs.model, outputs.report, outputs.json) if path
    ]
    first = targets[0]
    lines = column_lines(first.summary)
    if targets[1:]:
        lines += first.data.file.notes
        for each in targets:
            lines += [
                "",
                f"{each.data.target}:",
                *(f"  {s}" for s in [*each.details(), *each.verdict()]),
            ]
        lines.append("")
    else:
        lines += [*first.details(), *first.data.file.notes, "", *first.verdict()]
    advice = next_step([(each.summary, each.data.labeling) for each in targets], reading)
    say([*lines, f"Wrote {', '.join(map(name_of, written))}", advice], written)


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
