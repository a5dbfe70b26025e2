"""Fitted models as plain arrays.

A form maps rows to numbers and holds nothing but arrays, numbers, text and other forms. Every
model that the package fits predicts through forms, so what is saved is exactly what predicted,
and no other library's objects are needed to read it back. Forms compute in double precision,
so that a row's result does not depend on its batch.
"""

from coensemble.forms._base import Average, Chain, Form, Plain
from coensemble.forms._models import Gaussian, Kernel, Linear, Neighbors, Pairwise, kernel_matrix
from coensemble.forms._region import Region, fit_region, hedge
from coensemble.forms._steps import (
    Condense,
    Levels,
    Log,
    Products,
    Quantiles,
    Rectify,
    Scale,
    Select,
    Softmax,
    UnitRows,
)
from coensemble.forms._trees import Trees, join_trees, pack_nodes

__all__ = [
    "Average",
    "Chain",
    "Condense",
    "Form",
    "Gaussian",
    "Kernel",
    "Levels",
    "Linear",
    "Log",
    "Neighbors",
    "Pairwise",
    "Plain",
    "Products",
    "Quantiles",
    "Rectify",
    "Region",
    "Scale",
    "Select",
    "Softmax",
    "Trees",
    "UnitRows",
    "fit_region",
    "hedge",
    "join_trees",
    "kernel_matrix",
    "pack_nodes",
]
