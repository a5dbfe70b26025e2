"""A decision tree that prefers to split where rows are sparse."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from coensemble._engines.learners import Labeled
from coensemble._utils.checks import check_option
from coensemble._utils.errors import InputError
from coensemble._utils.seeds import draw_seed, make_rng
from coensemble._utils.typing import Seed
from coensemble.base import TrainingSet
from coensemble.forest._base import TreeClassifier
from coensemble.forest._bayes_leaves import MIN_SPLIT, BayesLeaves
from coensemble.forest._editable import EditableTree


@dataclass(kw_only=True, eq=False, repr=False)
class DensityTreeClassifier(TreeClassifier):
    """A decision tree whose splits avoid places where the rows, labeled or not, are dense.

    A split minimises `(1 - λ) * gini + λ * density`, where the density of the node's rows along
    the feature is divided by its largest value at any candidate. With few labels many splits are
    equally pure, and the density picks one that lies in a gap. It helps a little on most tables.

    The thesis leaves the bandwidth open. Here it is Silverman's, per node and feature, so units
    do not matter. One departure keeps the cost in bounds: the density is left out while a path
    is deeper than `10 + 3 * log2(rows / rows in the node)`.

    Parameters
    ----------
    density_weight : float, default=0.01
        λ, from 0 to 1. 0 gives an ordinary tree.
    bandwidth : float, default=1.0
        A factor on Silverman's bandwidth.
    leaves : {"frequency", "laplace", "naive_bayes"}, default="frequency"
        What a leaf predicts: its class shares; those shares with one more row of each class,
        which ranks large leaves above small ones; or a Gaussian naive Bayes model. With the
        last, a split needs 30 rows and must cut the 5-fold error by 5%, as in Kohavi's NBTree,
        although it is the criterion above that proposes it.
    graft : bool, default=False
        Whether to hand the empty parts of a leaf to another class if an ancestor's rows clearly
        favour it there (Webb). Ancestors of more than 5,000 rows are not consulted.
    max_features : {"sqrt", "log2"}, int, float or None, default=None
        Features drawn per split; None is all.
    max_depth : int, default=None
        The most splits on a path.
    min_samples_leaf : int, default=1
        The fewest labeled rows in a leaf.
    random_state : int, RandomState or None, default=None
        Seeds the order of the features, which settles ties.

    Attributes
    ----------
    tree_ : coensemble._engines.transforms.Trees
        The tree as flat arrays. With naive Bayes leaves, it gives the number of the leaf's node.
    classes_, transduction_, label_distributions_ : ndarray
        See `coensemble.base.SemiSupervisedClassifier`.

    References
    ----------
    van Engelen, "Semi-supervised Ensemble Learning", 2018, §4.3. The leaf options are those of
    Tanha, van Someren and Afsarmanesh, "Semi-supervised self-training for decision tree
    classifiers", 2017; their details are a reconstruction.

    Examples
    --------
    >>> X = [[0.0], [0.1], [0.2], [5.0], [5.1], [5.2]]
    >>> model = DensityTreeClassifier(leaves="laplace").fit(X, ["a", "a", "a", "b", None, None])
    >>> model.predict_proba([[0.0]]).round(2).tolist()
    [[0.8, 0.2]]
    """

    density_weight: float = 0.01
    bandwidth: float = 1.0
    leaves: str = "frequency"
    graft: bool = False
    max_features: Any = None
    max_depth: int | None = None
    min_samples_leaf: int = 1
    random_state: Seed = None

    def _fit(self, data: TrainingSet) -> None:
        check_option(self.leaves, "leaves", ["frequency", "laplace", "naive_bayes"])
        is_bayes = self.leaves == "naive_bayes"
        if is_bayes and self.graft:
            raise InputError('graft=True needs leaves of one class, not leaves="naive_bayes".')
        min_split = MIN_SPLIT if is_bayes else 2
        grower = self._density_grower(
            data, self.max_features, self.density_weight, self.bandwidth, min_split=min_split
        )
        seed, weight = draw_seed(make_rng(self.random_state)), data.weight(data.labeled)
        tree = grower.grow(np.arange(len(data.y)), data.y, weight, seed)
        self._transform = self.tree_ = tree.transform
        if self.leaves == "frequency" and not self.graft:
            return
        editable = EditableTree(tree)
        labeled = Labeled(data.X[data.labeled], data.y, weight, len(data.classes), seed)
        if is_bayes:
            self._transform = leaves = BayesLeaves(editable, labeled)
            self.tree_ = leaves.router
            return
        if self.graft:
            from coensemble.forest._graft import graft

            graft(editable, labeled)
        self._transform = self.tree_ = editable.with_shares(prior=float(self.leaves == "laplace"))
