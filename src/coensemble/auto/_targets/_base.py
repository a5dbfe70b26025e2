"""What every kind of target offers to the search."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar, Self

import numpy as np

from coensemble._engines.learners import Labeled
from coensemble._engines.transforms import Transform
from coensemble._model.predictor import Distilled, Ensemble
from coensemble._utils.linalg import squared_norms
from coensemble._utils.typing import Array, Matrix
from coensemble.auto._targets._validation import Scored, Validation

#: A distilled model may add this share to the error that the ensemble expects of itself.
STUDENT_TOLERANCE = 0.01


@dataclass(frozen=True, eq=False)
class Conclusion:
    """The finished `predictor`, and the target's part of the `summary`.

    `suspects` describes the doubtful labels, by their position among the labeled rows.
    """

    predictor: Ensemble
    summary: dict[str, Any]
    suspects: dict[int, dict[str, Any]]


@dataclass(frozen=True, eq=False)
class Target(ABC):
    """The labels `y` of some rows, and how models of them are fitted, judged and described.

    A model's *scores* become its *outputs* by calibration: probabilities, or a column of numbers.
    `weight` is how much each row counts in a fit, around 1; `emphasis` is how much in the losses.
    Rows in one of the `strata` have similar labels; every fold gets its share of each.
    """

    y: Array
    strata: Array
    weight: Array
    emphasis: Array

    #: "classes", "numbers" or "tags", as learners and portfolios name what they predict.
    kind: ClassVar[str]
    #: What the summary calls the measure of quality.
    measure: ClassVar[str]
    #: The options of `Candidate` that are for other kinds of target.
    refuses: ClassVar[tuple[str, ...]]

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: Any) -> Self:
        """Return the labels of some rows."""
        return replace(self, **{f.name: getattr(self, f.name)[rows] for f in fields(Target)})

    def followed_by(self, other: "Target") -> Self:
        """Return these labels and the `other` ones together."""
        names = [each.name for each in fields(Target)]
        return replace(self, **{n: np.r_[getattr(self, n), getattr(other, n)] for n in names})

    def losses(self, outputs: Array) -> Array:
        """Return each row's squared error; for classes, that is the Brier score."""
        return squared_norms(outputs - self.truth)

    def presuming(self, origins: Array, n_unlabeled: int) -> Self:
        """Return these labels, and after them any to be presumed for the first unlabeled rows."""
        return self

    @property
    def is_incomplete(self) -> Array:
        """Which rows have only a part of their label, so that the rest is to be filled."""
        return np.zeros(len(self), dtype=bool)

    @property
    def named(self) -> tuple[list[Any], Self] | None:
        """The names that could be learned as texts, and the labels of those texts."""
        return None

    @property
    def true_columns(self) -> Array | None:
        """If ensembles are selected by log loss, the column of each row's true class."""
        return None

    @property
    @abstractmethod
    def n_outputs(self) -> int: ...

    @property
    @abstractmethod
    def truth(self) -> Array:
        """The outputs of a perfect model."""

    @property
    @abstractmethod
    def unlabeled_share(self) -> float:
        """The share of the semi-supervised ensemble when the held-out rows favour neither."""

    @abstractmethod
    def for_learner(
        self, X: Matrix, seed: int, sources: Array | None, *, log: bool = False
    ) -> tuple[Labeled, Transform]:
        """Return what a built-in learner fits, and the map from its scores to the target's."""

    @abstractmethod
    def for_estimator(self, n_unlabeled: int | None) -> tuple[Array, Array | None]:
        """Return the `y` for a user's estimator, and the classes that it will predict, if any.

        A semi-supervised estimator gets `n_unlabeled` gaps after the labels.
        """

    @abstractmethod
    def calibrate(self, scores: Array, *, log: bool = False) -> Transform:
        """Return the map to outputs that suits these rows' scores, or any scores if no rows."""

    @abstractmethod
    def pseudo_labels(self, outputs: Array) -> Self:
        """Return the labels that `outputs` suggest, each weighted by its confidence."""

    @abstractmethod
    def student_targets(self, outputs: Array) -> Array:
        """Return the scores that a model must give to imitate these outputs."""

    @abstractmethod
    def accept_student(
        self, student: Transform, scores: Array, wanted: Array, outputs: Array
    ) -> Distilled | None:
        """Return the student if its `scores` are close enough to the ensemble's `wanted` outputs.

        `outputs` are the ensemble's for these labels' rows, out of fold.
        """

    @abstractmethod
    def test_statistic(self, outputs: Array) -> Array:
        """Return a number per row that would show if labeled rows were picked by their outputs."""

    @abstractmethod
    def error_of(self, earlier: Array, outputs: Array, summary: dict[str, Any]) -> float:
        """Estimate the error of an `earlier` model's outputs, from how they differ from today's.

        `outputs` are the predictor's for the same rows, and `summary` has its estimate.
        """

    @abstractmethod
    def make_predictor(self, ensemble: Ensemble, validation: Validation) -> Ensemble:
        """Return the `ensemble`, calibrated on its out-of-fold outputs."""

    @abstractmethod
    def conclude(
        self, predictor: Any, validation: Validation, filled: Array, n_unlabeled: int
    ) -> Conclusion:
        """Judge a predictor by its out-of-fold outputs and those of the rows that it `filled`."""

    @abstractmethod
    def gain(self, ours: Scored, supervised: Scored, n_unlabeled: int) -> dict[str, Any]:
        """Estimate how much better one ensemble's out-of-fold outputs are than another's."""


def json_names(names: Array) -> list[Any]:
    """Return the names of classes or tags as plain texts and numbers."""
    values = [name.item() if isinstance(name, np.generic) else name for name in names]
    return [each if isinstance(each, str | int | float) else str(each) for each in values]
