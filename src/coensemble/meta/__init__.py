"""What several families of methods have in common: learners, views, graphs and two-class tasks."""

from coensemble.meta._base import MetaClassifier
from coensemble.meta._defaults import five_learners, forest_learner, linear_learner, three_learners
from coensemble.meta._fitting import (
    OnView,
    Refitter,
    bootstrap_with_every_class,
    fit_clone,
    probabilities,
    seeded_clone,
)
from coensemble.meta._numbers import standard_numbers, weigh_by_labels
from coensemble.meta._on_graph import OnGraph, label_mass
from coensemble.meta._one_vs_rest import (
    join_shares,
    linear_svms,
    margin_shares,
    positive_classes,
    signs,
)
from coensemble.meta._views import Columns, make_views, on_views

__all__ = [
    "Columns",
    "MetaClassifier",
    "OnGraph",
    "OnView",
    "Refitter",
    "bootstrap_with_every_class",
    "fit_clone",
    "five_learners",
    "forest_learner",
    "join_shares",
    "label_mass",
    "linear_learner",
    "linear_svms",
    "make_views",
    "margin_shares",
    "on_views",
    "positive_classes",
    "probabilities",
    "seeded_clone",
    "signs",
    "standard_numbers",
    "three_learners",
    "weigh_by_labels",
]
