"""What a search leaves: the predictor, the filled rows, the summary, and an overview."""

from coensemble.auto._result._explain import Overview, points_view
from coensemble.auto._result._representative import Representation, judge_labels
from coensemble.auto._result._result import Result, assemble, make_result, unlabeled_mean
from coensemble.auto._result._summary import describe
from coensemble.auto._result._trust import find_unfamiliar

__all__ = [
    "Overview",
    "Representation",
    "Result",
    "assemble",
    "describe",
    "find_unfamiliar",
    "judge_labels",
    "make_result",
    "points_view",
    "unlabeled_mean",
]
