"""Fitted models as plain arrays.

A transform maps rows to numbers and holds nothing but arrays, numbers, text and other transforms.
Every model that the package fits predicts through transforms, so what is saved is exactly what
predicted, and no other library's objects are needed to read it back. Transforms compute in double
precision, so that a row's result does not depend on its batch.
"""

from coensemble._engines.transforms._base import Average, Chain, Record, Stack, Transform
from coensemble._engines.transforms._models import (
    Gaussian,
    Kernel,
    Linear,
    Neighbors,
    Pairwise,
    Similarities,
    kernel_matrix,
)
from coensemble._engines.transforms._region import Region, fit_region, hedge
from coensemble._engines.transforms._steps import (
    Condense,
    Exp,
    Levels,
    Log,
    Present,
    Products,
    Quantiles,
    Rectify,
    Scale,
    Select,
    Sigmoid,
    Softmax,
    UnitRows,
)
from coensemble._engines.transforms._trees import Trees, join_trees, pack_nodes

__all__ = [
    "Average",
    "Chain",
    "Condense",
    "Exp",
    "Gaussian",
    "Kernel",
    "Levels",
    "Linear",
    "Log",
    "Neighbors",
    "Pairwise",
    "Present",
    "Products",
    "Quantiles",
    "Record",
    "Rectify",
    "Region",
    "Scale",
    "Select",
    "Sigmoid",
    "Similarities",
    "Softmax",
    "Stack",
    "Transform",
    "Trees",
    "UnitRows",
    "fit_region",
    "hedge",
    "join_trees",
    "kernel_matrix",
    "pack_nodes",
]
