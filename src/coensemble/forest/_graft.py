"""Grafting (Webb): new leaves for the parts of a leaf's region that hold none of its evidence."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.stats import binom

from coensemble._engines.learners import Labeled
from coensemble._utils.compile import kernel
from coensemble._utils.typing import Array
from coensemble.forest._editable import EditableTree, Node

# Each leaf scans its ancestors, so consulting large ones would take quadratic time.
_MAX_ANCESTOR_ROWS = 5_000
_SIGNIFICANCE = 0.05


@kernel
def _best_cut(
    values: Array, y: Array, weight: Array, edge: Array, limit: Array, own: int, best: Array
) -> tuple[float, int, float]:
    """Find the best interval from `edge` up to below `limit`, in features with sorted `values`.

    Returns its Laplace score for a class other than `own`, its feature and its upper end, and
    puts its class weights in `best`.
    """
    top, feature, end = 0.0, -1, 0.0
    for j in range(len(values)):
        counts, total, leading = np.zeros(len(best)), 0.0, 0.0
        for i in range(np.searchsorted(values[j], edge[j], side="right"), values.shape[1]):
            if not values[j, i] < limit[j]:
                break
            counts[y[j, i]] += weight[j, i]
            total += weight[j, i]
            if y[j, i] != own:
                leading = max(leading, counts[y[j, i]])
            is_last = i + 1 == values.shape[1] or values[j, i + 1] != values[j, i]
            if is_last and (leading + 1) / (total + 2) > top:
                top, feature, end = (leading + 1) / (total + 2), j, values[j, i]
                best[:] = counts
    return top, feature, end


@dataclass(frozen=True, eq=False)
class _Ancestor:
    """A split node, and its rows sorted along each feature: upwards, and downwards by negation."""

    index: int
    sorted_rows: list[tuple[Array, Array, Array]]


def _ancestor(index: int, rows: Array, data: Labeled) -> _Ancestor:
    views = []
    for sign in (1, -1) if len(rows) <= _MAX_ANCESTOR_ROWS else ():
        values = np.ascontiguousarray(sign * data.X[rows].T)
        order = np.argsort(values, axis=1)
        views.append(
            (np.take_along_axis(values, order, 1), data.y[rows][order], data.weight[rows][order])
        )
    return _Ancestor(index, views)


def _edges(tree: EditableTree, path: list[_Ancestor], leaf: int, n_features: int) -> Array:
    """Return the leaf's lower and negated upper bounds, each as the last value outside."""
    edges = np.full((2, n_features), -np.inf, dtype=np.float32)
    for ancestor, child in zip(path, [*(each.index for each in path[1:]), leaf], strict=True):
        node = tree.nodes[ancestor.index]
        if child == node.children[1]:
            edges[0, node.feature] = max(edges[0, node.feature], node.threshold)
        else:
            outside = np.nextafter(np.float32(-node.threshold), np.float32(-np.inf))
            edges[1, node.feature] = max(edges[1, node.feature], outside)
    return edges


def graft(tree: EditableTree, data: Labeled) -> None:
    """Add at most one leaf to each leaf. No training row that was classified rightly moves."""
    path: list[_Ancestor] = []
    for index, rows, depth in tree.walk(data.X):
        del path[depth:]
        if tree.nodes[index].feature >= 0:
            path.append(_ancestor(index, rows, data))
        elif path:
            _graft_leaf(tree, index, path, data, rows)


def _graft_leaf(
    tree: EditableTree, index: int, path: list[_Ancestor], data: Labeled, rows: Array
) -> None:
    leaf = tree.nodes[index]
    own = int(leaf.counts.argmax())
    support = (leaf.counts[own] + 1) / (leaf.counts.sum() + 2)
    right = data.X[rows[data.y[rows] == own]]
    limits = [np.fmin.reduce(right), -np.fmax.reduce(right)]
    edges = _edges(tree, path, index, data.X.shape[1])
    cuts: list[tuple[Any, ...]] = []
    for ancestor in path:
        for side, view in enumerate(ancestor.sorted_rows):
            counts = np.zeros(data.n_classes)
            cuts.append((*_best_cut(*view, edges[side], limits[side], own, counts), side, counts))
    if not cuts:
        return
    score, feature, end, side, counts = max(cuts, key=lambda cut: cut[0])
    hits, total = round(np.delete(counts, own).max()), round(counts.sum())
    if score <= support or binom.sf(hits - 1, total, support) >= _SIGNIFICANCE:
        return
    threshold = np.nextafter(np.float32(-end), np.float32(-np.inf)) if side else end
    new, old = len(tree.nodes), len(tree.nodes) + 1
    tree.nodes += [Node(counts), leaf]
    # Missing values stay with the old leaf.
    tree.nodes[index] = Node(
        leaf.counts, feature, threshold, not side, (old, new) if side else (new, old)
    )
