"""The parts of a report that take a moment to compute, and so wait until one is asked for."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from coensemble._engines.learners import Labeled, discriminant
from coensemble._model.predictor import Ensemble, NumberPredictor
from coensemble._tables.features import Encoder, as_frame
from coensemble._utils.linalg import at_most
from coensemble._utils.typing import Array, Table
from coensemble.auto._assemble import Assembly
from coensemble.auto._fitting import Lesson
from coensemble.auto._problem import Problem
from coensemble.base import TrainingSet, take

_SAMPLE_ROWS = 150
_MAP_POINTS = 1500
_SHUFFLED_COLUMNS = 20


@dataclass(frozen=True, eq=False)
class Landscape:
    """The `rows` that were learned from, labeled ones first, with their `places` and `classes`.

    The classes of numbers are their ranges. `sample` holds a few rows of the table; `promise`
    rates each used column at a glance.
    """

    rows: Array
    n_labeled: int
    places: Array
    classes: Array
    sample: Table
    promise: Array

    def _by_class(self) -> Array:
        """The places, stretched along what tells the classes apart; the main axes come last."""
        n_classes = self.classes.max() + 1
        places = self.places.astype(np.float64)
        data = Labeled(places, self.classes, np.ones(len(places)), n_classes, 0)
        return discriminant(data.sample(5000))(places)

    def map_points(self) -> list[list[Any]]:
        """`[x, y, class, is_given]` for some rows, with coordinates from 0 to 1."""
        places = self._by_class()
        # Two classes differ along a single axis, so the other is the table's main one.
        second = places[:, -2] if self.classes.max() > 1 and places.shape[1] > 1 else None
        if second is None:
            second = self.places[:, min(1, self.places.shape[1] - 1)]
        points = np.c_[places[:, -1], second]
        low, high = np.quantile(points, [0.002, 0.998], axis=0)
        points = np.clip((points - low) / np.maximum(high - low, 1e-9), 0, 1).round(3)
        filled = np.arange(self.n_labeled, len(points))[:_MAP_POINTS]
        return [
            [*points[i].tolist(), int(self.classes[i]), bool(i < self.n_labeled)]
            for i in np.r_[filled, at_most(self.n_labeled, _MAP_POINTS // 3, 0)]
        ]

    def importances(self, predictor: Ensemble) -> list[dict[str, Any]]:
        """The probability, or the standard deviations, that move when a column is shuffled."""
        if not isinstance(predictor.encoder, Encoder) or any(m.raw for m in predictor.members):
            return []
        frame, encoder = as_frame(self.sample), predictor.encoder
        is_text = [column.name in encoder.words for column in encoder.columns]
        ranked = np.argsort(-(self.promise + is_text), kind="stable")[:_SHUFFLED_COLUMNS]
        names = [encoder.columns[j].name for j in ranked]
        order = np.random.default_rng(0).permutation(len(frame))
        copies = [frame.assign(**{name: frame[name].array.take(order)}) for name in names]
        outputs = predictor.outputs(pd.concat([frame, *copies]))
        outputs = outputs.reshape(len(names) + 1, len(frame), -1)
        moved = np.abs(outputs[1:] - outputs[0]).mean(axis=1)
        if isinstance(predictor, NumberPredictor):
            moved = moved[:, 0] / predictor.unit
        else:
            moved = moved.sum(axis=1) / 2
        return [{"name": names[j], "moved": float(moved[j])} for j in np.argsort(-moved)]


def survey(data: TrainingSet, assembly: Assembly) -> Landscape:
    prepared, problem = assembly.prepared, assembly.prepared.problem
    return Landscape(
        prepared.rows,
        len(data.y),
        assembly.layout,
        np.r_[problem.y, Lesson.of(assembly.mean, problem).labels],
        take(data.X, prepared.rows[at_most(problem.n_rows, _SAMPLE_ROWS, 0)]),
        _column_promise(problem, len(getattr(prepared.encoder, "columns", []))),
    )


def _column_promise(problem: Problem, n_columns: int) -> Array:
    """The largest share of variance between classes among each column's features."""
    X = problem.view("standard", None, 0.0, False).X[:, : len(problem.sources)]
    data = Labeled(X, problem.y, np.ones(len(X)), problem.n_classes, 0)
    promise = np.zeros(n_columns)
    np.maximum.at(promise, problem.sources, data.shares @ data.class_means**2 / (X.var(0) + 1e-12))
    return promise
