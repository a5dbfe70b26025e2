"""k-means that starts from labeled rows."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

from coensemble._utils.typing import Array, Seed, Table
from coensemble.cluster._base import GuidedKMeans


@dataclass(eq=False, repr=False)
class SeededKMeans(GuidedKMeans):
    """k-means whose centres start at the means of the labeled rows of each class.

    Helps when classes are round clusters of similar size. With more clusters than classes, it can
    find groups that nobody labeled.

    Parameters
    ----------
    n_clusters : int, default=None
        Never fewer than `y` has classes. None means that many, or 2 without labels.
    fix_seeds : bool, default=False
        Whether labeled rows stay in their class's cluster, which the paper calls constrained
        k-means. Free seeds tolerate wrong labels better.
    n_init : int, default=5
        Runs to choose from, if any centre starts at random.
    max_iter : int, default=100
        The most rounds of a run.
    random_state : int, RandomState or None, default=None
        Seeds the starts.

    Attributes
    ----------
    labels_ : ndarray of shape (n_rows,)
        Each row's cluster. Cluster `k` started at `classes_[k]`; any further ones come last.
    transduction_ : ndarray of shape (n_rows,)
        The given labels, and for other rows the class of their cluster, or None.
    cluster_centers_, inertia_, n_iter_
        As in scikit-learn's `KMeans`.

    References
    ----------
    Basu, Banerjee and Mooney, "Semi-supervised clustering by seeding", ICML 2002.

    Examples
    --------
    >>> X = [[0], [1], [10], [11], [20], [21]]
    >>> model = SeededKMeans(3, random_state=0).fit(X, ["a", None, "b", None, None, None])
    >>> model.labels_.tolist(), model.transduction_.tolist()
    ([0, 0, 1, 1, 2, 2], ['a', 'a', 'b', 'b', None, None])
    """

    n_clusters: int | None = None
    _: KW_ONLY
    fix_seeds: bool = False
    n_init: int = 5
    max_iter: int = 100
    random_state: Seed = None

    def fit(self, X: Table, y: Any = None, sample_weight: Any = None) -> Self:
        """Cluster the rows of `X`. `y` labels some of them, and has gaps for the others."""
        X, labels, weight, n_clusters = self._read(X, y, sample_weight)

        def assign(distances: Array) -> Array:
            clusters = distances.argmin(axis=1)
            if self.fix_seeds:
                clusters[labels.rows] = labels.codes
            return clusters

        self._cluster(X, labels, weight, n_clusters, assign)
        return self
