"""Co-forest: each tree learns from the rows that the other trees label."""

from dataclasses import KW_ONLY, dataclass
from functools import partial
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.utils import check_scalar

from coensemble._engines.trees import Tree, mean_of_trees
from coensemble._utils.checks import check_option
from coensemble._utils.statistics import balanced_sample, most_admissible, worth
from coensemble._utils.typing import Array, Seed
from coensemble.base import TrainingSet
from coensemble.forest._base import Bagging, PseudoLabels, TreeClassifier, predict_in_threads
from coensemble.forest._editing import Editor
from coensemble.forest._sklearn_trees import SklearnGrower

# The number of trees, the threshold and the features per split of each algorithm.
_DEFAULTS = {
    "balanced": (300, 0.0, "sqrt"),
    "single-step": (100, 0.75, "log2"),
    "li-zhou": (6, 0.75, "log2"),
}
# What a pseudo-label at full confidence counts for in the balanced algorithm.
_BALANCED_WEIGHT = 0.3


@dataclass(frozen=True, eq=False)
class _Proposal:
    """Pseudo-labels for one tree, and the estimated share of them that is wrong."""

    pseudo: PseudoLabels
    error: float

    def worth(self, n_labeled: int) -> float:
        weight = self.pseudo.weight.sum()
        return worth(n_labeled + weight, self.error * weight)


class _Concomitants:
    """Each tree's concomitant ensemble, which is all other trees, at the start of a round.

    The vote of all trees but one is the total less that tree's, so a round is linear in the
    number of trees.
    """

    def __init__(
        self, bagging: Bagging, trees: list[Tree], X: tuple[Array, Array], threshold: float
    ):
        self.bagging, self.trees, self.threshold = bagging, trees, threshold
        self.X_labeled, self.X_unlabeled = X
        self.mean = predict_in_threads(mean_of_trees(trees), self.X_unlabeled, bagging.n_threads)
        self.out_of_bag = bagging.out_of_bag(trees, self.X_labeled)

    def _confident(self, rows: Array, votes: Array) -> PseudoLabels:
        total = votes.sum(axis=1)
        # Rounding undoes single precision, so that 3 votes of 4 do not exceed 0.75.
        confidence = np.round(votes.max(axis=1) / np.maximum(total, 0.5), 5) * (total > 0.5)
        labels = np.round(votes, 4).argmax(axis=1)
        return PseudoLabels(rows, labels, confidence)[confidence > self.threshold]

    def label(self, k: int, rows: Array) -> PseudoLabels:
        """Return the confident labels that the trees other than `k` give to unlabeled `rows`."""
        own = self.trees[k].transform(self.X_unlabeled[rows])
        return self._confident(rows, self.mean[rows] * len(self.trees) - own)

    def label_out_of_bag(self, k: int) -> PseudoLabels:
        """Return the confident out-of-bag labels that the other trees give to labeled rows."""
        own = self.trees[k].transform(self.X_labeled) * (self.bagging.draws(k) == 0)[:, None]
        return self._confident(np.arange(len(own)), self.out_of_bag - own)


@dataclass(eq=False, repr=False)
class CoForestClassifier(TreeClassifier):
    """A random forest in which each tree is regrown with rows that the other trees label.

    As published, it beats a plain forest of the same size only up to about ten trees: the
    pseudo-labels make the trees alike and favour the large classes. The default avoids that loss.

    Parameters
    ----------
    n_estimators : int, default=None
        Number of trees, at least 2. None is 300, 100 and 6 for the three algorithms.
    estimator : DecisionTreeClassifier or ExtraTreeClassifier, default=None
        The tree to copy, each time with a new seed. Its own settings replace `max_features`,
        `max_depth` and `min_samples_leaf`. None means this package's faster Gini trees.
    algorithm : {"balanced", "single-step", "li-zhou"}, default="balanced"
        "li-zhou" is the published method: rounds go on while the out-of-bag error falls, and
        the noise rule limits the rows. "single-step", which the thesis proposes, gives every tree
        all confident rows once. "balanced" is one step in which each tree gets its own sample of
        as many rows as are labeled, with the labeled rows' class shares and a lower weight.
    threshold : float, default=None
        θ: the mean probability that the other trees must exceed. None is 0 for "balanced" and
        0.75 otherwise.
    editing : {None, "always", "adaptive"}, default=None
        Whether to drop pseudo-labels that their three nearest neighbours contradict: always
        (DE-Co-Forest), or where the out-of-bag rows say that it pays (after ADE-Co-Forest, whose
        own triggers are not reproduced).
    n_agree : int, default=2
        How many of the three neighbours must agree.
    refit_on : {"bootstrap", "all"}, default="bootstrap"
        The labeled rows of a regrown tree. The thesis keeps the bootstrap sample. Li and Zhou's
        program uses all, which turns the out-of-bag error into a training error.
    max_features : {"auto", "sqrt", "log2"}, int, float or None, default="auto"
        Features drawn per split. "auto" is "sqrt" for "balanced" and otherwise "log2", which is
        ⌊log₂(d + 1)⌋ + 1.
    max_depth : int, default=None
        The most splits on a path.
    min_samples_leaf : int, default=1
        The fewest rows in a leaf.
    n_jobs : int, default=None
        Threads; -1 uses every core.
    random_state : int, RandomState or None, default=None
        Seeds the samples and the features drawn.

    Attributes
    ----------
    trees_ : coensemble._engines.transforms.Trees
        The forest as flat arrays.
    rounds_ : list of dict
        One entry per regrown tree: its `round`, the `tree`, the `rows` that it was given, their
        total `weight`, and their estimated `error`.
    classes_, transduction_, label_distributions_ : ndarray
        See `coensemble.base.SemiSupervisedClassifier`.

    References
    ----------
    Li and Zhou, "Improve computer-aided diagnosis with machine learning techniques using
    undiagnosed samples", 2007. van Engelen, "Semi-supervised Ensemble Learning", 2018, §4.2.
    Where Algorithm 2 there is silent, this follows Li and Zhou's program; the guide has details.

    Examples
    --------
    >>> X = [[0.0], [0.1], [0.2], [0.3], [5.0], [5.1], [5.2], [5.3]]
    >>> y = ["a", None, "a", None, "b", None, "b", None]
    >>> CoForestClassifier(random_state=0).fit(X, y).transduction_.tolist()
    ['a', 'a', 'a', 'a', 'b', 'b', 'b', 'b']
    """

    n_estimators: int | None = None
    _: KW_ONLY
    estimator: Any = None
    algorithm: str = "balanced"
    threshold: float | None = None
    editing: str | None = None
    n_agree: int = 2
    refit_on: str = "bootstrap"
    max_features: Any = "auto"
    max_depth: int | None = None
    min_samples_leaf: int = 1
    n_jobs: int | None = None
    random_state: Seed = None

    def _settings(self) -> tuple[int, float, Any]:
        check_option(self.algorithm, "algorithm", _DEFAULTS)
        check_option(self.editing, "editing", [None, "always", "adaptive"])
        check_option(self.refit_on, "refit_on", ["bootstrap", "all"])
        check_scalar(self.n_agree, "n_agree", Integral, min_val=0, max_val=3)
        n_trees, threshold, max_features = _DEFAULTS[self.algorithm]
        if self.n_estimators is not None:
            n_trees = check_scalar(self.n_estimators, "n_estimators", Integral, min_val=2)
        if self.threshold is not None:
            threshold = check_scalar(self.threshold, "threshold", Real, min_val=0, max_val=1)
        return (
            n_trees,
            threshold,
            max_features if self.max_features == "auto" else self.max_features,
        )

    def _fit(self, data: TrainingSet) -> None:
        n_trees, threshold, max_features = self._settings()
        grower = (
            self._grower(data, data.rows, max_features)
            if self.estimator is None
            else SklearnGrower(self.estimator, data.X[data.rows], len(data.classes))
        )
        bagging = self._bagging(data, grower, n_trees)
        editor = None if self.editing is None else Editor(data, self.n_agree)
        X = data.X[data.labeled], data.X[data.unlabeled]
        trees = bagging.for_each(bagging.grow)
        # The error and the total weight of the pseudo-labels that each tree holds.
        held = [(0.5, min(len(data.unlabeled) / 10, 100))] * n_trees
        self.rounds_: list[dict[str, Any]] = []
        number, goes_on = 0, len(data.unlabeled) > 0
        while goes_on:
            number += 1
            concomitants = _Concomitants(bagging, trees, X, threshold)
            results = bagging.for_each(partial(self._regrow, concomitants, editor, held, number))
            for k, result in enumerate(results):
                if result is not None:
                    trees[k], n_rows, held[k] = result
                    record = {"rows": n_rows, "error": held[k][0], "weight": held[k][1]}
                    self.rounds_.append({"round": number, "tree": k} | record)
            goes_on = self.algorithm == "li-zhou" and any(results)
        if number and not self.rounds_:
            self._record_fallback(
                "No unlabeled row was adopted, so the forest is supervised: too few rows had a "
                f"confidence above threshold={threshold:.3g}, or the out-of-bag error was too high."
            )
        self._transform = self.trees_ = mean_of_trees(trees)

    def _regrow(
        self,
        concomitants: _Concomitants,
        editor: Editor | None,
        held: list[tuple[float, float]],
        number: int,
        k: int,
    ) -> tuple[Tree, int, tuple[float, float]] | None:
        """Return tree `k` regrown, with the size, error and weight of its new rows; or None."""
        data, (last_error, last_weight) = concomitants.bagging.data, held[k]
        rng = np.random.default_rng([concomitants.bagging.seeds[k], number])
        checks, n_unlabeled = concomitants.label_out_of_bag(k), len(data.unlabeled)
        error = _error(checks, data)
        if self.algorithm == "balanced":
            pseudo = concomitants.label(k, balanced_sample(concomitants.mean, data.y, rng))
            pseudo = PseudoLabels(pseudo.rows, pseudo.y, _BALANCED_WEIGHT * pseudo.weight)
        elif self.algorithm == "single-step":
            pseudo = concomitants.label(k, np.arange(n_unlabeled))
        elif error < last_error:
            size = most_admissible(error, last_error, last_weight, n_unlabeled)
            pseudo = concomitants.label(k, rng.choice(n_unlabeled, size, replace=False))
        else:
            return None
        proposal = _Proposal(pseudo, error)
        if editor is not None and len(pseudo):
            edited = _Proposal(editor.edit(pseudo), error)
            if self.editing == "adaptive":
                kept = checks[editor.agrees(checks.rows, checks.y, pseudo)]
                edited = _Proposal(edited.pseudo, _error(kept, data))
            pays = edited.error < last_error and edited.worth(len(data.y)) > proposal.worth(
                len(data.y)
            )
            proposal = edited if self.editing == "always" or pays else proposal
        n_rows, weight = len(proposal.pseudo), float(proposal.pseudo.weight.sum())
        is_better = n_rows > last_weight and proposal.error * weight < last_error * last_weight
        if not (is_better if self.algorithm == "li-zhou" else n_rows):
            return None
        tree = concomitants.bagging.grow(k, proposal.pseudo, in_bag=self.refit_on == "bootstrap")
        return tree, n_rows, (proposal.error, weight)


def _error(checks: PseudoLabels, data: TrainingSet) -> float:
    """Return the share of wrong `checks`; NaN, which passes no test, if there are none."""
    if len(checks) == 0:
        return np.nan
    weight = data.weight(data.labeled[checks.rows])
    return float(np.average(checks.y != data.y[checks.rows], weights=weight))
