"""Gaussian classes, fitted to labeled and unlabeled rows by expectation maximisation."""

from dataclasses import dataclass
from numbers import Integral, Real

import numpy as np
from sklearn.utils import check_scalar

from coensemble._engines.learners import Labeled, gaussians
from coensemble._engines.transforms import Chain, Scale, Softmax
from coensemble._utils.checks import check_option, check_positive
from coensemble._utils.typing import Array
from coensemble.base import SemiSupervisedClassifier, TrainingSet


@dataclass(kw_only=True, eq=False, repr=False)
class GaussianMixtureClassifier(SemiSupervisedClassifier):
    """One or more Gaussians per class, with the unlabeled rows' classes as hidden variables.

    Helps most of all methods when classes really are Gaussian blobs. When they are not, the
    unlabeled rows pull the Gaussians towards clusters that are not classes; the default
    `unlabeled_weight` limits that. Results do not depend on the columns' units.

    Parameters
    ----------
    n_components : int, default=1
        Gaussians per class. They share the class's covariance.
    covariance : {"full", "tied", "diagonal"}, default="full"
        A matrix per class, one matrix for all classes, or a variance per class and column.
    unlabeled_weight : float, default=None
        The weight of an unlabeled row, where a labeled one has 1. 0 gives the supervised model,
        and 1 plain EM. None gives the unlabeled rows together half the weight of the labeled ones.
    pooling : float, default=0.7
        How far each class's covariance moves towards the mean over classes, from 0 to 1.
    shrinkage : float, default=0.05
        How far each covariance of the standardised columns moves towards a sphere, from 0 to 1.
    n_iter : int, default=20
        Rounds of expectation maximisation, which start from the supervised model.

    Attributes
    ----------
    means_ : ndarray of shape (n_classes, n_components, n_features)
        The centres of the Gaussians.
    classes_, transduction_, label_distributions_ : ndarray
        See `coensemble.base.SemiSupervisedClassifier`.

    References
    ----------
    Nigam, McCallum, Thrun and Mitchell, "Text classification from labeled and unlabeled
    documents using EM", 2000, for the weighting of the unlabeled rows.

    Examples
    --------
    >>> X = [[0.0], [1.0], [2.0], [10.0], [11.0], [12.0]]
    >>> model = GaussianMixtureClassifier(unlabeled_weight=1)
    >>> model = model.fit(X, ["a", None, None, "b", None, None])
    >>> model.means_.ravel().round(2).tolist()
    [1.0, 11.0]
    """

    n_components: int = 1
    covariance: str = "full"
    unlabeled_weight: float | None = None
    pooling: float = 0.7
    shrinkage: float = 0.05
    n_iter: int = 20

    _accepts_sparse = False

    def _fit(self, data: TrainingSet) -> None:
        check_positive(self, "n_components", kind=Integral)
        check_option(self.covariance, "covariance", ["full", "tied", "diagonal"])
        check_scalar(self.unlabeled_weight or 0, "unlabeled_weight", Real, min_val=0)
        check_scalar(self.pooling, "pooling", Real, min_val=0, max_val=1)
        check_scalar(self.shrinkage, "shrinkage", Real, min_val=0, max_val=1)
        check_scalar(self.n_iter, "n_iter", Integral, min_val=0)
        X, weight, n_labeled = data.X[data.rows], data.weight(data.rows), len(data.y)
        factor = 0.5 * weight[:n_labeled].sum() / max(weight[n_labeled:].sum(), 1e-300)
        weight[n_labeled:] *= (
            min(factor, 1) if self.unlabeled_weight is None else self.unlabeled_weight
        )
        center = np.average(X, axis=0, weights=weight)
        spread = np.sqrt(np.average((X - center) ** 2, axis=0, weights=weight))
        scale = Scale(center, 1 / np.where(spread > 1e-12 * np.abs(center), spread, 1))
        X = scale(X)
        mixture = gaussians(
            Labeled(X[:n_labeled], data.y, weight[:n_labeled], len(data.classes), seed=0),
            X[n_labeled:],
            unlabeled_weight=weight[n_labeled:],
            components=self.n_components,
            covariance=self.covariance,
            pooling=self.pooling,
            shrinkage=self.shrinkage,
            rounds=self.n_iter,
        )
        self.means_ = mixture.means / scale.factor + center
        self._transform = Chain([scale, mixture, Softmax()])

    def _predict_proba(self, X: Array) -> Array:
        return self._transform(X)
