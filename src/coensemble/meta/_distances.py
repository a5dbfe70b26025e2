"""Numeric features for measuring distances, whatever `X` the base learner takes."""

import numpy as np
from scipy import sparse

from coensemble._engines.learners import Labeled, association
from coensemble._engines.transforms import Scale
from coensemble._tables.columns import decide_kinds
from coensemble._tables.features import as_frame, fit_encoder
from coensemble._utils.typing import Array, Matrix
from coensemble.base import TrainingSet, take


def standardized_rows(data: TrainingSet) -> Matrix:
    """Return `data.rows` as standardised numbers; sparse rows stay as they are."""
    X = take(data.X, data.rows)
    is_numbers = isinstance(X, np.ndarray) and X.dtype.kind in "fiub" and np.isfinite(X).all()
    if not (is_numbers or sparse.issparse(X)):
        frame = as_frame(X)
        encoder = fit_encoder(frame, decide_kinds(frame, np.arange(len(frame))), len(data.y))
        X = encoder(frame).join("dense", "sparse")
    if sparse.issparse(X):
        return sparse.csr_array(X, dtype=np.float64)
    spread = X.std(axis=0)
    return Scale(X.mean(axis=0), 1 / np.where(spread > 1e-12, spread, np.inf), limit=3.0)(X)


def weigh_by_labels(X: Array, data: TrainingSet) -> Array:
    """Scale the columns of `X`, which holds `data.rows`, by their association with the labels."""
    weight = data.weight(data.labeled)
    return association(Labeled(X[: len(data.y)], data.y, weight, len(data.classes), 0))(X)
