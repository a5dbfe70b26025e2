"""The parts of a report that take a moment to compute, and so wait until one is asked for."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from coensemble._engines.learners import Labeled, discriminant
from coensemble._model.predictor import Ensemble, NumberPredictor
from coensemble._tables.features import TableEncoder, as_frame
from coensemble._utils.linalg import at_most
from coensemble._utils.typing import Array, Table
from coensemble.auto._prepare import Prepared
from coensemble.auto._workspace import BLOCKS, COMPONENTS, Preparation, View, Workspace
from coensemble.base import take

_SAMPLE_ROWS = 150
_MAP_POINTS = 1500
_SHUFFLED_COLUMNS, _SHOWN_COLUMNS = 20, 5


@dataclass(frozen=True, eq=False)
class Overview:
    """What the report and `suggest` keep of the `rows` that were learned from, labeled ones first.

    `places` are their principal components, and `strata` their classes or ranges of numbers.
    Similar rows are near among the `points`. `sample` holds a few rows of the table. `relevance` is
    a quick rating of each used column, and `contents` has the first few of the `main_columns`.
    """

    rows: Array
    n_labeled: int
    places: Array
    points: View
    strata: Array
    sample: Table
    relevance: Array
    main_columns: list[str]
    contents: pd.DataFrame

    def cells(self, row: int) -> dict[str, Any]:
        """Return the main cells of a row of the table, without its gaps."""
        if row not in self.contents.index:
            return {}
        return self.contents.loc[[row]].astype(object).iloc[0].dropna().to_dict()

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
        frame, names = as_frame(self.sample), self.main_columns
        # Shuffled rows are unlike the table on purpose.
        predictor = replace(predictor, profile=None)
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


def make_overview(prepared: Prepared, mean: Array) -> Overview:
    """Keep what a report needs of the table. `mean` has the unlabeled rows' outputs."""
    table, workspace, target = prepared.table, prepared.problem.workspace, prepared.problem.target
    columns = getattr(table.encoder, "columns", [])
    relevance = _relevance(workspace, target.strata, len(columns))
    is_text = np.array([column.kind in ("text", "picture") for column in columns], dtype=bool)
    names = [columns[j].name for j in np.argsort(-(relevance + is_text), kind="stable")]
    contents = pd.DataFrame(index=table.rows)
    if names:
        contents = as_frame(take(table.X, table.rows))[names[:_SHOWN_COLUMNS]].set_axis(table.rows)
    points = points_view(workspace, table.contents)
    return Overview(
        table.rows,
        len(prepared.given),
        workspace.view(COMPONENTS).X.astype(np.float32),
        replace(points, X=points.X.astype(np.float32)),
        np.unique(np.r_[target.strata, target.pseudo_labels(mean).strata], return_inverse=True)[1],
        take(table.X, table.rows[at_most(len(workspace), _SAMPLE_ROWS, 0)]),
        relevance,
        names[:_SHUFFLED_COLUMNS],
        contents,
    )


def points_view(workspace: Workspace, contents: set[str]) -> View:
    """Return the rows as points that are near if a person would call the rows similar."""
    if contents <= {"text", "pictures"} and workspace.features.width("embedding"):
        return workspace.view(Preparation("none", 100, blocks=("embedding",)))
    scaling = "none" if contents == {"text"} else "standard"
    return workspace.view(
        Preparation(scaling, 50, blocks=("sparse",) if scaling == "none" else BLOCKS)
    )


def _relevance(workspace: Workspace, strata: Array, n_columns: int) -> Array:
    """Return the largest share of variance between strata among each column's features."""
    X = workspace.view(Preparation(n_rows=len(strata))).X[:, : len(workspace.sources)]
    data = Labeled(X, strata, np.ones(len(X)), strata.max() + 1, 0)
    relevance, between = np.zeros(n_columns), data.shares @ data.class_means**2
    np.maximum.at(relevance, workspace.sources, between / (X.var(0) + 1e-12))
    return relevance
