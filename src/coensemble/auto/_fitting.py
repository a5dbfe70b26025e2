"""Fitting one candidate to one set of training labels."""

from copy import copy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from coensemble._engines.learners import MAX_EXACT_ROWS, Labeled
from coensemble._engines.transforms import Average, Chain, Linear, Log, Transform
from coensemble._utils.linalg import one_hot
from coensemble._utils.seeds import make_rng
from coensemble._utils.typing import Array, Table
from coensemble.auto._candidate import Candidate
from coensemble.auto._problem import N_PARTS, Problem, View
from coensemble.auto._semi_supervised import Pool
from coensemble.auto._space import DISTANCES, LEARNERS
from coensemble.base import take
from coensemble.meta import fit_clone, seeded_clone

#: The most unlabeled rows that a model labels for itself or is taught.
MAX_PSEUDO_ROWS = 3000
# A pseudo-label at full confidence counts as this much of a given label.
_PSEUDO_WEIGHT = 0.5


@dataclass(frozen=True, eq=False)
class Lesson:
    """The class, confidence and number that an ensemble gives the first unlabeled rows."""

    labels: Array
    confidence: Array
    values: Array | None = None

    @classmethod
    def of(cls, outputs: Array, problem: Problem) -> "Lesson":
        if problem.values is None:
            return cls(outputs.argmax(axis=1), outputs.max(axis=1))
        starts = [problem.values[problem.y == k].min() for k in range(1, problem.n_classes)]
        return cls(np.searchsorted(starts, outputs[:, 0]), np.ones(len(outputs)), outputs)


@dataclass(frozen=True, eq=False)
class Fit:
    """A fitted model, and its scores of the problem's rows where they are not the model's own."""

    transform: Transform
    scores: Array | None = None


class Foreign(Transform):
    """The scores of a user's estimator. It is not plain data, so it pickles but is not saved."""

    estimator: Any
    classes: Array | None

    def __call__(self, X: Table) -> Array:
        if self.classes is None:
            return np.reshape(self.estimator.predict(X), (-1, 1))
        if hasattr(self.estimator, "predict_proba"):
            return Log(1e-4)(self.estimator.predict_proba(X))
        if hasattr(self.estimator, "decision_function"):
            scores = self.estimator.decision_function(X)
            return np.c_[-scores, scores] if scores.ndim == 1 else scores
        return one_hot(np.searchsorted(self.classes, self.estimator.predict(X)), len(self.classes))


class Fitter:
    """Fits one candidate. A fit sees the labels of its `train` rows and no others."""

    def __init__(self, problem: Problem, candidate: Candidate):
        self.problem, self.candidate = problem, candidate
        self._key = (
            candidate.scaling,
            candidate.reduce,
            candidate.whiten,
            candidate.uses_unlabeled,
        )
        if candidate.scaling == "raw":
            self.view = View(Chain([]), problem.table, None)
            return
        self.view = problem.view(*self._key)
        limits = [DISTANCES[candidate.distance].max_features] if candidate.distance else []
        limits += [LEARNERS[candidate.learner].max_features] if candidate.is_built_in else []
        if candidate.scaling != "sparse" and self.view.X.shape[1] > min(limits, default=np.inf):
            self._key = (candidate.scaling, min(limits), *self._key[2:])
            self.view = problem.view(*self._key)

    def score(self, fit: Fit, rows: Array) -> Array:
        if fit.scores is not None:
            return fit.scores[rows]
        # The view of a supervised candidate holds the labeled rows only.
        is_held = rows.max(initial=0) < self.view.X.shape[0]
        return fit.transform(
            take(self.view.X, rows) if is_held else self.view.transform(self.problem.X[rows])
        )

    def finish(self, fit: Fit) -> Fit:
        """The same fit, as a function of encoded rows instead of the view's."""
        return Fit(Chain([self.view.transform, fit.transform]), fit.scores)

    def fit_rows(self, rows: Array, y: Array) -> Fit:
        """Fit a supervised candidate to any rows of the problem, with these classes."""
        X = self.problem.X[rows]
        problem = replace(self.problem, X=X, y=y, sample_weight=self.problem.weight[rows], _memo={})
        fitter = copy(self)
        features = self.view.transform(X)
        fitter.problem, fitter.view = problem, replace(self.view, X=features)
        return fitter._fit(np.arange(len(rows)), None, 0, None)

    def fit_fold(self, fold: int, lesson: Lesson | None) -> Fit:
        return self._fit(self.problem.folds[fold][0], fold, fold % N_PARTS, lesson)

    def fit_final(self, lesson: Lesson | None) -> Fit:
        """Fit on all labels.

        A model that is trained on a row's pseudo-label mostly echoes it. So such a candidate is
        fitted once per part of the unlabeled rows, and scores the part that it was not given.
        """
        problem, train = self.problem, np.arange(len(self.problem.y))
        if self.candidate.needs != "unlabeled" and self.candidate.taught is None:
            return self._fit(train, None, 0, None)
        fits = [self._fit(train, None, part, lesson) for part in range(N_PARTS)]
        scores = np.zeros((problem.n_rows, problem.n_outputs), dtype=np.float32)
        for part, fit in enumerate(fits):
            rows = len(train) + np.flatnonzero(problem.parts == part)
            if len(rows):
                scores[rows] = self.score(fit, rows)
        return Fit(Average([fit.transform for fit in fits], np.full(N_PARTS, 1 / N_PARTS)), scores)

    def _fit(self, train: Array, fold: int | None, left_out: int, lesson: Lesson | None) -> Fit:
        problem, candidate = self.problem, self.candidate
        present, y = np.unique(problem.y[train], return_inverse=True)
        others = np.flatnonzero(problem.parts != left_out)[: self._pseudo_rows()]
        X = take(self.view.X, train)
        values = None if problem.values is None else problem.values[train]
        weight, sources = problem.weight[train], self.view.sources
        data = Labeled(X, y, weight, len(present), problem.seed, sources, values)
        taught = data
        if lesson is not None:
            others = others[others < len(lesson.labels)]
            others = others[np.isin(lesson.labels[others], present)]
            rows = np.r_[train, len(problem.y) + others]
            trust = np.r_[np.ones(len(train)), _PSEUDO_WEIGHT * lesson.confidence[others]]
            taught = replace(
                data,
                X=take(self.view.X, rows),
                y=np.r_[y, np.searchsorted(present, lesson.labels[others])],
                weight=trust * problem.weight[rows],
                values=None if lesson.values is None else np.r_[values, lesson.values[others]],
            )
        key: tuple[Any, ...] = self._key
        distance: Transform = Chain([])
        if candidate.distance is not None:
            key += (candidate.distance, fold, lesson and (left_out, len(others)))
            distance = problem.memo(key, lambda: _learn_distance(candidate.distance or "", taught))
        data = taught if candidate.taught == "model" else data
        data = replace(data, X=distance(data.X))

        scores, others = None, len(problem.y) + others
        if candidate.needs == "graph":
            pool = Pool(
                lambda: distance(self.view.X),
                train,
                lambda name, compute: problem.memo((*key, name), compute),
            )
            transform, scores = LEARNERS[candidate.learner].fit(data, pool, **candidate.settings)
        elif not candidate.is_built_in:
            transform = self._fit_foreign(data, problem.classes[present], train, others, distance)
        elif candidate.needs == "unlabeled":
            transform = LEARNERS[candidate.learner].fit(
                data,
                distance(self.view.X[others]),
                unlabeled_weight=problem.weight[others],
                **candidate.settings,
            )
        else:
            transform = LEARNERS[candidate.learner].fit(data, **candidate.settings)
        if len(present) == problem.n_classes or values is not None:
            return Fit(Chain([distance, transform]), scores)
        # A class that the training rows lack gets a score that no temperature can revive.
        place = np.eye(problem.n_classes)[present]
        widen = Linear(place, -1e6 * (1 - place.sum(axis=0)))
        return Fit(Chain([distance, transform, widen]), None if scores is None else widen(scores))

    def _pseudo_rows(self) -> int:
        if self.candidate.learner in ("kernel_ridge", "svm") and self.candidate.taught == "model":
            return int(np.clip(MAX_EXACT_ROWS - len(self.problem.y), 300, 1200))
        return MAX_PSEUDO_ROWS

    def _fit_foreign(
        self, data: Labeled, classes: Array, train: Array, others: Array, distance: Transform
    ) -> Transform:
        problem, X, is_numbers = self.problem, data.X, data.values is not None
        y = data.targets[:, 0] if is_numbers else classes[data.y]
        weight = None if problem.sample_weight is None else problem.sample_weight[train]
        if self.candidate.needs == "unlabeled":
            rows = np.r_[train, others]
            X = distance(take(self.view.X, rows))
            y = np.r_[y if is_numbers else data.y, np.full(len(others), np.nan)]
            weight = None if problem.sample_weight is None else problem.sample_weight[rows]
        elif self.candidate.taught == "model" and weight is not None:
            weight = data.weight
        estimator = seeded_clone(self.candidate.learner, make_rng(problem.seed))
        return Foreign(fit_clone(estimator, X, y, weight), None if is_numbers else classes)


def _learn_distance(name: str, data: Labeled) -> Transform:
    steps = []
    for learn in DISTANCES[name].steps:
        steps.append(learn(data))
        data = replace(data, X=steps[-1](data.X), sources=None)
    return Chain(steps)
