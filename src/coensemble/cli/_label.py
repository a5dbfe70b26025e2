"""`coensemble label`."""

import json
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from coensemble._engines.executors import connect
from coensemble._evidence.report import accuracy_sentence, gain_sentence, warning_sentences
from coensemble._model.filling import Filling, Job, Known
from coensemble._tables.files import STANDARD_STREAM, check_conversion, destination
from coensemble._utils.atomic import check_new_folder
from coensemble._utils.errors import InputError
from coensemble.cli._input import Input, read_input
from coensemble.cli._learn import fit, make_model
from coensemble.cli._options import Labeling, Learning, Reading
from coensemble.cli._paths import check_outputs, default_output, is_folder_job
from coensemble.cli._terminal import column_lines, name_of, say, target_line
from coensemble.cli._write import write


@dataclass(frozen=True)
class Outputs:
    table: Path | None
    model: Path | None
    report: Path | None
    json: Path | None


def run(
    reading: Reading,
    labeling: Labeling,
    learning: Learning,
    filling: Filling,
    outputs: Outputs,
    cluster: str | None,
) -> None:
    source = labeling.unlabeled or reading.table
    output = outputs.table or default_output(source)
    extras = [outputs.model, outputs.report, outputs.json]
    if outputs.model == STANDARD_STREAM:
        raise InputError("--save needs the name of a file.")
    check_outputs(output, extras, [reading.table, labeling.unlabeled])
    check_conversion(source, output)
    if is_folder_job(source, output):
        check_new_folder(output)
    with connect(cluster) as client, read_input(reading, labeling, learning.seed) as data:
        filling.check_for(numbers=data.labels.is_numbers)
        model = make_model(learning, data)
        if outputs.model is not None:
            model.check_saveable()
        fit(model, data, labeling, needs_gaps=False, client=client)
        own = slice(data.start, None)
        known = Known(data.positions, data.n_rows, model.row_outputs_[own], data.labels.y[own])
        job = Job(
            model.predictor_, data.target, filling, data.labels.no_label, data.conventions, known
        )
        counts = write(job, data.file, output, learning.jobs, client)
    summary, row_numbers = _as_written(model.summary_, data, counts), data.X.index
    if outputs.model is not None:
        model.save(outputs.model)
    if outputs.report is not None:
        _write_text(outputs.report, model.to_html(row_numbers, summary=summary))
    if outputs.json is not None:
        _write_text(outputs.json, json.dumps(_with_row_numbers(summary, data), indent=2) + "\n")
    remarks = [*warning_sentences(summary, row_numbers), *summary["fallbacks"]]
    if summary["rows"]["unlabeled"] == 0:
        remarks.append(
            "Every row has a label. If some value means 'none', name it with --no-label."
        )
    say(
        [
            *column_lines(summary),
            *summary["notes"],
            *data.file.notes,
            f"{job.describe(counts)}, from {summary['rows']['labeled']:,} given labels.",
            target_line(summary),
            accuracy_sentence(summary),
            gain_sentence(summary),
            *(f"Warning: {remark}" for remark in remarks),
            f"Wrote {', '.join(name_of(path) for path in [output, *extras] if path)}",
        ],
        [output, *extras],
    )


def _write_text(path: Path, text: str) -> None:
    with destination(path) as out:
        out.write(text.encode())


def _as_written(summary: dict[str, Any], data: Input, counts: Counter[Any]) -> dict[str, Any]:
    """Return a copy of the model's summary that counts the rows as they were written."""
    summary = summary | {
        "target": data.target,
        "notes": list(dict.fromkeys([*summary["notes"], *data.notes])),
        "rows": summary["rows"] | {name: counts[name] for name in ("filled", "abstained")},
    }
    if "classes" in summary:
        classes = enumerate(summary["classes"])
        summary["classes"] = [each | {"filled": counts[position]} for position, each in classes]
    return summary


def _with_row_numbers(summary: dict[str, Any], data: Input) -> dict[str, Any]:
    """Return the summary with the file's row numbers in place of positions."""
    numbers, warnings = data.X.index, summary["warnings"]
    suspects = [each | {"row": int(numbers[each["row"]])} for each in warnings["suspect_labels"]]
    unfamiliar = numbers[warnings["unfamiliar_rows"]].tolist()
    return summary | {
        "warnings": warnings | {"suspect_labels": suspects, "unfamiliar_rows": unfamiliar},
    }
