"""The semi-supervised oblique forest."""

from dataclasses import KW_ONLY, dataclass
from numbers import Integral

import numpy as np
from joblib import effective_n_jobs
from scipy import sparse
from sklearn.utils import check_scalar

from coensemble._engines.learners import standard
from coensemble._engines.transforms import Chain, Linear, Trees, join_trees
from coensemble._engines.trees import bootstrap, in_threads
from coensemble._utils.checks import check_not_negative, check_positive
from coensemble._utils.linalg import at_most
from coensemble._utils.seeds import draw_seed, make_rng
from coensemble._utils.typing import Array, Seed
from coensemble.base import SemiSupervisedClassifier, TrainingSet

_POOL, _COLUMNS_MIXED, _MAX_UNLABELED = 256, 3, 10_000


@dataclass(eq=False, repr=False)
class ObliqueForestClassifier(SemiSupervisedClassifier):
    """A forest of slanted splits, in whose choice the unlabeled rows have a say.

    Along each direction, an unlabeled row is shared among the classes by a kernel density estimate.
    The entropy of those shares is added to that of the labels, so of the splits that part the
    labels well, one in a gap between the classes wins. Helps when there are such gaps. The papers'
    split rule was not available, so this is a reconstruction.

    Parameters
    ----------
    n_estimators : int, default=100
        Number of trees. Each has a bootstrap sample of the labels, and up to 10,000 unlabeled rows.
    n_directions : int, default=16
        Directions tried at each node, from a pool of 256 that each mix up to three columns.
    n_passes : int, default=3
        How often the unlabeled rows' classes are estimated again from each other's.
    unlabeled_weight : float, default=1.0
        The weight of an unlabeled row in a split, where a labeled one has 1.
    n_jobs : int, default=None
        Threads; -1 uses every core.
    random_state : int, RandomState or None, default=None
        Seeds the directions and the samples.

    Attributes
    ----------
    trees_ : coensemble._engines.transforms.Trees
        The forest, on the projections of the standardised rows.
    classes_, transduction_, label_distributions_ : ndarray
        See `coensemble.base.SemiSupervisedClassifier`.

    References
    ----------
    Liu, Song, Tao, Liu, Zhang, Chen and Bu, "Semi-supervised node splitting for random forest
    construction", CVPR 2013.

    Examples
    --------
    >>> X = [[0.0], [1.0], [2.0], [3.0], [7.0], [8.0], [9.0]]
    >>> y = ["a", None, None, None, None, "b", None]
    >>> model = ObliqueForestClassifier(random_state=0)
    >>> model.fit(X, y).transduction_.tolist()
    ['a', 'a', 'a', 'a', 'b', 'b', 'b']
    """

    n_estimators: int = 100
    _: KW_ONLY
    n_directions: int = 16
    n_passes: int = 3
    unlabeled_weight: float = 1.0
    n_jobs: int | None = None
    random_state: Seed = None

    _accepts_sparse = False

    def _fit(self, data: TrainingSet) -> None:
        check_positive(self, "n_estimators", "n_directions", kind=Integral)
        check_scalar(self.n_passes, "n_passes", Integral, min_val=0)
        check_not_negative(self, "unlabeled_weight")
        rng, width = make_rng(self.random_state), data.X.shape[1]
        others = data.unlabeled[at_most(len(data.unlabeled), _MAX_UNLABELED, draw_seed(rng))]
        rows = np.r_[data.labeled, others]
        mixed = np.arange(_COLUMNS_MIXED) <= rng.randint(_COLUMNS_MIXED, size=(_POOL, 1))
        cells = (rng.randint(width, size=mixed.sum()), np.nonzero(mixed)[0])
        directions = sparse.csr_array((rng.standard_normal(mixed.sum()), cells), (width, _POOL))
        project = Chain([standard(data.X[rows]), Linear(directions, np.zeros(1))])
        columns = np.ascontiguousarray(project(data.X[rows]).T, np.float32)
        y = np.r_[data.y, np.full(len(others), -1)]

        def grow(seed: int) -> Trees:
            draws = np.r_[bootstrap(len(data.y), seed), np.full(len(others), self.unlabeled_weight)]
            return self._grow(columns, y, draws * data.weight(rows), np.random.default_rng(seed))

        seeds = [draw_seed(rng) for _ in range(self.n_estimators)]
        trees = in_threads(grow, seeds, effective_n_jobs(self.n_jobs))
        self.trees_ = join_trees(trees, 1 / len(trees))
        self._transform = Chain([project, self.trees_])

    def _grow(self, columns: Array, y: Array, weight: Array, rng: np.random.Generator) -> Trees:
        from coensemble.forest._oblique_split import best_split

        # The queue grows as it is read, which numbers each node after its parent.
        queue, nodes, shares = [np.flatnonzero(weight)], [], []
        for rows in queue:
            own, is_labeled = y[rows], y[rows] >= 0
            mass = np.bincount(own[is_labeled], weight[rows[is_labeled]], len(self.classes_))
            direction, threshold = -1, 0.0
            if np.count_nonzero(mass) > 1:
                # Numbering only the classes that are left makes deep nodes cheap.
                codes = np.where(is_labeled, np.cumsum(mass > 0)[own] - 1, -1)
                tried = rng.integers(_POOL, size=self.n_directions)
                direction, threshold = best_split(
                    columns, rows, codes, weight[rows], tried, self.n_passes
                )
            is_right = columns[direction, rows] > threshold
            if direction >= 0 and 0 < is_right[is_labeled].sum() < is_labeled.sum():
                nodes.append((direction, threshold, len(queue)))
                queue += [rows[~is_right], rows[is_right]]
            else:
                nodes.append((-1, 0.0, 0))
            shares.append(mass / mass.sum())
        feature, thresholds, first = map(np.array, zip(*nodes, strict=True))
        return Trees.from_nodes(
            feature, np.array(0), thresholds, np.c_[first, first + 1], np.array(shares)
        )

    def _predict_proba(self, X: Array) -> Array:
        proba = self._transform(X)
        return proba / proba.sum(axis=1, keepdims=True)
