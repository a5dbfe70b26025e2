"""`coensemble label`."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from coensemble._spelling import find_name
from coensemble.cli._fill import Filler
from coensemble.cli._learn import Input, fit, make_model, read_input
from coensemble.cli._options import Filling, Labeling, Learning, Reading
from coensemble.cli._paths import check_outputs, default_output
from coensemble.cli._terminal import class_line, column_lines, name_of, say
from coensemble.files import STANDARD_STREAM, Edits, destination, write_edited
from coensemble.report import accuracy_sentence, gain_sentence, warning_sentences


@dataclass(frozen=True)
class Outputs:
    table: Path | None
    model: Path | None
    report: Path | None
    json: Path | None


def run(
    reading: Reading, labeling: Labeling, learning: Learning, filling: Filling, outputs: Outputs
) -> None:
    output = outputs.table or default_output(labeling.unlabeled or reading.table)
    extras = [outputs.model, outputs.report, outputs.json]
    if outputs.model == STANDARD_STREAM:
        raise ValueError("--save needs the name of a file.")
    check_outputs(output, extras, [reading.table, labeling.unlabeled])
    with read_input(reading, labeling) as data:
        model = make_model(reading, learning)
        if outputs.model is not None:
            model.check_saveable()
        fit(model, data, labeling, needs_gaps=False)
        target = find_name(data.target, data.file.names) or data.target
        filler = Filler(model.predictor_, target, filling, with_source=True)
        rows = filler.rows(model.label_distributions_[data.start :], data.y[data.start :])
        write_edited(data.file, Edits(filler.columns, rows), output)
    summary, row_numbers = model.summary_, data.X.index
    if outputs.model is not None:
        model.save(outputs.model)
    if outputs.report is not None:
        _write_text(outputs.report, model.to_html(row_numbers))
    if outputs.json is not None:
        _write_text(outputs.json, json.dumps(_for_file(summary, data, filler), indent=2) + "\n")
    remarks = [*warning_sentences(summary, row_numbers), *summary["fallbacks"]]
    if summary["rows"]["unlabeled"] == 0:
        remarks.append(
            "Every row has a label. If some value means 'none', name it with --no-label."
        )
    say(
        [
            *column_lines(summary),
            *summary["notes"],
            f"{filler.describe()}, from {summary['rows']['labeled']:,} given labels.",
            class_line(summary),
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


def _for_file(summary: dict[str, Any], data: Input, filler: Filler) -> dict[str, Any]:
    """The summary with the file's row numbers in place of positions."""
    numbers, warnings = data.X.index, summary["warnings"]
    suspects = [each | {"row": int(numbers[each["row"]])} for each in warnings["suspect_labels"]]
    unfamiliar = numbers[warnings["unfamiliar_rows"]].tolist()
    counts = {"filled": int(filler.n_filled), "abstained": int(filler.n_abstained)}
    return summary | {
        "target": data.target,
        "rows": summary["rows"] | counts,
        "warnings": warnings | {"suspect_labels": suspects, "unfamiliar_rows": unfamiliar},
    }
