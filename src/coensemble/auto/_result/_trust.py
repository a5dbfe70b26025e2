"""Finding the rows that are too far from all labels for the model to be sure of them."""

import numpy as np

from coensemble._engines.transforms import Chain, Kernel, Neighbors, Scale, Transform, fit_region
from coensemble._evidence import find_outliers
from coensemble._tables.features import Join
from coensemble._utils.linalg import at_most, dense
from coensemble._utils.typing import Array
from coensemble.auto._result._representative import Representation
from coensemble.auto._workspace import COMPONENTS, Workspace

# What is left of the confidence of a row in a region without labels.
_TRUST_IN_OUTLIERS = 0.25


def find_unfamiliar(workspace: Workspace, labels: Representation) -> Array:
    """Return which of the unlabeled rows are in groups that have no label."""
    if (n_labeled := len(labels.origins)) in (0, len(workspace)):
        return np.zeros(len(workspace) - n_labeled, dtype=bool)
    return find_outliers(workspace.view(COMPONENTS).X, n_labeled, labels.n_spread)


def fit_trust(
    workspace: Workspace, is_measured: Array, labels: Representation, seed: int
) -> tuple[list[Transform], Array]:
    """Return transforms that give a row's trust, and which unlabeled rows they distrust.

    One notices values far beyond those of the labeled rows, in the features that `is_measured`
    marks. The other notices groups of rows without a label among the principal components.
    """
    join = Join(["dense" if "dense" in workspace.features.blocks else "sparse"])
    X, n_labeled = join(workspace.features), len(labels.origins)
    ranges = dense(X[:n_labeled].max(axis=0) - X[:n_labeled].min(axis=0)).ravel() * is_measured
    scale = Scale(np.zeros(len(ranges)), 1 / np.where(ranges > 0, ranges, np.inf))
    scaled = scale(X)
    region = fit_region(scaled, n_labeled)
    trust: list[Transform] = [Chain([join, scale, region])]
    if workspace.blocks(None) == ("embedding",):
        # A missing picture is a vector of zeros, and then nothing is known of its row.
        origin = np.zeros((1, workspace.features.width("embedding")))
        dip = Kernel(origin, np.array([[-0.99]]), np.ones(1), "gaussian", 50.0)
        trust.append(Chain([Join(["embedding"]), dip]))
    if len(workspace) == n_labeled:
        return trust, np.zeros(0, dtype=bool)
    components, is_outlier = workspace.view(COMPONENTS), find_unfamiliar(workspace, labels)
    if is_outlier.any():
        anchors = at_most(len(workspace), 4000, seed)
        values = np.r_[np.ones(n_labeled), np.where(is_outlier, _TRUST_IN_OUTLIERS, 1)]
        nearby = Neighbors(components.X[anchors].astype(np.float32), values[anchors, None], 5, 4.0)
        trust.append(Chain([components.transform, nearby]))
    return trust, is_outlier | (region(scaled[n_labeled:]) < 0.5)
