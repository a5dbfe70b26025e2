"""How one target of a file is to be filled."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from coensemble._model.drift import DRIFT_ROWS, Drift, describe_drift
from coensemble._model.filling._cells import FILLERS, Filler
from coensemble._model.filling._options import Filling
from coensemble._model.filling._sample import read_sample
from coensemble._model.predictor import Ensemble
from coensemble._tables.columns import Conventions
from coensemble._tables.features import TableEncoder
from coensemble._tables.files import TableFile
from coensemble._utils.errors import InputError
from coensemble._utils.typing import Array


@dataclass(frozen=True, eq=False)
class Known:
    """The rows that were fitted to: their sorted positions among `n_rows`, outputs and labels.

    `answers` has the labels that are not in the table yet, and None for the other rows.
    """

    positions: Array
    n_rows: int
    outputs: Array
    given: Array
    answers: Array

    def among(self, start: int, n_rows: int) -> "Known":
        """Those of `n_rows` rows from `start` on, counted from there."""
        span = slice(*np.searchsorted(self.positions, [start, start + n_rows]))
        parts = (self.outputs[span], self.given[span], self.answers[span])
        return Known(self.positions[span] - start, n_rows, *parts)


@dataclass(frozen=True, eq=False)
class Job:
    """How to fill one target of a table. Rows that are not `known` from a fit are predicted.

    `similar` describes the labeled rows that are most like each row of a frame.
    """

    predictor: Any
    target: str
    filling: Filling
    no_label: list[str] = field(default_factory=list)
    conventions: Conventions = field(default_factory=Conventions)
    known: Known | None = None
    similar: Callable[[pd.DataFrame], Array] | None = None
    drift: list[Drift] = field(default_factory=list)

    def filler(self, target: str) -> Filler:
        make = FILLERS[self.predictor.task]
        return make(self.predictor, target, self.filling, with_source=self.known is not None)

    def describe(self, counts: Counter[Any]) -> str:
        return self.filler(self.target).describe(counts)

    def why_empty(self) -> str:
        """Return why `--max-error` lets no row be filled, if that is so."""
        limit, predictor = self.filling.max_error, self.predictor
        if limit is None or predictor.task == "regression" or predictor.threshold(limit) <= 1:
            return ""
        return predictor.error_rates.why_no_threshold(limit)

    def reading(self, rows: pd.DataFrame) -> Ensemble:
        """Return the predictor for a new file that starts with these `rows`."""
        if not isinstance(self.predictor.encoder, TableEncoder):
            raise InputError("This model was fitted to a sparse matrix, not to a table.")
        encoder = self.predictor.encoder.for_file(rows, self.conventions)
        return replace(self.predictor, encoder=encoder)

    def facing(self, rows: pd.DataFrame) -> "Job":
        """Return this job with the `drift` that some rows of a new file show."""
        predictor, drift = self.reading(rows).facing(rows)
        if drift and self.filling.max_error is not None:
            raise InputError(
                f"{describe_drift(drift)} So --max-error cannot be guaranteed. Mend the table, or "
                "label some of its rows and run label on it."
            )
        return replace(
            self, predictor=replace(self.predictor, profile=predictor.profile), drift=drift
        )


def facing(jobs: list[Job], file: TableFile) -> list[Job]:
    """Return the jobs with the drift of a new file, which is read once for that."""
    if jobs[0].predictor.profile is None:
        return jobs
    rows = read_sample(file, [], [], 0, limit=DRIFT_ROWS).frame
    return [job.facing(rows) for job in jobs]
