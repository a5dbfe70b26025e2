"""Leistner's semi-supervised forest."""

from dataclasses import KW_ONLY, dataclass
from logging import INFO
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.utils import check_scalar

from coensemble._engines.trees import Tree, mean_of_trees
from coensemble._utils.checks import check_not_negative, check_option
from coensemble._utils.linalg import softmax
from coensemble._utils.statistics import balanced_sample
from coensemble._utils.typing import Array, Seed
from coensemble.base import TrainingSet
from coensemble.forest._base import Bagging, PseudoLabels, TreeClassifier, predict_in_threads


def anneal(proba: Array, temperature: float) -> Array:
    """Return `proba` raised to the power `1 / temperature`, and normalised."""
    return softmax(np.log(proba + 1e-300) / temperature)


@dataclass(eq=False, repr=False)
class AnnealedForestClassifier(TreeClassifier):
    """A forest whose trees draw labels for the unlabeled rows from its own probabilities.

    Their temperature falls round by round, which pushes the trees towards a wide margin on the
    unlabeled rows. If the out-of-bag error ends up higher than that of the supervised forest,
    the supervised forest is kept. Helps when classes are clusters. The objective follows the
    paper, but the schedule and defaults are a reconstruction.

    Parameters
    ----------
    n_estimators : int, default=100
        Number of trees. Each keeps its bootstrap sample of the labeled rows throughout.
    unlabeled_weight : float, default=0.3
        λ: the weight of an unlabeled row, where a labeled one has 1.
    sample : {"balanced", "all"}, default="balanced"
        The unlabeled rows of a tree: its own sample of as many as are labeled, in the same class
        shares; or all, as in the paper, with which the large classes tend to grow.
    n_iter : int, default=3
        Rounds; each regrows every tree.
    cooling : float, default=0.3
        The factor on the temperature per round, which starts at λ.
    max_features : {"sqrt", "log2"}, int, float or None, default="sqrt"
        Features drawn per split.
    max_depth : int, default=None
        The most splits on a path.
    min_samples_leaf : int, default=1
        The fewest rows in a leaf.
    n_jobs : int, default=None
        Threads; -1 uses every core.
    random_state : int, RandomState or None, default=None
        Seeds the samples, the features and the labels drawn.

    Attributes
    ----------
    trees_ : coensemble._engines.transforms.Trees
        The forest that was kept.
    oob_errors_ : ndarray of shape (n_iter + 1,)
        The out-of-bag error of the supervised forest, and after each round.
    kept_supervised_ : bool
        Whether the supervised forest was kept.
    classes_, transduction_, label_distributions_ : ndarray
        See `coensemble.base.SemiSupervisedClassifier`.

    References
    ----------
    Leistner, Saffari, Santner and Bischof, "Semi-supervised random forests", ICCV 2009.

    Examples
    --------
    >>> X = [[0.0], [0.1], [0.2], [0.3], [5.0], [5.1], [5.2], [5.3]]
    >>> y = ["a", None, "a", None, "b", None, "b", None]
    >>> AnnealedForestClassifier(random_state=0).fit(X, y).transduction_.tolist()
    ['a', 'a', 'a', 'a', 'b', 'b', 'b', 'b']
    """

    n_estimators: int = 100
    _: KW_ONLY
    unlabeled_weight: float = 0.3
    sample: str = "balanced"
    n_iter: int = 3
    cooling: float = 0.3
    max_features: Any = "sqrt"
    max_depth: int | None = None
    min_samples_leaf: int = 1
    n_jobs: int | None = None
    random_state: Seed = None

    def _fit(self, data: TrainingSet) -> None:
        check_not_negative(self, "unlabeled_weight")
        check_option(self.sample, "sample", ["balanced", "all"])
        check_scalar(self.n_iter, "n_iter", Integral, min_val=0)
        check_scalar(
            self.cooling, "cooling", Real, min_val=0, max_val=1, include_boundaries="right"
        )
        grower = self._grower(data, data.rows, self.max_features)
        bagging = self._bagging(data, grower, self.n_estimators)
        X_labeled, X_unlabeled = data.X[data.labeled], data.X[data.unlabeled]

        def oob_error(trees: list[Tree]) -> float:
            votes = bagging.out_of_bag(trees, X_labeled)
            weight = data.weight(data.labeled) * votes.any(axis=1)
            return weight @ (votes.argmax(axis=1) != data.y) / max(weight.sum(), 1e-300)

        trees = supervised = bagging.for_each(bagging.grow)
        errors = [oob_error(trees)]
        for t in range(self.n_iter if len(X_unlabeled) else 0):
            proba = predict_in_threads(mean_of_trees(trees), X_unlabeled, bagging.n_threads)
            trees = self._regrow(bagging, anneal(proba, self.cooling**t), t)
            errors.append(oob_error(trees))
        self.oob_errors_, self.kept_supervised_ = np.array(errors), bool(errors[-1] > errors[0])
        if self.kept_supervised_:
            self._record_fallback(
                "The supervised forest was kept: the out-of-bag error rose.", INFO
            )
        self._transform = self.trees_ = mean_of_trees(
            supervised if self.kept_supervised_ else trees
        )

    def _regrow(self, bagging: Bagging, proba: Array, t: int) -> list[Tree]:
        bounds = proba.cumsum(axis=1)[:, :-1]

        def regrow(k: int) -> Tree:
            rng, rows = np.random.default_rng([bagging.seeds[k], t]), np.arange(len(proba))
            if self.sample == "balanced":
                rows = balanced_sample(proba, bagging.data.y, rng)
            y = (rng.random((len(rows), 1)) >= bounds[rows]).sum(axis=1)
            return bagging.grow(k, PseudoLabels(rows, y, np.full(len(rows), self.unlabeled_weight)))

        return bagging.for_each(regrow)
