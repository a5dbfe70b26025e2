"""Supervised learners as functions from labeled rows to a form of class scores or numbers."""

from coensemble.learners._gaussians import gaussians
from coensemble.learners._kernels import (
    MAX_EXACT_ROWS,
    Nystroem,
    gram,
    kernel_gamma,
    kernel_ridge,
    solve_positive,
    support_vectors,
)
from coensemble.learners._labeled import Labeled
from coensemble.learners._metrics import (
    association,
    discriminant,
    gradients,
    separation,
    within_classes,
)
from coensemble.learners._scaling import standard
from coensemble.learners._simple import logistic, neighbors, network, output_layer, ridge
from coensemble.learners._trees import boosting, forest

__all__ = [
    "MAX_EXACT_ROWS",
    "Labeled",
    "Nystroem",
    "association",
    "boosting",
    "discriminant",
    "forest",
    "gaussians",
    "gradients",
    "gram",
    "kernel_gamma",
    "kernel_ridge",
    "logistic",
    "neighbors",
    "network",
    "output_layer",
    "ridge",
    "separation",
    "solve_positive",
    "standard",
    "support_vectors",
    "within_classes",
]
