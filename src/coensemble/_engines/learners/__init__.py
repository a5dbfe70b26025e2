"""Supervised learners as functions from labeled rows to a transform of class scores or numbers."""

from coensemble._engines.learners._gaussian_process import (
    MAX_LIKELIHOOD_ROWS,
    gaussian_process,
    likelihood,
)
from coensemble._engines.learners._gaussians import gaussians
from coensemble._engines.learners._kernels import (
    MAX_EXACT_ROWS,
    Nystroem,
    gram,
    kernel_gamma,
    kernel_ridge,
    solve_positive,
    support_vectors,
)
from coensemble._engines.learners._keywords import keywords
from coensemble._engines.learners._labeled import Labeled
from coensemble._engines.learners._metrics import (
    association,
    discriminant,
    gradients,
    level_means,
    separation,
    within_classes,
)
from coensemble._engines.learners._ordinal import ordinal
from coensemble._engines.learners._scaling import standard
from coensemble._engines.learners._simple import logistic, neighbors, network, output_layer, ridge
from coensemble._engines.learners._trees import boosting, forest

__all__ = [
    "MAX_EXACT_ROWS",
    "MAX_LIKELIHOOD_ROWS",
    "Labeled",
    "Nystroem",
    "association",
    "boosting",
    "discriminant",
    "forest",
    "gaussian_process",
    "gaussians",
    "gradients",
    "gram",
    "kernel_gamma",
    "kernel_ridge",
    "keywords",
    "level_means",
    "likelihood",
    "logistic",
    "neighbors",
    "network",
    "ordinal",
    "output_layer",
    "ridge",
    "separation",
    "solve_positive",
    "standard",
    "support_vectors",
    "within_classes",
]
