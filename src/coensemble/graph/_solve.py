"""Conjugate gradients for all classes at once."""

import logging

import numpy as np
from scipy import sparse

from coensemble._utils.typing import Array

logger = logging.getLogger("coensemble")


def solve(A: sparse.csr_array, B: Array, *, tol: float = 1e-6, max_iter: int = 1000) -> Array:
    """Solve `A @ X = B` for a sparse, symmetric, positive definite `A`.

    SciPy's solver takes one column at a time; sharing each pass over `A` among the columns is
    several times as fast. The diagonal of `A` is the preconditioner. The iteration stops when
    every column's preconditioned residual has shrunk by the factor `tol`.
    """
    scale = A.diagonal() ** -0.5
    A = sparse.csr_array(A)
    scaled = A.data * scale[A.indices] * np.repeat(scale, np.diff(A.indptr))
    A = sparse.csr_array((scaled.astype(B.dtype), A.indices, A.indptr), shape=A.shape)
    residual = (B * scale[:, None]).astype(B.dtype)
    solution, direction = np.zeros_like(residual), residual.copy()
    size = np.einsum("ij,ij->j", residual, residual)
    goal, tiny = tol**2 * size, np.finfo(B.dtype).tiny
    for _ in range(max_iter):
        if (size <= goal).all():
            break
        image = A @ direction
        step = size / np.maximum(np.einsum("ij,ij->j", direction, image), tiny)
        solution += step * direction
        residual -= step * image
        size, previous = np.einsum("ij,ij->j", residual, residual), size
        direction *= size / np.maximum(previous, tiny)
        direction += residual
    if (size > goal).any():
        logger.warning("The graph's solution is approximate: %d iterations were too few.", max_iter)
    return solution * scale[:, None]
