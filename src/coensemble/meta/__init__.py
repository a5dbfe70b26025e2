"""What methods that are built around a user's classifiers have in common."""

from coensemble.meta._base import MetaClassifier
from coensemble.meta._fitting import (
    OnView,
    Refitter,
    bootstrap_with_every_class,
    fit_clone,
    probabilities,
    seeded_clone,
)
from coensemble.meta._numbers import standard_numbers
from coensemble.meta._views import Columns, make_views, on_views

__all__ = [
    "Columns",
    "MetaClassifier",
    "OnView",
    "Refitter",
    "bootstrap_with_every_class",
    "fit_clone",
    "make_views",
    "on_views",
    "probabilities",
    "seeded_clone",
    "standard_numbers",
]
