"""The tree engine: features are ranked once, and any number of trees grow from the ranks."""

from coensemble._engines.trees._engine import Grower, Tree, bootstrap, in_threads, mean_of_trees

__all__ = ["Grower", "Tree", "bootstrap", "in_threads", "mean_of_trees"]
