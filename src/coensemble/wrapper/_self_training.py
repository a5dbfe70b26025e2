"""Self-training: one classifier labels rows for itself."""

from dataclasses import KW_ONLY, dataclass
from logging import INFO
from typing import Any

import numpy as np
from scipy import linalg, sparse
from sklearn.covariance import ledoit_wolf
from sklearn.utils import check_array

from coensemble._utils.checks import check_option
from coensemble._utils.typing import Array, Seed, Table
from coensemble.base import TrainingSet, take
from coensemble.meta import linear_learner, probabilities
from coensemble.wrapper._choosing import (
    adopt_confident,
    by_quota,
    check_limits,
    keep_class_shares,
    sort_descending,
)
from coensemble.wrapper._loop import NO_LABEL, Assignment, Member, PseudoLabelLoop


@dataclass(eq=False, repr=False)
class SelfTrainingClassifier(PseudoLabelLoop):
    """A classifier that is refitted on its own most confident predictions.

    Helps when classes are well separated and the classifier's confidence can be trusted.
    Otherwise it reinforces its own mistakes, often by letting one class swallow another. On text
    that is the rule: the class that is adopted most learns the most new words, and so wins still
    more rows in the next iteration. `balance` prevents it.

    Parameters
    ----------
    estimator : classifier with `predict_proba`, default=None
        The model to refit. None means logistic regression on standardised columns.
    threshold : float, default=0.75
        The probability that a row needs to be adopted.
    n_iter : int, default=10
        The most iterations. 0 gives the supervised model.
    max_pl : int, default=None
        The most rows adopted per iteration.
    retain_pl : bool, default=True
        Whether adopted rows stay for good, or are chosen and labeled afresh each iteration.
    class_quotas : bool, default=False
        Whether the classes share `max_pl` (or all open rows) as they share the labeled rows.
    balance : bool or "auto", default="auto"
        Whether the pseudo-labels must keep the class shares of the labels, so that no class is
        adopted faster than the slowest. "auto" does so if `X` is sparse or holds strings.
    selection : {"confidence", "mahalanobis"}, default="confidence"
        How rows are ranked. "mahalanobis" prefers rows that are much nearer to one class than
        to the next, and skips those whose nearest class is not the predicted one. It suits
        trees, whose probabilities rank poorly, and needs dense numeric columns. The source
        describes it in words and for two classes; the details are a reconstruction.
    random_state : int, RandomState or None, default=None
        Seeds `estimator` if it has no seed of its own.

    Attributes
    ----------
    estimator_ : classifier
        The last fitted model.
    balance_ : bool
        Whether the class shares were kept.
    rounds_, n_iter_, termination_condition_
        What happened; see `coensemble.wrapper`.
    classes_, transduction_, label_distributions_ : ndarray
        See `coensemble.base.SemiSupervisedClassifier`.

    References
    ----------
    van Engelen, "Semi-supervised Ensemble Learning", 2018, §2.3.1 and Appendix B.
    Tanha, van Someren and Afsarmanesh, "Semi-supervised self-training for decision tree
    classifiers", 2017.

    Examples
    --------
    >>> X = [[0.0], [0.2], [0.4], [5.0], [5.2], [5.4]]
    >>> model = SelfTrainingClassifier(threshold=0.6).fit(X, [0, -1, -1, -1, -1, 1])
    >>> model.transduction_.tolist(), model.termination_condition_
    ([0, 0, 0, 1, 1, 1], 'all_labeled')
    """

    estimator: Any = None
    _: KW_ONLY
    threshold: float = 0.75
    n_iter: int = 10
    max_pl: int | None = None
    retain_pl: bool = True
    class_quotas: bool = False
    balance: bool | str = "auto"
    selection: str = "confidence"
    random_state: Seed = None

    def _fit(self, data: TrainingSet) -> None:
        check_option(self.selection, "selection", ["confidence", "mahalanobis"])
        check_option(self.balance, "balance", ["auto", True, False])
        check_limits(self.threshold, self.max_pl)
        is_auto = self.balance == "auto"
        self.balance_ = _is_text(take(data.X, data.labeled)) if is_auto else bool(self.balance)
        learners = self._given_learners() or [linear_learner(data.X)]
        self.estimator_ = self._train(data, learners, self._assign)[0].model

    def _assign(self, members: list[Member]) -> Assignment:
        probas = [members[0].proba]
        return adopt_confident(members, probas, self.threshold, self.retain_pl, self._choose)

    def _choose(self, member: Member, ranked: Array, labels: Array) -> Array:
        data = member.rows.data
        if self.selection == "mahalanobis":
            distances = self._class_distances(data, member.pseudo)[ranked]
            agrees = distances.argmin(axis=1) == labels[ranked]
            nearest = np.sort(distances[agrees], axis=1)
            ranked = sort_descending(ranked[agrees], nearest[:, 1] - nearest[:, 0])
        if self.balance_:
            held = member.pseudo[(member.pseudo != NO_LABEL) & self.retain_pl]
            ranked = keep_class_shares(ranked, labels, data.y, held, self.max_pl or len(ranked))
        if self.class_quotas:
            return by_quota(ranked, labels, data.y, self.max_pl or len(ranked))
        return ranked[: self.max_pl]

    def _predict_proba(self, X: Table) -> Array:
        return probabilities(self.estimator_, X)

    def _class_distances(self, data: TrainingSet, pseudo: Array) -> Array:
        """Return the Mahalanobis distance of each unlabeled row to each class as labeled so far."""
        X = check_array(data.X, input_name='X, with selection="mahalanobis",')[data.rows]
        X = X / np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), 1)
        y, distances = np.concatenate([data.y, pseudo]), []
        for label in range(len(data.classes)):
            precision = linalg.pinvh(self._covariance(X[y == label]))
            offsets = X[len(data.y) :] - X[y == label].mean(axis=0)
            distances.append(np.sqrt((offsets @ precision * offsets).sum(axis=1)))
        return np.column_stack(distances)

    def _covariance(self, X: Array) -> Array:
        identity = np.eye(X.shape[1])
        if len(X) <= 2:
            self._record_fallback("A class of under 3 rows got Euclidean distances.", INFO)
            return identity
        covariance = np.atleast_2d(np.cov(X.T))
        if np.linalg.matrix_rank(covariance, hermitian=True) == X.shape[1]:
            return covariance
        self._record_fallback("A singular covariance was shrunk by Ledoit-Wolf.", INFO)
        return ledoit_wolf(X)[0] + 1e-6 * identity


def _is_text(X: Table) -> bool:
    """Return whether `X` holds strings, or is sparse as word counts are."""
    if sparse.issparse(X):
        return True
    cells = np.asarray(X)
    return cells.dtype.kind not in "fiub" and any(isinstance(cell, str) for cell in cells.flat)
