"""The built-in ways to cluster rows before the clusters are labeled."""

import numpy as np
from scipy import sparse
from sklearn.cluster import KMeans, spectral_clustering
from sklearn.decomposition import PCA

from coensemble._utils.linalg import at_most, dense, one_hot
from coensemble._utils.neighbors import nearest
from coensemble._utils.threads import ignore_warnings
from coensemble._utils.typing import Array, Matrix
from coensemble.graph import distinct_rows

_STARTS = 20
_MAX_SHAPE_ROWS, _MAX_AXES, _SHAPE_WIDTH = 2000, 10, 0.2


def k_means(X: Matrix, n_labeled: int, n_classes: int, seed: int) -> KMeans:
    wanted = min(max(distinct_rows(X[:n_labeled])[0].shape[0] // 2, 2 * n_classes), 300)
    nodes = distinct_rows(X[at_most(X.shape[0], 20_000, seed)])[0]
    return KMeans(min(wanted, nodes.shape[0]), max_iter=30, random_state=seed).fit(nodes)


def purest_k_means(X: Matrix, mass: Array, seed: int) -> KMeans:
    """Return the k-means run that is tightest and has the purest labels, which `mass` holds.

    The best of several runs stands in for the genetic search of Demiriz, Bennett and Embrechts.
    """
    spread = (
        KMeans(1, n_init=1).fit(distinct_rows(X[at_most(X.shape[0], 20_000, seed)])[0]).inertia_
    )

    def badness(model: KMeans) -> float:
        sums = one_hot(model.predict(X[: len(mass)]), model.n_clusters).T @ mass
        purity = ((sums**2).sum(axis=1) / (sums.sum(axis=1) + 1e-12)).sum() / mass.sum()
        return model.inertia_ / (spread + 1e-12) + 1 - purity

    runs = (k_means(X, len(mass), mass.shape[1], (seed + k) % 2**31) for k in range(_STARTS))
    return min(runs, key=badness)


def squared_hellinger(first: Array, second: Array) -> Array:
    """Return the squared Hellinger distance of centred Gaussians with these covariances."""
    a, b, mean = (np.linalg.slogdet(each)[1] for each in (first, second, (first + second) / 2))
    return 1 - np.exp((a + b) / 4 - mean / 2)


def clusters_by_shape(X: Matrix, n_labeled: int, seed: int) -> Array:
    """Cluster rows whose surroundings have one shape, so that crossing sheets come apart.

    This follows Goldberg et al. (2009). Each cluster has at least two labels, which come first.
    """
    rows = at_most(X.shape[0], _MAX_SHAPE_ROWS, seed)
    if X.shape[1] > _MAX_AXES < len(rows):
        X = PCA(_MAX_AXES, random_state=seed).fit(X[rows]).transform(X)
    X = dense(X)
    nodes = distinct_rows(X[rows])[0]
    n_nodes, n_clusters = len(nodes), int(np.ceil(np.log(len(nodes))))
    if n_clusters < 2:
        return np.zeros(len(X), dtype=int)
    index = nearest(nodes, nodes, int(np.ceil(3 * np.log(n_nodes))))[0]
    offsets = nodes[index] - nodes[index].mean(axis=1, keepdims=True)
    shapes = offsets.transpose(0, 2, 1) @ offsets
    shapes += (1e-3 * np.einsum("ijj->", shapes) / nodes.size + 1e-12) * np.eye(nodes.shape[1])
    distances = np.column_stack([squared_hellinger(shapes, shapes[each]) for each in index.T])
    starts = np.arange(0, index.size + 1, index.shape[1], dtype=np.int32)
    edges = sparse.csr_array(
        (
            np.exp(-distances.ravel() / (2 * _SHAPE_WIDTH**2)),
            index.ravel().astype(np.int32),
            starts,
        ),
        (n_nodes,) * 2,
    )
    edges = edges.maximum(edges.T)
    with ignore_warnings():
        cluster = spectral_clustering(edges, n_clusters=n_clusters, random_state=seed)
    node_of_row = nearest(X, nodes, 1)[0][:, 0]
    while len(present := np.unique(cluster)) > 1:
        counts = np.bincount(cluster[node_of_row[:n_labeled]], minlength=n_clusters)[present]
        if counts.min() >= 2:
            break
        is_small = cluster == present[counts.argmin()]
        ties = np.bincount(cluster, (edges @ is_small + 1e-12) * ~is_small)
        cluster[is_small] = ties.argmax()
    return np.unique(cluster, return_inverse=True)[1][node_of_row]
