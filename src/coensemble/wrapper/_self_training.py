"""Self-training: one classifier labels rows for itself."""

from typing import Any

import numpy as np
from scipy import linalg
from sklearn.covariance import ledoit_wolf
from sklearn.utils import check_array

from coensemble._utils.checks import check_option
from coensemble._utils.typing import Array, Seed, Table
from coensemble.base import TrainingSet
from coensemble.meta import linear_learner, probabilities
from coensemble.wrapper._choosing import adopt_confident, by_quota, check_limits, surest_first
from coensemble.wrapper._loop import NO_LABEL, Exchange, Member, PseudoLabelLoop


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

    def _fit(self, data: TrainingSet) -> None:
        check_option(self.selection, "selection", ["confidence", "mahalanobis"])
        check_limits(self.threshold, self.max_pl)
        learners = self._given_learners() or [linear_learner(data.X)]
        self.estimator_ = self._train(data, learners, self._exchange)[0].model

    def _exchange(self, members: list[Member]) -> Exchange:
        beliefs = [members[0].proba]
        return adopt_confident(members, beliefs, self.threshold, self.retain_pl, self._choose)

    def _choose(self, member: Member, ranked: Array, labels: Array) -> Array:
        data = member.rows.data
        if self.selection == "mahalanobis":
            distances = _class_distances(data, member.pseudo)[ranked]
            agrees = distances.argmin(axis=1) == labels[ranked]
            nearest = np.sort(distances[agrees], axis=1)
            ranked = surest_first(ranked[agrees], nearest[:, 1] - nearest[:, 0])
        if self.class_quotas:
            return by_quota(ranked, labels, data.y, self.max_pl or len(ranked))
        return ranked[: self.max_pl]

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
