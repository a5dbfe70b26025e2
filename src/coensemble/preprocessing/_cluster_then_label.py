"""Cluster all rows, then label the clusters."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from coensemble._utils.checks import check_not_negative, check_option
from coensemble._utils.linalg import one_hot
from coensemble._utils.neighbors import nearest, snap
from coensemble._utils.seeds import draw_seed, make_rng
from coensemble._utils.typing import Array, Matrix, Seed
from coensemble.base import SemiSupervisedClassifier, TrainingSet
from coensemble.meta import fit_clone, linear_learner, probabilities, seeded_clone
from coensemble.preprocessing._clusterings import clusters_by_shape, k_means, purest_k_means


@dataclass(eq=False, repr=False)
class ClusterThenLabelClassifier(SemiSupervisedClassifier):
    """Clusters of all rows, each of which takes the class of the labels in it.

    Helps when every cluster is of one class, and hurts where one cuts across a boundary. So a
    cluster's class shares are averaged with the answer of a supervised classifier, which decides
    wherever a cluster is mixed or has no label.

    Parameters
    ----------
    clusterer : clusterer or {"hellinger", "impurity"}, default=None
        It gets `X` as numbers. Without a `predict` method, a new row joins the cluster of its
        nearest training row. Rows in the cluster -1 are noise. None means k-means with a cluster
        for every two labels, but at least two per class and at most 300. "impurity" is the one of
        20 such runs whose clusters are tightest and purest. "hellinger" clusters rows by the shape
        of their surroundings.
    estimator : classifier with `predict_proba`, default=None
        None means logistic regression on standard scores.
    cluster_weight : float, default=1.0
        The weight of a cluster with many labels, where the classifier has 1. From 3 up, a cluster
        whose labels agree always decides.
    per_cluster : bool, default=False
        Whether each cluster instead gets a classifier of its own labels. One without labels uses
        that of all labels.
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
    van Engelen, "Semi-supervised Ensemble Learning", 2018, §2.4.2; Goldberg, Zhu, Singh, Xu and
    Nowak, "Multi-manifold semi-supervised learning", 2009; Demiriz, Bennett and Embrechts,
    "Semi-supervised clustering using genetic algorithms", 1999.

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
    per_cluster: bool = False
    random_state: Seed = None

    def _fit(self, data: TrainingSet) -> None:
        check_not_negative(self, "cluster_weight")
        rng, X, n_labeled = make_rng(self.random_state), data.X[data.rows], len(data.y)
        learner = linear_learner(X) if self.estimator is None else self.estimator
        learner, labels = (
            seeded_clone(learner, rng),
            one_hot(data.y, len(data.classes), data.weight(data.labeled)),
        )

        def fit(rows: Array) -> Any:
            return fit_clone(learner, X[rows], data.y[rows], data.given_weight(data.labeled[rows]))

        self.estimator_, clusters = fit(np.arange(n_labeled)), self._cluster(X, labels, rng)
        self._known = None if hasattr(self.clusterer_, "predict") else (snap(X), clusters)
        mass = self.cluster_mass_ = np.zeros((clusters.max() + 2, len(data.classes)))
        np.add.at(mass, clusters[:n_labeled], labels)
        mass[-1] = 0
        mixed = (
            np.flatnonzero(np.count_nonzero(mass, axis=1) > 1) if self.per_cluster else np.zeros(0)
        )
        self._own_models = {k: fit(np.flatnonzero(clusters[:n_labeled] == k)) for k in mixed}

    def _cluster(self, X: Matrix, labels: Array, rng: np.random.RandomState) -> Array:
        self.clusterer_: Any = None
        if not isinstance(self.clusterer, str | None):
            self.clusterer_ = seeded_clone(self.clusterer, rng)
            return self.clusterer_.fit_predict(X)
        check_option(self.clusterer, "clusterer", [None, "hellinger", "impurity"])
        if self.clusterer == "hellinger":
            return clusters_by_shape(X, len(labels), draw_seed(rng))
        if self.clusterer == "impurity":
            self.clusterer_ = purest_k_means(X, labels, draw_seed(rng))
        else:
            self.clusterer_ = k_means(X, len(labels), labels.shape[1], draw_seed(rng))
        return self.clusterer_.predict(X)

    def _predict_proba(self, X: Matrix) -> Array:
        if self._known is None:
            clusters = np.minimum(self.clusterer_.predict(X), len(self.cluster_mass_) - 1)
        else:
            clusters = self._known[1][nearest(snap(X), self._known[0], 1)[0][:, 0]]
        mass, votes = self.cluster_mass_[clusters], probabilities(self.estimator_, X)
        if self.per_cluster:
            votes = np.where(mass.any(axis=1, keepdims=True), mass, votes)
            for k in self._own_models.keys() & set(clusters):
                model, rows = self._own_models[k], np.flatnonzero(clusters == k)
                votes[np.ix_(rows, model.classes_)] = probabilities(model, X[rows])
        else:
            votes += self.cluster_weight * mass / (mass.sum(axis=1, keepdims=True) + 0.5)
        return votes / votes.sum(axis=1, keepdims=True)
