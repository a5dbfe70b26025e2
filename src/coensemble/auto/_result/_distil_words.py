"""A linear model of words that imitates the ensemble, for more texts than can be embedded."""

from dataclasses import replace

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.sparse.linalg import LinearOperator, cg

from coensemble._engines.transforms import Chain, Linear, Softmax
from coensemble._model.predictor import Distilled, Ensemble, in_chunks
from coensemble._utils.linalg import softmax
from coensemble._utils.typing import Array, Matrix, Table
from coensemble.auto._search import Problem
from coensemble.auto._targets import lowest_threshold
from coensemble.auto._workspace import Preparation

TEACHING_TEXTS = 20_000
#: About this many of the texts that the student is least sure of are left to the ensemble.
EMBEDDED_TEXTS = 50_000
_CHECKED_ROWS = 3_000
_RIDGE = 0.3


def _fit_ridge(X: Matrix, Y: Array) -> Linear:
    """Fit all columns of `Y` in one run of conjugate gradients, to pass over `X` less often."""
    X, mean, shape = X.astype(np.float32), Y.mean(axis=0), (X.shape[1], Y.shape[1])

    def product(flat: Array) -> Array:
        return (X.T @ (X @ flat.reshape(shape))).ravel() + _RIDGE * flat

    right = (X.T @ (Y - mean).astype(np.float32)).ravel()
    weights = cg(LinearOperator((len(right),) * 2, product, dtype="f4"), right, maxiter=40)[0]
    return Linear(weights.reshape(shape).astype(np.float64), mean)


def distil_words(
    predictor: Ensemble, X: Table, problem: Problem, n_rows: int, n_threads: int
) -> tuple[Ensemble, float]:
    """Return `predictor` with a student taught on `X`, and the accuracy that is likely lost.

    The student answers for all but the hardest of the `n_rows` rows that are to be filled.
    """
    view = problem.workspace.view(Preparation("sparse")).transform
    wanted = in_chunks(lambda rows: predictor.mean(rows, predictor.encode(rows)), X, n_threads)
    words, n_checked = view(predictor.encode(X, embed=False)), min(_CHECKED_ROWS, len(wanted) // 4)
    student = _fit_ridge(words[n_checked:], wanted[n_checked:])
    scores, wanted = student(words[:n_checked]), wanted[:n_checked]

    def cross_entropy(factor: float) -> float:
        return float(-(wanted * np.log(softmax(factor * scores) + 1e-12)).sum())

    link = Softmax(float(minimize_scalar(cross_entropy, bounds=(1, 40), method="bounded").x))
    proba = link(scores)
    affordable = float(np.quantile(proba.max(axis=1), min(1, EMBEDDED_TEXTS / n_rows)))
    threshold = min(affordable, lowest_threshold(proba, wanted) or 1)
    regret = wanted.max(axis=1) - wanted[np.arange(n_checked), proba.argmax(axis=1)]
    cost = float(np.mean(regret * (proba.max(axis=1) >= threshold)))
    return replace(predictor, distilled=Distilled(Chain([view, student, link]), threshold)), cost
