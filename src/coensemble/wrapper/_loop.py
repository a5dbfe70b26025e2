"""The loop of the wrapper methods: assign pseudo-labels, refit, repeat."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.utils import check_scalar
from sklearn.utils.parallel import Parallel, delayed

from coensemble._utils.errors import InputError
from coensemble._utils.linalg import one_hot
from coensemble._utils.seeds import make_rng
from coensemble._utils.statistics import wilson
from coensemble._utils.typing import Array, Seed, Table
from coensemble.base import TrainingSet, take
from coensemble.meta import MetaClassifier, fit_clone, probabilities, seeded_clone
from coensemble.model_selection import labeled_folds

NO_LABEL = -1
_FOLDS = 5
# These give an error to within about two points, and each further fold would cost a whole fit.
_ENOUGH_HELD_OUT = 500


class Member:
    """A learner fitted on labeled rows and its `pseudo` labels, one for each unlabeled row.

    Its predictions are computed once, when first asked for.
    """

    def __init__(
        self, learner: Any, rows: "Rows", pseudo: Array, labeled: Array | slice = slice(None)
    ):
        self.learner, self.rows, self.pseudo = learner, rows, pseudo
        self.model = self._fit(labeled)

    def _fit(self, labeled: Array | slice) -> Any:
        data, adopted = self.rows.data, self.pseudo != NO_LABEL
        rows = np.concatenate([data.labeled[labeled], data.unlabeled[adopted]])
        y = data.classes[np.concatenate([data.y[labeled], self.pseudo[adopted]])]
        weight = data.given_weight(rows)
        return fit_clone(self.learner, take(data.X, rows), y, weight)

    @cached_property
    def proba(self) -> Array:
        """Return the probabilities of the unlabeled rows."""
        return probabilities(self.model, self.rows.unlabeled)

    @cached_property
    def predictions(self) -> Array:
        """Return the classes of the unlabeled rows."""
        return predict_codes(self.model, self.rows.unlabeled, self.rows.data.classes)

    @cached_property
    def held_out(self) -> Array:
        """Return the labeled rows' out-of-fold probabilities or votes; 0 if never held out."""
        data = self.rows.data
        proba = np.zeros((len(data.y), len(data.classes)))
        for train, test in labeled_folds(data.y, _FOLDS, random_state=0):
            model, X = self._fit(train), take(self.rows.labeled, test)
            soft = hasattr(model, "predict_proba")
            proba[test] = model.predict_proba(X) if soft else vote(model, X, data.classes)
            if proba.any(axis=1).sum() >= _ENOUGH_HELD_OUT:
                break
        return proba

    def accuracy_interval(self, among: Array | bool = True) -> list[float]:
        """Return the 95% interval of the out-of-fold accuracy, optionally `among` some rows."""
        scored = self.held_out.any(axis=1) & among
        right = (self.held_out.argmax(axis=1) == self.rows.data.y)[scored]
        return wilson(right.sum() / max(len(right), 1), len(right), 1.96)


@dataclass(frozen=True, eq=False)
class Rows:
    """The training set, with its labeled and its unlabeled rows cut out once."""

    data: TrainingSet
    labeled: Table
    unlabeled: Table


def predict_codes(model: Any, X: Table, classes: Array) -> Array:
    return np.searchsorted(classes, model.predict(X))


def vote(model: Any, X: Table, classes: Array) -> Array:
    return one_hot(predict_codes(model, X, classes), len(classes))


@dataclass(frozen=True, eq=False)
class Assignment:
    """Each member's pseudo-labels for the next round, and their estimated share of errors.

    `reason` explains why no row was adopted, for the case that none was.
    """

    pseudo: list[Array]
    reason: str
    errors: list[float] | None = None


class PseudoLabelLoop(MetaClassifier):
    """Base class of methods whose members are refitted on the labels that they are given.

    All labels of a round come from the members as they stood at its start, so the order of the
    members does not matter and they refit in parallel.
    """

    n_iter: int
    n_jobs: int | None = None
    random_state: Seed
    #: The properties of `Member` that the method reads, which are computed in parallel.
    _precomputed: tuple[str, ...] = ()

    def _train(
        self,
        data: TrainingSet,
        learners: list[Any],
        assign: Callable[[list[Member]], Assignment],
        first_rows: list[Any] | None = None,
    ) -> list[Member]:
        """Run the rounds. `first_rows` are the labeled rows that each member starts on."""
        check_scalar(self.n_iter, "n_iter", Integral, min_val=0)
        rng = make_rng(self.random_state)
        learners = [seeded_clone(learner, rng) for learner in learners]
        rows = Rows(data, take(data.X, data.labeled), take(data.X, data.unlabeled))
        nothing = np.full(len(data.unlabeled), NO_LABEL, dtype=np.int16)
        self.rounds_: list[dict[str, Any]] = []
        self.termination_condition_ = "n_iter" if len(nothing) else "all_labeled"
        with Parallel(self.n_jobs, prefer="threads") as parallel:
            starts = zip(learners, first_rows or [slice(None)] * len(learners), strict=True)
            members = parallel(
                delayed(Member)(each, rows, nothing, start) for each, start in starts
            )
            for _ in range(self.n_iter if len(nothing) else 0):
                parallel(delayed(getattr)(m, name) for m in members for name in self._precomputed)
                result = assign(members)
                changed = [k for k, m in enumerate(members) if (m.pseudo != result.pseudo[k]).any()]
                if not changed:
                    self._record_stop(members, result.reason)
                    break
                refits = parallel(
                    delayed(Member)(learners[k], rows, result.pseudo[k]) for k in changed
                )
                for k, member in zip(changed, refits, strict=True):
                    members[k] = member
                sizes = [int((member.pseudo != NO_LABEL).sum()) for member in members]
                self.rounds_.append({"rows": sizes, "errors": result.errors})
        self.n_iter_, self.estimators_ = len(self.rounds_), [member.model for member in members]
        return members

    def _members_or(self, defaults: list[Any], at_least: int) -> list[Any]:
        """Return the user's classifiers, of which there must be `at_least`, or the `defaults`."""
        learners = self._given_learners()
        if learners is not None and len(learners) < at_least:
            raise InputError(f"estimators needs at least {at_least} members; got {len(learners)}.")
        return learners or defaults

    def _record_stop(self, members: list[Member], reason: str) -> None:
        is_done = all((member.pseudo != NO_LABEL).all() for member in members)
        self.termination_condition_ = "all_labeled" if is_done else "no_change"
        if not self.rounds_:
            self.termination_condition_ = "none_adopted"
            self._record_fallback(
                f"No unlabeled row was adopted, so the model is supervised: {reason}."
            )
