"""The parts of a report that take a moment to compute, and so wait until one is asked for."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from coensemble._engines.learners import Labeled, discriminant
from coensemble._model.predictor import Ensemble, NumberPredictor
from coensemble._tables.features import TableEncoder, as_frame
from coensemble._utils.linalg import at_most
from coensemble._utils.typing import Array, Table
from coensemble.auto._prepare import Prepared
from coensemble.auto._workspace import Preparation, Workspace
from coensemble.base import take

_SAMPLE_ROWS = 150
_MAP_POINTS = 1500
_SHUFFLED_COLUMNS = 20


@dataclass(frozen=True, eq=False)
class Overview:
    """What the report and `suggest` keep of the `rows` that were learned from, labeled ones first.

    `places` are their principal components, and `strata` their classes or ranges of numbers.
    `sample` holds a few rows of the table; `relevance` is a quick rating of each used column.
    """

    rows: Array
    n_labeled: int
    places: Array
    strata: Array
    sample: Table
    relevance: Array

    def _by_class(self) -> Array:
        """Return the places, stretched along what tells strata apart; main axes come last."""
        n_classes = self.strata.max() + 1
        places = self.places.astype(np.float64)
        data = Labeled(places, self.strata, np.ones(len(places)), n_classes, 0)
        return discriminant(data.sample(5000))(places)

    def map_points(self) -> list[list[Any]]:
        """Return `[x, y, class, is_given]` for some rows, with coordinates from 0 to 1."""
        places = self._by_class()
        # Two classes differ along a single axis, so the other is the table's main one.
        second = places[:, -2] if self.strata.max() > 1 and places.shape[1] > 1 else None
        if second is None:
            second = self.places[:, min(1, self.places.shape[1] - 1)]
        points = np.c_[places[:, -1], second]
        low, high = np.quantile(points, [0.002, 0.998], axis=0)
        points = np.clip((points - low) / np.maximum(high - low, 1e-9), 0, 1).round(3)
        filled = np.arange(self.n_labeled, len(points))[:_MAP_POINTS]
        return [
            [*points[i].tolist(), int(self.strata[i]), bool(i < self.n_labeled)]
            for i in np.r_[filled, at_most(self.n_labeled, _MAP_POINTS // 3, 0)]
        ]

    def importances(self, predictor: Ensemble) -> list[dict[str, Any]]:
        """Return how far the outputs move when a column is shuffled, for the main columns."""
        if not isinstance(predictor.encoder, TableEncoder) or any(m.raw for m in predictor.members):
            return []
        frame, encoder = as_frame(self.sample), predictor.encoder
        is_text = [column.kind in ("text", "picture") for column in encoder.columns]
        ranked = np.argsort(-(self.relevance + is_text), kind="stable")[:_SHUFFLED_COLUMNS]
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


def make_overview(X: Table, prepared: Prepared, places: Array, mean: Array) -> Overview:
    """Keep what a report needs of the table `X`. `mean` has the unlabeled rows' outputs."""
    workspace, target = prepared.problem.workspace, prepared.problem.target
    return Overview(
        prepared.rows,
        len(target),
        places,
        np.r_[target.strata, target.pseudo_labels(mean).strata],
        take(X, prepared.rows[at_most(len(workspace), _SAMPLE_ROWS, 0)]),
        _relevance(workspace, target.strata, len(getattr(prepared.encoder, "columns", []))),
    )


def _relevance(workspace: Workspace, strata: Array, n_columns: int) -> Array:
    """Return the largest share of variance between strata among each column's features."""
    X = workspace.view(Preparation(n_rows=len(strata))).X[:, : len(workspace.sources)]
    data = Labeled(X, strata, np.ones(len(X)), strata.max() + 1, 0)
    relevance, between = np.zeros(n_columns), data.shares @ data.class_means**2
    np.maximum.at(relevance, workspace.sources, between / (X.var(0) + 1e-12))
    return relevance
