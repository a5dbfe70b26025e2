"""Classes that are steps on a scale, such as grades or ratings."""

from dataclasses import replace

import numpy as np

from coensemble._engines.learners._kernels import kernel_ridge
from coensemble._engines.learners._labeled import Labeled
from coensemble._engines.learners._simple import logistic
from coensemble._engines.transforms import Chain, Transform

_INNER_FOLDS = 4


def ordinal(
    data: Labeled, *, kernel: str = "laplace", width: float = 3.0, ridge: float = 0.3
) -> Transform:
    """Regress on the position of the class, and learn which class each position stands for.

    That pools the labels of neighbouring classes. It is of use only if their sorted names are in
    the order of the scale, and held-out rows show whether they are.
    """
    positions = replace(data, values=(data.y / data.y.std())[:, None])
    fold, guesses = np.arange(len(data)) % _INNER_FOLDS, np.zeros((len(data), 1))
    # The second step must see guesses that are as far off as those of new rows.
    for rows in (fold == each for each in np.unique(fold)):
        model = kernel_ridge(positions.take(~rows), kernel=kernel, width=width, ridge=ridge)
        guesses[rows] = model(data.X[rows])
    model = kernel_ridge(positions, kernel=kernel, width=width, ridge=ridge)
    return Chain([model, logistic(replace(data, X=guesses), cost=3.0)])
