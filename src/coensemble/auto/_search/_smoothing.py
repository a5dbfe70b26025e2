"""Letting each row's probabilities follow its neighbours', after any model of classes.

This is label spreading that starts from a model's predictions. Neighbours are rows that are near
both in their features and in the model's scores, so the graph mixes two views of the table.
"""

import numpy as np
from scipy import sparse

from coensemble._engines.learners import Labeled
from coensemble._engines.transforms import (
    Average,
    Chain,
    Linear,
    Log,
    Neighbors,
    Scale,
    Select,
    Softmax,
    Stack,
    Transform,
)
from coensemble._utils.linalg import by_blocks, inverse, softmax, squared_norms
from coensemble._utils.neighbors import local_weights
from coensemble._utils.typing import Array
from coensemble.auto._targets import typical_margin
from coensemble.auto._workspace import Preparation, View, Workspace

# A row's neighbours are chosen from a shortlist of the nearest by features, which folds share.
_NEIGHBORS, _SHORTLIST, _DECAY = 10, 50, 4.0
_SCORE_WEIGHT = 0.6
# The typical lead of the best class becomes this many units of log odds.
_LOG_ODDS = 4.0
_STEPS = 10
# Labels that are no random sample mislead about the shares, so the correction is a small one.
_MAX_CORRECTION = 0.7


def _places(workspace: Workspace, blocks: tuple[str, ...] | None) -> tuple[View, Array]:
    """Return the rows as points on a sphere, and the shortlist of each."""
    how = Preparation("standard", 50, blocks=workspace.blocks(blocks))
    if "embedding" in (how.blocks or ()) and "dense" not in (how.blocks or ()):
        how = Preparation("none", 100, blocks=("embedding",))
    return workspace.sphere(how, _SHORTLIST)


def share_correction(proba: Array, data: Labeled) -> Array:
    """Return what to add to each class's log odds, to bring its share nearer to the labels'.

    A model over-predicts classes that happen to have more labels, and a graph those that are dense.
    """
    counts = np.bincount(data.y, data.weight, data.n_classes)
    if counts.var() <= counts.mean() / 4:
        # Chance gives no such equal counts: they were chosen, and say nothing of the shares.
        return np.zeros(data.n_classes)
    # As much of the counts' spread as chance explains is taken out.
    counts *= len(data) / counts.sum()
    spread = max(1 - counts.mean() / counts.var(), 0)
    wanted = (counts.mean() + spread * (counts - counts.mean())) / len(data)
    found = proba.mean(axis=0)
    surprise = len(data) * np.mean(2 * (found - wanted) ** 2 / (found + wanted))
    limit, correction = _MAX_CORRECTION / max(1, surprise) ** 0.5, np.zeros(data.n_classes)
    for _ in range(_STEPS):
        factor = np.exp(correction)
        found = factor * ((1 / (proba @ factor)) @ proba) / len(proba)
        correction = np.clip(correction + np.log(wanted / (found + 1e-12)), -limit, limit)
    return correction


def _transitions(points: Array, shortlist: Array) -> sparse.csr_array:
    """Return the chances of a random walk's step on the graph of each point's neighbours."""

    def squared_distances(rows: Array) -> Array:
        products = (points[shortlist[rows]] @ points[rows, :, None])[..., 0]
        return norms[rows, None] + norms[shortlist[rows]] - 2 * products

    norms, rows = squared_norms(points), np.arange(len(points))
    squared = by_blocks(squared_distances, rows, shortlist.shape[1] * points.shape[1] // 4)
    order = np.argsort(squared, axis=1, kind="stable")[:, 1 : _NEIGHBORS + 1]
    weights = local_weights(np.maximum(np.take_along_axis(squared, order, 1), 0), _DECAY)
    ends = (np.repeat(rows, order.shape[1]), np.take_along_axis(shortlist, order, 1).ravel())
    edges = sparse.csr_array((weights.ravel(), ends), shape=(len(rows), len(rows)))
    edges = edges + edges.T
    return sparse.csr_array(sparse.diags_array(1 / edges.sum(axis=1)) @ edges)


def smooth(
    model: Transform,
    scores: Array,
    data: Labeled,
    train: Array,
    workspace: Workspace,
    blocks: tuple[str, ...] | None,
    alpha: float,
) -> tuple[Transform, Array]:
    """Return a smoothed `model` of encoded rows, and its scores of the rows of the workspace.

    `scores` are the model's own for those rows, of which `train` have the labels of `data`.
    """
    places, shortlist = _places(workspace, blocks)
    n_places, n_classes = places.X.shape[1], data.n_classes
    is_open = np.ones(len(scores), dtype=bool)
    is_open[train] = False
    factor = _LOG_ODDS / typical_margin(scores[is_open])
    correction = share_correction(softmax(factor * scores[is_open]), data)
    to_proba = Chain([Scale(-correction / factor, np.full(n_classes, factor)), Softmax()])
    start = to_proba(scores).astype(np.float32)
    start[train] = data.indicators

    centering = np.eye(n_classes) - 1 / n_classes
    size = np.sqrt(squared_norms(scores[is_open] @ centering).mean())
    to_point = Linear(centering * _SCORE_WEIGHT * inverse(size), np.zeros(n_classes))
    points = np.hstack([places.X, to_point(scores)], dtype=np.float32)
    transitions, proba = _transitions(points, shortlist).astype(np.float32), start
    for _ in range(_STEPS):
        proba = alpha * (transitions @ proba) + (1 - alpha) * start

    correction = share_correction(softmax(1.5 * np.log(proba[is_open] + 1e-4)), data) / 1.5
    to_scores = Chain([Log(1e-4), Scale(-correction, np.ones(n_classes))])
    own, near = Select(n_places + np.arange(n_classes)), Select(np.arange(n_places))
    neighbors = Chain(
        [Stack([near, Chain([own, to_point])]), Neighbors(points, proba, _NEIGHBORS, _DECAY)]
    )
    mixed = Average([Chain([own, to_proba]), neighbors], np.array([1 - alpha, alpha]))
    return Chain([Stack([places.transform, model]), mixed, to_scores]), to_scores(proba)
