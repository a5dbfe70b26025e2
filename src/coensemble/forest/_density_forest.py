"""A random forest of density-regularised trees."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

from coensemble._engines.trees import mean_of_trees
from coensemble._utils.typing import Seed
from coensemble.base import TrainingSet
from coensemble.forest._base import TreeClassifier


@dataclass(eq=False, repr=False)
class DensityForestClassifier(TreeClassifier):
    """A random forest whose splits avoid places where the rows, labeled or not, are dense.

    See `DensityTreeClassifier` for the criterion. A forest averages away much of what it gains
    a single tree. With `density_weight=0` this is a plain, and fast, random forest.

    Parameters
    ----------
    n_estimators : int, default=100
        Number of trees, each on a bootstrap sample of the labeled rows.
    density_weight : float, default=0.01
        λ, from 0 to 1: the weight of the density against the Gini impurity.
    bandwidth : float, default=1.0
        A factor on Silverman's bandwidth.
    max_features : {"sqrt", "log2"}, int, float or None, default="sqrt"
        Features drawn per split. "log2" is Breiman's ⌊log₂(d + 1)⌋ + 1, which the thesis uses.
    max_depth : int, default=None
        The most splits on a path.
    min_samples_leaf : int, default=1
        The fewest labeled rows in a leaf.
    n_jobs : int, default=None
        Threads; -1 uses every core.
    random_state : int, RandomState or None, default=None
        Seeds the samples and the features drawn.

    Attributes
    ----------
    trees_ : coensemble._engines.transforms.Trees
        The forest as flat arrays.
    classes_, transduction_, label_distributions_ : ndarray
        See `coensemble.base.SemiSupervisedClassifier`.

    References
    ----------
    van Engelen, "Semi-supervised Ensemble Learning", 2018, §4.3.

    Examples
    --------
    >>> X = [[0.0], [0.1], [0.2], [0.3], [5.0], [5.1], [5.2], [5.3]]
    >>> y = ["a", None, "a", None, "b", None, "b", None]
    >>> DensityForestClassifier(random_state=0).fit(X, y).predict([[1.0], [4.0]]).tolist()
    ['a', 'b']
    """

    n_estimators: int = 100
    _: KW_ONLY
    density_weight: float = 0.01
    bandwidth: float = 1.0
    max_features: Any = "sqrt"
    max_depth: int | None = None
    min_samples_leaf: int = 1
    n_jobs: int | None = None
    random_state: Seed = None

    def _fit(self, data: TrainingSet) -> None:
        grower = self._density_grower(data, self.max_features, self.density_weight, self.bandwidth)
        bagging = self._bagging(data, grower, self.n_estimators)
        self._transform = self.trees_ = mean_of_trees(bagging.for_each(bagging.grow))
