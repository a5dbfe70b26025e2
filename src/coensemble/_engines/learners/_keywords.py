"""A small linear model for each output, on the few words that go with it."""

import numpy as np
from scipy import sparse

from coensemble._engines.learners._kernels import solve_positive
from coensemble._engines.learners._labeled import Labeled
from coensemble._engines.transforms import Chain, Linear, Present, Transform

# A word's share of a tag is pulled towards the overall one as if by this many more rows.
_PRIOR_ROWS = 2


def keywords(data: Labeled, *, n_words: int = 60, ridge: float = 0.3) -> Transform:
    """Fit ridge regression to the words that best foretell each target. `data.X` is sparse.

    A tag such as "thanks" hangs on a word or two, which a kernel on all words drowns. Words are
    chosen and scaled by their precision above chance, times the root of their recall.
    """
    X, weight, mean = Present()(data.X), data.weight, data.mean_target
    used = np.unique(X.indices)
    X = sparse.csc_array(X[:, used])
    totals, weights, bias = (
        X.T @ weight,
        sparse.lil_array((len(mean), data.X.shape[1])),
        mean.copy(),
    )
    for k, targets in enumerate(data.targets.T):
        hits = X.T @ (weight * targets)
        precision = (hits + _PRIOR_ROWS * mean[k]) / (totals + _PRIOR_ROWS)
        merit = np.maximum(precision - mean[k], 0) * np.sqrt(hits)
        best = np.sort(np.argsort(-merit, kind="stable")[:n_words])
        scale = merit[best] / np.sqrt(merit[best] @ merit[best] + 1e-12)
        center = scale * totals[best] / weight.sum()
        words = X[:, best].toarray() * scale - center
        system = (words.T * weight) @ words + ridge * np.eye(len(best))
        found = solve_positive(system, words.T @ (weight * (targets - mean[k])))
        weights[k, used[best]] = found * scale
        bias[k] -= found @ center
    return Chain([Present(), Linear(sparse.csr_array(weights.T), bias)])
