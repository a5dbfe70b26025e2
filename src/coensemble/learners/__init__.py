"""Supervised learners as functions from labeled rows to a form that scores the classes."""

from coensemble.learners._gaussians import gaussians
from coensemble.learners._kernels import (
    MAX_EXACT_ROWS,
    gram,
    kernel_gamma,
    kernel_ridge,
    solve_positive,
    support_vectors,
    whitening,
)
from coensemble.learners._labeled import Labeled
from coensemble.learners._metrics import (
    association,
    discriminant,
    gradients,
    separation,
    within_classes,
)
from coensemble.learners._simple import logistic, neighbors, network, output_layer
from coensemble.learners._trees import boosting, forest

__all__ = [
    "MAX_EXACT_ROWS",
    "Labeled",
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
    "separation",
    "solve_positive",
    "support_vectors",
    "whitening",
    "within_classes",
]
