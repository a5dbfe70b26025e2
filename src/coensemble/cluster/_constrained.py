"""k-means with must-link and cannot-link pairs."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from coensemble._utils.errors import InputError
from coensemble._utils.typing import Array, Seed, Table
from coensemble.base import logger
from coensemble.cluster._base import GuidedKMeans
from coensemble.graph import read_edges


@dataclass(eq=False, repr=False)
class ConstrainedKMeans(GuidedKMeans):
    """k-means that keeps some pairs of rows together and others apart (COP-k-means).

    Rows that must be linked move as one group. Groups are placed one by one, the clearest first,
    each in the nearest cluster that holds none of its opponents. The paper gives up when there is
    no such cluster; this breaks the fewest pairs instead, and says so. Labels in `y` tie their rows
    to one cluster per class.

    Parameters
    ----------
    n_clusters : int, default=None
        Never fewer than `y` has classes. None means that many, or 2 without labels.
    n_init : int, default=5
        Runs to choose from, if any centre starts at random.
    max_iter : int, default=100
        The most rounds of a run.
    random_state : int, RandomState or None, default=None
        Seeds the starts.

    Attributes
    ----------
    n_violations_ : int
        The cannot-link pairs that share a cluster.
    labels_ : ndarray of shape (n_rows,)
        Each row's cluster. Cluster `k` started at `classes_[k]`; any further ones come last.
    transduction_ : ndarray of shape (n_rows,)
        The given labels, and for other rows the class of their cluster, or None.
    cluster_centers_, inertia_, n_iter_
        As in scikit-learn's `KMeans`.

    References
    ----------
    Wagstaff, Cardie, Rogers and Schrödl, "Constrained k-means clustering with background
    knowledge", ICML 2001.

    Examples
    --------
    >>> X = [[0, 0], [0, 1], [3, 0], [3, 1]]
    >>> model = ConstrainedKMeans(random_state=0)
    >>> model = model.fit(X, must_link=[(0, 2)], cannot_link=[(0, 1), (2, 3)])
    >>> print(model.labels_ == model.labels_[0])
    [ True False  True False]
    """

    n_clusters: int | None = None
    _: KW_ONLY
    n_init: int = 5
    max_iter: int = 100
    random_state: Seed = None

    def fit(
        self,
        X: Table,
        y: Any = None,
        sample_weight: Any = None,
        *,
        must_link: Any = (),
        cannot_link: Any = (),
    ) -> Self:
        """Cluster the rows of `X`. The links are lists of pairs of rows, counted from 0."""
        X, labels, weight, n_clusters = self._read(X, y, sample_weight)
        together, apart = (_pairs(each, X.shape[0]) for each in (must_link, cannot_link))
        first_of_class = labels.rows[np.unique(labels.codes, return_index=True)[1]]
        together += _pairs(np.c_[labels.rows, first_of_class[labels.codes]], X.shape[0])
        group = csgraph.connected_components(together, directed=False)[1]
        member = sparse.csr_array((np.ones(len(group)), (group, np.arange(len(group)))))
        opponents = sparse.csr_array(member @ apart @ member.T)
        tied = group[first_of_class]
        if opponents.diagonal().any() or len(np.unique(tied)) < len(tied):
            raise InputError(
                "The constraints contradict each other: must_link or y joins two rows that "
                "cannot_link or y keeps apart."
            )
        contested = np.setdiff1d(np.flatnonzero(np.diff(opponents.indptr)), tied)

        def assign(distances: Array) -> Array:
            # The smallest weight keeps a row of weight zero in its nearest cluster.
            costs = member @ (np.maximum(weight, 1e-12 * weight.max())[:, None] * distances)
            clusters = costs.argmin(axis=1)
            clusters[contested], clusters[tied] = -1, np.arange(len(tied))
            ordered = np.sort(costs[contested], axis=1)[:, :2]
            for each in contested[np.argsort(ordered[:, 0] - ordered[:, -1], kind="stable")]:
                placed = clusters[opponents.indices[slice(*opponents.indptr[each : each + 2])]]
                clashes = np.bincount(placed[placed >= 0], minlength=n_clusters)
                clusters[each] = np.lexsort((costs[each], clashes))[0]
            return clusters[group]

        def violations(clusters: Array) -> int:
            first, second = apart.nonzero()
            return int(np.sum(clusters[first] == clusters[second]) // 2)

        self._cluster(X, labels, weight, n_clusters, assign, violations)
        self.n_violations_ = violations(self.labels_)
        if self.n_violations_:
            logger.warning("%d cannot-link pairs share a cluster.", self.n_violations_)
        return self


def _pairs(pairs: Any, n_rows: int) -> sparse.csr_array:
    return read_edges(pairs, n_rows) if len(pairs) else sparse.csr_array((n_rows, n_rows))
