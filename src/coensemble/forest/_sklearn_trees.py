"""Growing a forest from copies of a scikit-learn tree."""

from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.tree import DecisionTreeClassifier

from coensemble._engines.transforms import Trees
from coensemble._engines.trees import Tree
from coensemble._utils.errors import InputError
from coensemble._utils.typing import Array


class SklearnGrower:
    """A stand-in for `Grower` that fits copies of `estimator` on rows of `X`."""

    def __init__(self, estimator: Any, X: Array, n_classes: int):
        if not isinstance(estimator, DecisionTreeClassifier):
            raise InputError(
                "estimator must be a DecisionTreeClassifier, an ExtraTreeClassifier or None; got "
                f"{estimator!r}. CoEnsembleClassifier takes any classifiers."
            )
        self.estimator, self.X, self.n_classes = estimator, X, n_classes

    def grow(self, rows: Array, y: Array, weight: Array, seed: int) -> Tree:
        """Fit a tree on `rows`, which have the classes `y`."""
        model = clone(self.estimator).set_params(random_state=seed).fit(self.X[rows], y, weight)
        tree = model.tree_
        proba = np.zeros((tree.node_count, self.n_classes))
        proba[:, model.classes_] = tree.value[:, 0]
        transform = Trees.from_sklearn(tree, proba)
        counts = proba * (tree.weighted_n_node_samples * (tree.feature < 0))[:, None]
        return Tree(transform, counts[counts > 0])
