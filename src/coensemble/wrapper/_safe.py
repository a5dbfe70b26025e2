"""A guard against unlabeled rows that do harm."""

from dataclasses import KW_ONLY, dataclass
from logging import INFO
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.utils import check_scalar
from sklearn.utils.parallel import Parallel, delayed

from coensemble._utils.linalg import one_hot
from coensemble._utils.seeds import make_rng
from coensemble._utils.typing import Array, Seed, Table
from coensemble.base import TrainingSet, take
from coensemble.meta import MetaClassifier, fit_clone, seeded_clone
from coensemble.model_selection import labeled_folds
from coensemble.wrapper._self_training import SelfTrainingClassifier


@dataclass(eq=False, repr=False)
class SafeClassifier(MetaClassifier):
    """A semi-supervised estimator if cross-validation favours it, and else its supervised self.

    The supervised counterpart is the same estimator, fitted on the labeled rows alone. The
    unlabeled rows are used only if more held-out labels come out right with them, or as many with
    a lower Brier score. With few labels that test is noisy: it averts large losses, not all.

    Parameters
    ----------
    estimator : estimator of this package, default=None
        None means `SelfTrainingClassifier()`.
    n_splits : int, default=5
        Number of folds.
    n_jobs : int, default=None
        Folds fitted at once; -1 uses every core.
    random_state : int, RandomState or None, default=None
        Seeds all draws, and the learners that have no seed of their own.

    Attributes
    ----------
    estimator_ : estimator
        The fitted model that was kept. Its classes are positions in `classes_`.
    used_unlabeled_ : bool
        Whether that is the semi-supervised one.
    scores_ : dict
        The held-out accuracy of the "supervised" and the "semi-supervised" model, if measurable.
    classes_, transduction_, label_distributions_ : ndarray
        See `coensemble.base.SemiSupervisedClassifier`.

    Examples
    --------
    >>> X = [[i / 10, i % 3 / 10] for i in range(20)] + [[9 + i / 10, 5] for i in range(20)]
    >>> y = ["a", None] * 10 + ["b", None] * 10
    >>> SafeClassifier(random_state=0).fit(X, y).predict([[1, 0], [9, 5]]).tolist()
    ['a', 'b']
    """

    estimator: Any = None
    _: KW_ONLY
    n_splits: int = 5
    n_jobs: int | None = None
    random_state: Seed = None

    def _fit(self, data: TrainingSet) -> None:
        check_scalar(self.n_splits, "n_splits", Integral, min_val=2)
        rng = make_rng(self.random_state)
        learner = seeded_clone((self._given_learners() or [SelfTrainingClassifier()])[0], rng)

        def fit(train: Array, use_unlabeled: bool) -> Any:
            extra = data.unlabeled if use_unlabeled else data.unlabeled[:0]
            rows = np.concatenate([data.labeled[train], extra])
            y = np.concatenate([data.y[train], np.full(len(extra), np.nan)])
            weight = data.given_weight(rows)
            return fit_clone(learner, take(data.X, rows), y, weight)

        def held_out(train: Array, test: Array, use_unlabeled: bool) -> Array:
            return fit(train, use_unlabeled).predict_proba(take(data.X, data.labeled[test]))

        folds = (
            labeled_folds(data.y, self.n_splits, random_state=rng) if len(data.unlabeled) else []
        )
        scores = {}
        for name, use in {"supervised": False, "semi-supervised": True}.items() if folds else []:
            tasks = (delayed(held_out)(train, test, use) for train, test in folds)
            proba = np.vstack(Parallel(self.n_jobs, prefer="threads")(tasks))
            scored = np.concatenate([test for _, test in folds])
            y, weight = data.y[scored], data.weight(data.labeled[scored])
            brier = weight @ ((proba - one_hot(y, proba.shape[1])) ** 2).sum(axis=1)
            scores[name] = float(np.average(proba.argmax(axis=1) == y, weights=weight)), -brier
        self.scores_ = {name: score[0] for name, score in scores.items()}
        self.used_unlabeled_ = bool(scores and scores["semi-supervised"] > scores["supervised"])
        if len(data.unlabeled) and not self.used_unlabeled_:
            reason = (
                f"cross-validation gave {self.scores_}" if folds else "no label can be held out"
            )
            self._record_fallback(f"The supervised model was kept: {reason}.", INFO)
        self.estimator_ = fit(np.arange(len(data.y)), self.used_unlabeled_)

    def _transduce(self, data: TrainingSet) -> Array:
        if self.used_unlabeled_:
            return self.estimator_.label_distributions_[len(data.y) :]
        return super()._transduce(data)

    def _predict_proba(self, X: Table) -> Array:
        return self.estimator_.predict_proba(X)
