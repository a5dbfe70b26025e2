"""Self-training: one classifier labels rows for itself."""

from typing import Any

import numpy as np
from scipy import linalg, sparse
from sklearn.covariance import ledoit_wolf
from sklearn.utils import check_array

from coensemble._checks import check_option
from coensemble._typing import Array, Seed, Table
from coensemble.base import TrainingSet
from coensemble.wrapper._defaults import linear_learner
from coensemble.wrapper._loop import NO_LABEL, Proposal, PseudoLabelLoop, probabilities


class SelfTrainingClassifier(PseudoLabelLoop):
    """A classifier that is refitted on its own most confident predictions.

    Helps when classes are well separated and the classifier's confidence can be trusted.
    Otherwise it reinforces its own mistakes, often by letting one class swallow another, which
    `class_quotas` counters.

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
    n_iter_ : int
        Iterations that changed the training set.
    n_pseudo_labels_ : ndarray of shape (n_iter_, 1)
        Pseudo-labeled rows in the training set after each iteration.
    termination_condition_ : {"n_iter", "no_change", "all_labeled", "none_adopted"}
        Why the iterations stopped.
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

    def __init__(
        self,
        estimator: Any = None,
        *,
        threshold: float = 0.75,
        n_iter: int = 10,
        max_pl: int | None = None,
        retain_pl: bool = True,
        class_quotas: bool = False,
        selection: str = "confidence",
        random_state: Seed = None,
    ):
        self.estimator = estimator
        self.threshold = threshold
        self.n_iter = n_iter
        self.max_pl = max_pl
        self.retain_pl = retain_pl
        self.class_quotas = class_quotas
        self.selection = selection
        self.random_state = random_state

    def _given_learners(self) -> list[Any] | None:
        return None if self.estimator is None else [self.estimator]

    def _fit(self, data: TrainingSet) -> None:
        check_option(self.selection, "selection", ["confidence", "mahalanobis"])
        learners = self._given_learners() or [linear_learner(center=not sparse.issparse(data.X))]
        [self.estimator_] = self._train(data, learners, n_jobs=1)

    def _propose(self, members: list[Any], X_unlabeled: Table) -> list[Proposal]:
        proba = probabilities(members[0], X_unlabeled)
        return [Proposal(proba.argmax(axis=1), proba.max(axis=1))]

    def _choose(self, data: TrainingSet, proposal: Proposal, open_rows: Array, own: Array) -> Array:
        merit = proposal.confidence[open_rows]
        if self.selection == "mahalanobis":
            distances = _class_distances(data, own)[open_rows]
            agrees = distances.argmin(axis=1) == proposal.labels[open_rows]
            nearest = np.sort(distances[agrees], axis=1)
            open_rows, merit = open_rows[agrees], nearest[:, 1] - nearest[:, 0]
        ranked = open_rows[np.argsort(-merit, kind="stable")]
        if not self.class_quotas:
            return ranked[: self.max_pl]
        budget = len(ranked) if self.max_pl is None else self.max_pl
        # Rounding the running total shares out the budget exactly.
        quotas = np.diff(np.round(budget * np.cumsum(np.bincount(data.y)) / len(data.y)), prepend=0)
        labels = proposal.labels[ranked]
        return np.concatenate([ranked[labels == k][: int(n)] for k, n in enumerate(quotas)])

    def _predict_proba(self, X: Table) -> Array:
        return probabilities(self.estimator_, X)


def _class_distances(data: TrainingSet, pseudo: Array) -> Array:
    """The Mahalanobis distance from each unlabeled row to each class as labeled so far."""
    X = check_array(data.X, input_name='X, with selection="mahalanobis",')[data.rows]
    X = X / np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), 1)
    y = np.concatenate([data.y, pseudo])
    distances = []
    for label in np.unique(y[y != NO_LABEL]):
        members = X[y == label]
        covariance = np.eye(X.shape[1])
        if len(members) > 2:
            covariance = np.atleast_2d(np.cov(members.T))
            if np.linalg.matrix_rank(covariance, hermitian=True) < X.shape[1]:
                covariance = ledoit_wolf(members)[0] + 1e-6 * np.eye(X.shape[1])
        offsets = X[len(data.y) :] - members.mean(axis=0)
        distances.append(np.sqrt((offsets @ linalg.pinvh(covariance) * offsets).sum(axis=1)))
    return np.column_stack(distances)
