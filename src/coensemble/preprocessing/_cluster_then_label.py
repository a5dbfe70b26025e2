"""Cluster all rows, then label the clusters."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from sklearn.cluster import KMeans

from coensemble._utils.checks import check_not_negative
from coensemble._utils.linalg import at_most, one_hot
from coensemble._utils.neighbors import nearest, snap
from coensemble._utils.seeds import draw_seed, make_rng
from coensemble._utils.typing import Array, Matrix, Seed
from coensemble.base import SemiSupervisedClassifier, TrainingSet
from coensemble.graph import distinct_rows
from coensemble.meta import fit_clone, linear_learner, probabilities, seeded_clone


@dataclass(eq=False, repr=False)
class ClusterThenLabelClassifier(SemiSupervisedClassifier):
    """Clusters of all rows, each of which takes the class of the labels in it.

    Helps when every cluster is of one class, and hurts where one cuts across a boundary. So a
    cluster's class shares are averaged with the answer of a supervised classifier, which decides
    wherever a cluster is mixed or has no label.

    Parameters
    ----------
    clusterer : clusterer, default=None
        It gets `X` as numbers. Without a `predict` method, a new row joins the cluster of its
        nearest training row. Rows in the cluster -1 are noise. None means k-means with a cluster
        for every two labels, but at least two per class and at most 300.
    estimator : classifier with `predict_proba`, default=None
        None means logistic regression on standard scores.
    cluster_weight : float, default=1.0
        The weight of a cluster with many labels, where the classifier has 1. From 3 up, a cluster
        whose labels agree always decides.
    random_state : int, RandomState or None, default=None
        Seeds the parts that have no seed of their own.

    Attributes
    ----------
    clusterer_, estimator_ : object
        The fitted parts.
    cluster_mass_ : ndarray of shape (n_clusters + 1, n_classes)
        The weight of each class's labels in each cluster; the last row is for noise.
    classes_, transduction_, label_distributions_ : ndarray
        See `coensemble.base.SemiSupervisedClassifier`.

    References
    ----------
    van Engelen, "Semi-supervised Ensemble Learning", 2018, §2.4.2.

    Examples
    --------
    >>> X = [[0.0], [1.0], [2.0], [3.0], [7.0], [8.0], [9.0]]
    >>> y = ["a", None, None, None, None, "b", None]
    >>> ClusterThenLabelClassifier(random_state=0).fit(X, y).transduction_.tolist()
    ['a', 'a', 'a', 'a', 'b', 'b', 'b']
    """

    clusterer: Any = None
    estimator: Any = None
    _: KW_ONLY
    cluster_weight: float = 1.0
    random_state: Seed = None

    def _fit(self, data: TrainingSet) -> None:
        check_not_negative(self, "cluster_weight")
        rng, X, n_labeled = make_rng(self.random_state), data.X[data.rows], len(data.y)
        learner = linear_learner(X) if self.estimator is None else self.estimator
        self.estimator_ = fit_clone(
            seeded_clone(learner, rng), X[:n_labeled], data.y, data.given_weight(data.labeled)
        )
        if self.clusterer is None:
            self.clusterer_ = _k_means(X, n_labeled, len(data.classes), draw_seed(rng))
            clusters = self.clusterer_.predict(X)
        else:
            self.clusterer_ = seeded_clone(self.clusterer, rng)
            clusters = self.clusterer_.fit_predict(X)
        self._known = None if hasattr(self.clusterer_, "predict") else (snap(X), clusters)
        mass = self.cluster_mass_ = np.zeros((clusters.max() + 2, len(data.classes)))
        labels = one_hot(data.y, len(data.classes), data.weight(data.labeled))
        np.add.at(mass, clusters[:n_labeled], labels)
        mass[-1] = 0

    def _predict_proba(self, X: Matrix) -> Array:
        if self._known is None:
            clusters = np.minimum(self.clusterer_.predict(X), len(self.cluster_mass_) - 1)
        else:
            clusters = self._known[1][nearest(snap(X), self._known[0], 1)[0][:, 0]]
        mass = self.cluster_mass_[clusters]
        votes = self.cluster_weight * mass / (mass.sum(axis=1, keepdims=True) + 0.5)
        votes += probabilities(self.estimator_, X)
        return votes / votes.sum(axis=1, keepdims=True)


def _k_means(X: Matrix, n_labeled: int, n_classes: int, seed: int) -> KMeans:
    wanted = min(max(distinct_rows(X[:n_labeled])[0].shape[0] // 2, 2 * n_classes), 300)
    nodes = distinct_rows(X[at_most(X.shape[0], 20_000, seed)])[0]
    return KMeans(min(wanted, nodes.shape[0]), max_iter=30, random_state=seed).fit(nodes)
