"""The semi-supervised methods as learners of the search, which share its graphs."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression

from coensemble import graph
from coensemble._engines.learners import Labeled, output_layer
from coensemble._engines.transforms import Chain, Linear, Log, Transform
from coensemble._utils.typing import Array
from coensemble.forest import CoForestClassifier
from coensemble.manifold import SmoothBasis
from coensemble.margin import TransductiveSVC
from coensemble.wrapper import SelfTrainingClassifier


@dataclass(frozen=True)
class Pool:
    """The features of all rows of the search, and which of them are the training rows.

    `memo(key, compute)` keeps a result for the other fits that see the same features.
    """

    features: Callable[[], Array]
    train: Array
    memo: Callable[[Any, Callable[[], Any]], Any]

    def graph_and_mass(self, data: Labeled, k: int, decay: float) -> tuple[graph.Graph, Array]:
        built = self.memo(
            ("graph", k, decay),
            lambda: graph.neighbor_graph(self.features().astype(np.float32), k, decay=decay),
        )
        mass = built.gather(self.train, data.targets * data.weight[:, None])
        return built, mass.astype(np.float32)


def _on_nodes(
    built: graph.Graph, values: Array, finish: list[Transform]
) -> tuple[Transform, Array]:
    """A transform for new rows, and the scores of the pool's own rows."""
    values = values.astype(np.float32)
    return Chain([graph.extend(built, values), *finish]), Chain(finish)(values[built.node_of_row])


def spreading(
    data: Labeled,
    pool: Pool,
    *,
    k: int = 10,
    decay: float = 4.0,
    alpha: float = 0.95,
    balance: bool = True,
) -> tuple[Transform, Array]:
    built, mass = pool.graph_and_mass(data, k, decay)
    shares = graph.spread(built, mass, alpha=alpha, balance=balance, tol=1e-3)
    return _on_nodes(built, shares, [Log(1e-3)])


def harmonic(
    data: Labeled, pool: Pool, *, k: int = 10, decay: float = 4.0
) -> tuple[Transform, Array]:
    built, mass = pool.graph_and_mass(data, k, decay)
    if data.values is not None:
        weight = built.gather(pool.train, data.weight)
        return _on_nodes(built, graph.clamp(built, mass, weight, tol=1e-3), [])
    return _on_nodes(built, graph.harmonic(built, mass, alpha=0.999, tol=1e-4), [Log(1e-3)])


def poisson(
    data: Labeled, pool: Pool, *, k: int = 10, decay: float = 4.0, alpha: float = 0.99
) -> tuple[Transform, Array]:
    built, mass = pool.graph_and_mass(data, k, decay)
    return _on_nodes(built, graph.poisson(built, mass, alpha=alpha, tol=1e-3), [])


def laplacian_ridge(
    data: Labeled, pool: Pool, *, width: float = 0.7, smoothness: float = 10.0, ridge: float = 0.01
) -> tuple[Transform, None]:
    built, mass = pool.graph_and_mass(data, 10, 4.0)
    basis = pool.memo(("basis", width), lambda: SmoothBasis(built, width, 400, data.seed))
    weight = built.gather(pool.train, data.weight)
    return basis.fit(mass, weight, ridge=ridge, smoothness=smoothness), None


def self_training(
    data: Labeled,
    unlabeled: Array,
    *,
    unlabeled_weight: Array,
    cost: float = 0.3,
    threshold: float = 0.8,
    retain_pl: bool = False,
) -> Transform:
    model = SelfTrainingClassifier(
        LogisticRegression(C=cost, tol=1e-3), threshold=threshold, n_iter=2, retain_pl=retain_pl
    )
    _fit_on_all(model, data, unlabeled, unlabeled_weight)
    return output_layer(model.estimator_.coef_.T, model.estimator_.intercept_)


def low_density(
    data: Labeled,
    unlabeled: Array,
    *,
    unlabeled_weight: Array,
    width: float = 0.8,
    cost: float = 10.0,
) -> Transform:
    model = TransductiveSVC(
        C=cost, width=width, n_centers=300, max_unlabeled=1500, random_state=data.seed
    )
    _fit_on_all(model, data, unlabeled, unlabeled_weight)
    sides = Linear(np.array([[-1.0, 1.0]]), np.zeros(2))
    return Chain([model.margins_, sides]) if data.n_classes == 2 else model.margins_


def co_forest(
    data: Labeled, unlabeled: Array, *, unlabeled_weight: Array, trees: int = 60
) -> Transform:
    model = CoForestClassifier(trees, n_jobs=1, random_state=data.seed)
    _fit_on_all(model, data, unlabeled, unlabeled_weight)
    return Chain([model.trees_, Log(0.5 / trees)])


def neural(
    data: Labeled,
    unlabeled: Array,
    *,
    unlabeled_weight: Array,
    method: str = "PseudoLabelClassifier",
    n_steps: int = 600,
) -> Transform:
    """One of the neural classifiers that train a plain perceptron, as plain layers."""
    from coensemble import neural as methods

    model = getattr(methods, method)(
        n_steps=n_steps,
        standardize=False,
        early_stopping=False,
        device="cpu",
        random_state=data.seed,
    )
    _fit_on_all(model, data, unlabeled, unlabeled_weight)
    return methods.as_transform(model.module_)


def _fit_on_all(model: Any, data: Labeled, unlabeled: Array, unlabeled_weight: Array) -> None:
    model.fit(
        np.vstack([data.X, unlabeled]),
        np.concatenate([data.y, np.full(len(unlabeled), np.nan)]),
        np.concatenate([data.weight, unlabeled_weight]),
    )
