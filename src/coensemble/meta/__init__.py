"""Parts for methods that wrap a scikit-learn classifier or run on a graph."""

from coensemble.meta._classifier import MetaClassifier
from coensemble.meta._defaults import five_learners, forest_learner, linear_learner, three_learners
from coensemble.meta._distances import standardized_rows, weigh_by_labels
from coensemble.meta._fitting import (
    WeightedFitter,
    bootstrap_with_every_class,
    fit_clone,
    probabilities,
    seeded_clone,
)
from coensemble.meta._on_graph import OnGraph, label_mass, training_graph
from coensemble.meta._views import Columns, make_views, on_views

__all__ = [
    "Columns",
    "MetaClassifier",
    "OnGraph",
    "WeightedFitter",
    "bootstrap_with_every_class",
    "fit_clone",
    "five_learners",
    "forest_learner",
    "label_mass",
    "linear_learner",
    "make_views",
    "on_views",
    "probabilities",
    "seeded_clone",
    "standardized_rows",
    "three_learners",
    "training_graph",
    "weigh_by_labels",
]
