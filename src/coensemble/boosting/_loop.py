"""The boosting loop."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from logging import INFO, WARNING
from numbers import Integral, Real
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import check_scalar
from sklearn.utils.parallel import Parallel, delayed

from coensemble._engines.one_vs_rest import one_vs_rest_proba, positive_classes
from coensemble._utils.checks import check_not_negative, check_positive
from coensemble._utils.seeds import draw_seed, make_rng
from coensemble._utils.typing import Array, Seed, Table
from coensemble.base import TrainingSet, take
from coensemble.boosting._objective import Objective, Targets, Task
from coensemble.meta import MetaClassifier, WeightedFitter

# Samples and learners are random, so one member that does not lower the loss proves little.
_PATIENCE = 5


@dataclass
class Ensemble:
    """The members of one task, their steps, and how they came about."""

    members: list[Any] = field(default_factory=list)
    steps: list[float] = field(default_factory=list)
    rounds: list[dict[str, Any]] = field(default_factory=list)
    stop_reason: str = "n_estimators"

    def shares(self, X: Table, n_classes: int) -> Array:
        votes, rows = np.zeros((X.shape[0], n_classes)), np.arange(X.shape[0])
        for member, step in zip(self.members, self.steps, strict=True):
            votes[rows, member.predict(X)] += step
        return votes / sum(self.steps)


class Booster(MetaClassifier):
    """Base class of the boosting methods, which supply an `Objective`."""

    n_estimators: int
    sample_ratio: float
    learning_rate: float = 1.0
    warm_up: float = 0.0
    n_jobs: int | None = None
    random_state: Seed
    _default_depth: int | None = None
    _is_multiclass = False

    @abstractmethod
    def _objectives(self, data: TrainingSet) -> Callable[[Task], Objective]:
        """Return a function that builds each task's objective from what the tasks share."""

    @property
    def _is_binary(self) -> bool:
        """Return whether the method knows only two classes."""
        return not self._is_multiclass

    def _default_learner(self, n_classes: int) -> Any:
        depth = self._default_depth or 2 + int(np.ceil(np.log2(n_classes)))
        return DecisionTreeClassifier(max_depth=depth, max_features="sqrt")

    def _learners(self, data: TrainingSet, rng: np.random.RandomState) -> list[Any]:
        """Return one learner for each view."""
        n_classes = 2 if self._is_binary else len(data.classes)
        return self._given_learners() or [self._default_learner(n_classes)]

    def _fit(self, data: TrainingSet) -> None:
        check_positive(self, "n_estimators", kind=Integral)
        check_positive(self, "sample_ratio", "learning_rate")
        if hasattr(self, "unlabeled_weight"):
            check_not_negative(self, "unlabeled_weight")
        rng = make_rng(self.random_state)
        learners = self._learners(data, rng)
        check_scalar(self.warm_up, "warm_up", Real, min_val=0, max_val=1, include_boundaries="left")
        make_objective, make_supervised = self._objectives(data), None
        if int(self.warm_up * self.n_estimators) and len(data.unlabeled):
            make_supervised = self._objectives(replace(data, unlabeled=data.unlabeled[:0]))
        size = max(1, round(self.sample_ratio * len(data.y)))
        tasks = [Task(data.y, data.weight(data.rows), len(data.classes), size, rng)]
        if self._is_binary and len(data.classes) > 2:
            tasks = [
                replace(tasks[0], y=(data.y == k).astype(int), n_classes=2, positive=k)
                for k in positive_classes(len(data.classes))
            ]
        X = self._for_learners(take(data.X, data.rows))
        tasks = [replace(task, rng=make_rng(draw_seed(rng))) for task in tasks]
        done = Parallel(self.n_jobs, prefer="threads")(
            delayed(self._boost)(X, learners, make_objective(task), make_supervised)
            for task in tasks
        )
        self.ensembles_ = [ensemble for ensemble, _ in done]
        self.rounds_ = [each for ensemble in self.ensembles_ for each in ensemble.rounds]
        self.termination_condition_ = [ensemble.stop_reason for ensemble in self.ensembles_]
        self._unlabeled_proba = _combine([shares for _, shares in done])
        if len(data.unlabeled) and not any(each["rows"] for each in self.rounds_):
            self._record_fallback(
                "No unlabeled row was adopted, so the model is supervised: none had any weight, "
                "or no member that was fitted on them lowered the loss."
            )

    def _for_learners(self, X: Table) -> Table:
        """Convert `X` to single precision once, or the default trees would in every round."""
        if self._needs_numbers and not sparse.issparse(X):
            return X.astype(np.float32)
        return X

    def _boost(
        self,
        X: Table,
        learners: list[Any],
        objective: Objective,
        make_supervised: Callable[[Task], Objective] | None,
    ) -> tuple[Ensemble, Array]:
        """Fit one task, and return its ensemble and its vote shares on the unlabeled rows."""
        task, ensemble, rounds = objective.task, Ensemble(), range(1, self.n_estimators + 1)
        fitters = [WeightedFitter(learner, task.rng) for learner in learners]
        if not all(fitter.weight_names for fitter in fitters):
            self._record_fallback("estimator takes no weights, so rows were drawn by them.", INFO)
        if make_supervised is not None:
            supervised = make_supervised(replace(task, weight=task.weight[: task.n_labeled]))
            rounds = rounds[self._warm_up(X, fitters, supervised, ensemble) :]
            for member, record in zip(ensemble.members, ensemble.rounds, strict=True):
                objective.add(record["view"], member.predict(X), record["step"])
        if not self._add_members(X, fitters, objective, ensemble, rounds):
            ensemble.stop_reason = "no_descent"
        if not ensemble.members:
            which = "" if task.positive is None else f" of the class {self.classes_[task.positive]}"
            self._record_fallback(
                f"No member lowered the loss{which}, so one supervised learner stands in.",
                WARNING if task.n_unlabeled else INFO,
            )
            rows = np.arange(task.n_labeled)
            member = _fit_member(fitters[0], X, Targets(rows, task.y, task.weight[rows]))
            ensemble.members, ensemble.steps = [member], [1.0]
            objective.add(0, member.predict(X), 1.0)
        return ensemble, objective.votes.sum(axis=0)[task.n_labeled :] / objective.total.sum()

    def _warm_up(
        self, X: Table, fitters: list[WeightedFitter], supervised: Objective, ensemble: Ensemble
    ) -> int:
        """Boost on the labeled rows alone, and return the number of rounds that took."""
        X, y = take(X, np.arange(supervised.task.n_labeled)), supervised.task.y
        for number in range(1, int(self.warm_up * self.n_estimators) + 1):
            self._add_members(X, fitters, supervised, ensemble, range(number, number + 1))
            # More members like one that makes no mistake would only fix its boundary in place.
            if ensemble.members and np.array_equal(ensemble.members[-1].predict(X), y):
                break
        return number

    def _add_members(
        self,
        X: Table,
        fitters: list[WeightedFitter],
        objective: Objective,
        ensemble: Ensemble,
        rounds: range,
    ) -> bool:
        """Boost for these `rounds`; return False if that ended early, because no member helped."""
        task, n_failures = objective.task, 0
        for number in rounds:
            n_before = len(ensemble.members)
            for view, fitter in enumerate(fitters):
                targets = objective.targets(view)
                if np.count_nonzero(np.bincount(targets.y, targets.weight)) < 2:
                    continue
                member = _fit_member(fitter, X, targets)
                predicted = member.predict(X)
                step = self.learning_rate * objective.step(view, predicted)
                if step > 1e-12:
                    objective.add(view, predicted, step)
                    ensemble.members.append(member)
                    ensemble.steps.append(step)
                    record = {"class": task.positive, "round": number, "view": view, "step": step}
                    n_adopted = int(np.sum(targets.rows >= task.n_labeled))
                    ensemble.rounds.append(record | {"rows": n_adopted, "loss": objective.loss()})
            n_failures = n_failures + 1 if len(ensemble.members) == n_before else 0
            if n_failures == _PATIENCE:
                return False
        return True

    def _transduce(self, data: TrainingSet) -> Array:
        return self._unlabeled_proba

    def _predict_proba(self, X: Table) -> Array:
        n_classes = len(self.classes_) if len(self.ensembles_) == 1 else 2
        X = self._for_learners(X)
        return _combine([ensemble.shares(X, n_classes) for ensemble in self.ensembles_])


def _fit_member(fitter: WeightedFitter, X: Table, targets: Targets) -> Any:
    # Weights around 1 keep the meaning of the learner's own regularisation.
    return fitter.fit(X, targets.rows, targets.y, targets.weight / targets.weight.mean())


def _combine(shares: list[Array]) -> Array:
    """Return class probabilities from the vote shares of one task, or of one task per class."""
    if len(shares) == 1:
        return shares[0]
    return one_vs_rest_proba(np.column_stack([each[:, 1] for each in shares]))
