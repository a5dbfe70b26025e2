"""Scoring on the labeled rows only."""

from collections.abc import Callable
from functools import partial
from typing import Any

from sklearn.metrics import get_scorer

from coensemble._tables.labels import read_truth
from coensemble._utils.typing import Table
from coensemble.base import take


def _score_labeled(scorer: Callable[..., float], estimator: Any, X: Table, y: Any) -> float:
    rows, truth = read_truth(y, estimator.classes_)
    return scorer(estimator, take(X, rows), truth)


def labeled_scorer(scoring: str | Callable[..., float] = "accuracy") -> Callable[..., float]:
    """Make a scikit-learn scorer skip the unlabeled rows instead of counting them as errors.

    Parameters
    ----------
    scoring : str or callable, default="accuracy"
        Anything that `sklearn.metrics.get_scorer` accepts.

    Examples
    --------
    >>> from sklearn.dummy import DummyClassifier
    >>> X = [[0], [1], [2], [3]]
    >>> always_a = DummyClassifier().fit(X, ["a", "a", "a", "b"])
    >>> labeled_scorer("accuracy")(always_a, X, ["a", None, None, "b"])
    0.5
    """
    return partial(_score_labeled, get_scorer(scoring))
