"""Features that are learned from all rows, then a supervised classifier."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.utils import Tags, get_tags

from coensemble._engines.learners import Nystroem
from coensemble._engines.transforms import Chain, Transform
from coensemble._utils.linalg import at_most
from coensemble._utils.seeds import draw_seed, make_rng
from coensemble._utils.typing import Array, Matrix, Seed, Table
from coensemble.base import SemiSupervisedClassifier, TrainingSet, take
from coensemble.graph import distinct_rows
from coensemble.meta import fit_clone, probabilities, seeded_clone

_CENTERS = 500


@dataclass(eq=False, repr=False)
class FeatureExtractionClassifier(SemiSupervisedClassifier):
    """Any transformer, fitted on all rows, and then any classifier on the labeled ones.

    Helps when the main ways in which rows vary are the ones that tell the classes apart. The
    transformer never sees a label, nor the sample weights.

    Parameters
    ----------
    transformer : transformer, default=None
        It gets `X` as it came. None means the main components of a Gaussian kernel on numbers, as
        many as there are distinct labeled rows, up to 200.
    estimator : classifier with `predict_proba`, default=None
        None means logistic regression.
    random_state : int, RandomState or None, default=None
        Seeds the parts that have no seed of their own.

    Attributes
    ----------
    transformer_, estimator_ : object
        The fitted parts.
    classes_, transduction_, label_distributions_ : ndarray
        See `coensemble.base.SemiSupervisedClassifier`.

    References
    ----------
    van Engelen, "Semi-supervised Ensemble Learning", 2018, §2.4.1.

    Examples
    --------
    >>> X = [[0.0], [1.0], [2.0], [3.0], [7.0], [8.0], [9.0]]
    >>> y = ["a", None, None, None, None, "b", None]
    >>> FeatureExtractionClassifier().fit(X, y).transduction_.tolist()
    ['a', 'a', 'a', 'a', 'b', 'b', 'b']
    """

    transformer: Any = None
    estimator: Any = None
    _: KW_ONLY
    random_state: Seed = None

    def _fit(self, data: TrainingSet) -> None:
        rng = make_rng(self.random_state)
        X, labeled = take(data.X, data.rows), take(data.X, data.labeled)
        if self.transformer is None:
            scale, n_components = self._unit_scale(), min(distinct_rows(labeled)[0].shape[0], 200)
            components = _kernel_components(scale(X), n_components, draw_seed(rng))
            self.transformer_ = self._transform = Chain([scale, components])
        else:
            self.transformer_ = seeded_clone(self.transformer, rng).fit(X)
            self._transform = self.transformer_.transform
        learner = self.estimator
        if learner is None:
            learner = LogisticRegression(C=100 if self.transformer is None else 1, max_iter=1000)
        self.estimator_ = fit_clone(
            seeded_clone(learner, rng),
            self._transform(labeled),
            data.y,
            data.given_weight(data.labeled),
        )

    def _predict_proba(self, X: Table) -> Array:
        return probabilities(self.estimator_, self._transform(X))

    @property
    def _needs_numbers(self) -> bool:
        return self.transformer is None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if self.transformer is not None:
            tags.input_tags = get_tags(self.transformer).input_tags
        return tags


def _kernel_components(X: Matrix, n_components: int, seed: int) -> Transform:
    nodes = distinct_rows(X)[0]
    kernel = Nystroem(nodes, 0.8, _CENTERS, seed)
    features = kernel.features(nodes[at_most(nodes.shape[0], 10_000, seed)])
    center = features.mean(axis=0)
    axes = np.linalg.eigh((features - center).T @ (features - center))[1][:, -n_components:]
    return kernel.transform(axes, -center @ axes)
