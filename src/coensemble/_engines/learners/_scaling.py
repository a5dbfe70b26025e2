"""The usual scaling of features."""

import numpy as np

from coensemble._engines.transforms import Scale
from coensemble._utils.linalg import flag_columns
from coensemble._utils.typing import Array


def standard(X: Array) -> Scale:
    """Standard scores with compressed tails. Flags are not scaled up for being rare."""
    low, high = X.min(axis=0), X.max(axis=0)
    sizes = np.where(flag_columns(X), (high - low) / 1.5, X.std(axis=0))
    varies = sizes > 1e-14 * np.maximum(-low, high)
    return Scale(X.mean(axis=0), 1 / np.where(varies, sizes, np.inf), limit=3.0)
