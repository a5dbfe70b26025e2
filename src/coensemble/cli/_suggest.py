"""`coensemble suggest`."""

from pathlib import Path

import pandas as pd

from coensemble._evidence.report import accuracy_sentence
from coensemble._tables.files import check_conversion, write_frames
from coensemble.cli._input import read_input
from coensemble.cli._learn import fit, make_model
from coensemble.cli._options import Labeling, Learning, Reading
from coensemble.cli._paths import check_outputs
from coensemble.cli._terminal import name_of, say


def run(reading: Reading, labeling: Labeling, learning: Learning, n: int, output: Path) -> None:
    check_outputs(output, [], [reading.table, labeling.unlabeled])
    check_conversion(None, output)
    with read_input(reading, labeling, learning.seed) as data:
        model = make_model(learning, data)
        fit(model, data, labeling, needs_gaps=True)
    positions = model.suggest(n)
    rows = data.X.iloc[positions]
    guesses = {data.target: None, f"{data.target}_guess": model.transduction_[positions]}
    if not data.labels.is_numbers:
        confidence = model.label_distributions_[positions].max(axis=1)
        guesses[f"{data.target}_guess_confidence"] = confidence.round(4)
    number = "row"
    while number in rows.columns or number in guesses:
        number = f"table_{number}"
    table = pd.concat(
        [pd.DataFrame({number: rows.index, **guesses}), rows.reset_index(drop=True)], axis=1
    )
    notes = write_frames([table], output)
    lines = [accuracy_sentence(model.summary_), f"Wrote {len(table):,} rows to {name_of(output)}"]
    say(
        [*dict.fromkeys([*model.summary_["notes"], *data.notes]), *data.file.notes, *notes, *lines],
        [output],
    )
