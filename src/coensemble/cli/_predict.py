"""`coensemble predict`."""

import os
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from coensemble import modelfile
from coensemble._spelling import find_name, fold
from coensemble.cli._fill import Filler, refuse_own_output
from coensemble.cli._options import Filling, Reading
from coensemble.cli._paths import check_outputs, default_output
from coensemble.cli._target import read_target
from coensemble.cli._terminal import name_of, say
from coensemble.files import Edits, open_table, write_edited
from coensemble.tables import Conventions, Encoder


def run(
    model: Path,
    reading: Reading,
    filling: Filling,
    no_label: list[str],
    jobs: int,
    output: Path | None,
) -> None:
    output = output or default_output(reading.table)
    check_outputs(output, [], [model, reading.table])
    saved = modelfile.read(model)
    predictor, encoder = saved.predictor, saved.predictor.encoder
    if not isinstance(encoder, Encoder):
        raise ValueError(f"{model} was fitted to a sparse matrix; use it from Python.")
    with open_table(reading.table, [c.name for c in encoder.columns], reading.sheet) as file:
        target = find_name(saved.target or "label", file.names) or saved.target or "label"
        refuse_own_output(target, file.names)
        chunks = file.chunks()
        first = next(chunks, None)
        if first is None:
            raise ValueError(f"{file.source.name} has a header but no rows.")
        conventions = Conventions(reading.decimal, reading.day_first)
        predictor = replace(predictor, encoder=encoder.for_file(first, conventions))
        filler = Filler(predictor, target, filling, with_source=False)
        n_threads = jobs if jobs > 0 else os.cpu_count() or 1

        def rows(chunk: pd.DataFrame) -> Iterator[tuple[Any, ...]]:
            proba, given = predictor.predict_proba(chunk, n_threads), np.full(len(chunk), None)
            if target in chunk:
                given = read_target(chunk[target], no_label, predictor.classes)
                known = pd.notna(given)
                keys = np.array([fold(str(label)) for label in predictor.classes])
                proba[known] = np.array([fold(str(v)) for v in given[known]], str)[:, None] == keys
            return filler.rows(proba, given)

        all_rows = chain.from_iterable(map(rows, chain([first], chunks)))
        write_edited(file, Edits(filler.columns, all_rows), output)
    say([f"{filler.describe()}.", f"Wrote {name_of(output)}"], [output])
