"""The first step of a view: from some blocks of features to one matrix."""

import numpy as np
from scipy import linalg
from sklearn.utils.extmath import randomized_svd

from coensemble._engines.learners import kernel_gamma, standard
from coensemble._engines.transforms import (
    Average,
    Chain,
    Condense,
    Linear,
    Scale,
    Similarities,
    Stack,
    Transform,
    UnitRows,
)
from coensemble._tables.features import Features, Join, Shared
from coensemble._utils.linalg import at_most, inverse, squared_norms
from coensemble._utils.typing import Array
from coensemble.auto._workspace._memo import Memo
from coensemble.auto._workspace._scalings import principal

N_TOPICS, _TOPIC_TERMS = 60, 12_000
#: Beside other features, embeddings are reduced to this many principal components.
N_COMPONENTS = 20


def _directions(rows: Features) -> Transform:
    """Return the embeddings' directions from their mean, which tell more than those from 0."""
    mean = rows.join("embedding").mean(axis=0, dtype=np.float64)
    return Chain([Join(["embedding"]), Scale(mean, np.ones(len(mean))), UnitRows()])


def _topics(rows: Features) -> Transform:
    """Return the sparse features, reduced to their main axes."""
    wide = rows.join("sparse")[at_most(len(rows), 10_000, 0)]
    sizes, axes = np.bincount(wide.indices, wide.data**2), np.zeros((1, 0))
    # The smallest features hardly turn the axes, and would take most of the time.
    used = np.sort(np.argsort(-sizes, kind="stable")[: min(np.count_nonzero(sizes), _TOPIC_TERMS)])
    if len(used):
        wide = wide[:, used].astype(np.float32)
        axes = randomized_svd(wide, min(N_TOPICS, *wide.shape), n_iter=3, random_state=0)[2]
    return Shared.of(Chain([Join(["sparse"]), Condense(0, used, axes.T.astype(np.float32))]))


def as_dense(rows: Features, blocks: tuple[str, ...], memo: Memo) -> Transform:
    """Return these blocks as dense features, those of the "dense" block first."""
    parts: list[Transform] = [Join(["dense"])] * ("dense" in blocks)
    if "sparse" in blocks:
        parts.append(memo(("topics", len(rows)), lambda: _topics(rows)))
    if "embedding" in blocks:
        step = _directions(rows)
        parts.append(Chain([step, principal(step(rows), N_COMPONENTS, 0.0)]) if parts else step)
    return parts[0] if len(parts) == 1 else Stack(parts)


def as_sparse(rows: Features, blocks: tuple[str, ...]) -> Transform:
    """Return the sparse features as they are, and the dense ones at about the same length."""
    factors: list[Array] = []
    if "dense" in blocks:
        factors.append(standard(rows.join("dense")).factor / np.sqrt(rows.width("dense") + 8))
    for name in (name for name in blocks if name != "dense"):
        length = np.sqrt(squared_norms(rows.join(name)).mean())
        factors.append(np.full(rows.width(name), inverse(length)))
    return Chain([Join(list(blocks)), Scale(np.zeros(1), np.concatenate(factors))])


def as_kernel(landmarks: Features, blocks: tuple[str, ...]) -> Transform:
    """Return Nyström features of the mean of one kernel for each block.

    A linear model of them is a kernel model, exactly so if it is fitted to the `landmarks`.
    """
    kernels: list[Transform] = [Shared.of(_similarities(landmarks, name)) for name in blocks]
    mean = Average(kernels, np.full(len(kernels), 1 / len(kernels)))
    # The jitter keeps equal landmarks from making the matrix singular.
    root = linalg.cholesky(mean(landmarks) + 1e-4 * np.eye(len(landmarks)), check_finite=False)
    whitening = linalg.lapack.dtrtri(root)[0].astype(np.float32)
    return Shared.of(Chain([mean, Linear(whitening, np.zeros(1))]))


def _similarities(landmarks: Features, block: str) -> Transform:
    step: Transform = Join([block])
    if block == "sparse":
        kernel, gamma = "linear", float(inverse(squared_norms(step(landmarks)).mean()))
    elif block == "embedding":
        step, kernel, gamma = _directions(landmarks), "gaussian", 1.0
    else:
        step = Chain([step, standard(step(landmarks))])
        kernel, gamma = "laplace", kernel_gamma(step(landmarks), 1.0)
    return Chain([step, Similarities(step(landmarks).astype(np.float32), kernel, gamma)])
