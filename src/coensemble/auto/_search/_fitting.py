"""Fitting one candidate to one set of training labels."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from coensemble._engines.learners import Labeled
from coensemble._engines.transforms import Average, Chain, Transform
from coensemble._utils.linalg import stack_rows
from coensemble._utils.seeds import make_rng
from coensemble._utils.typing import Array, Table
from coensemble.auto._candidates import DISTANCES, LEARNERS, Candidate, Pool
from coensemble.auto._search._own_estimator import EstimatorScores
from coensemble.auto._search._problem import N_PARTS, Problem
from coensemble.auto._search._smoothing import smooth
from coensemble.auto._targets import Target
from coensemble.auto._workspace import View
from coensemble.base import take
from coensemble.meta import fit_clone, seeded_clone

#: The most unlabeled rows that a model labels for itself or is taught.
MAX_PSEUDO_ROWS = 3000
# A pseudo-label at full confidence counts as this much of a given label.
_PSEUDO_WEIGHT = 0.5


@dataclass(frozen=True, eq=False)
class Fit:
    """A fitted model, and its scores of the problem's rows where they are not the model's own."""

    transform: Transform
    scores: Array | None = None


class Fitter:
    """Fits one candidate. A fit sees the labels of its training rows and no others.

    Where a method takes `pseudo`, that is an ensemble's labels for the first unlabeled rows.
    """

    def __init__(self, problem: Problem, candidate: Candidate):
        self.problem, self.candidate = problem, candidate
        self._how = candidate.preparation(len(problem.target))
        if candidate.scaling == "raw":
            self.view = View(Chain([]), problem.workspace.table, None)
            return
        self.view = problem.workspace.view(self._how)
        if candidate.scaling != "sparse" and self.view.X.shape[1] > candidate.max_features:
            self._how = replace(self._how, reduce=candidate.max_features)
            self.view = problem.workspace.view(self._how)

    def _rows(self, rows: Array) -> Table:
        # The view of a supervised candidate holds the labeled rows only.
        if rows.max(initial=0) < self.view.X.shape[0]:
            return take(self.view.X, rows)
        return self.view.transform(self.problem.workspace.take(rows))

    def score(self, fit: Fit, rows: Array) -> Array:
        """Return a fit's scores of some rows of the problem."""
        return fit.transform(self._rows(rows)) if fit.scores is None else fit.scores[rows]

    def finish(self, fit: Fit) -> Fit:
        """Return the same fit, as a function of encoded rows instead of the view's."""
        if self.candidate.smooth:
            return fit
        return Fit(Chain([self.view.transform, fit.transform]), fit.scores)

    def fit_rows(self, rows: Array, labels: Target) -> Fit:
        """Fit a supervised candidate to any rows of the problem, with these labels."""
        return self._fit(rows, labels, np.zeros(0, dtype=int), None, None)

    def fit_fold(self, fold: int, pseudo: Target | None) -> Fit:
        return self._fit_labeled(self.problem.folds.splits[fold][0], fold, fold % N_PARTS, pseudo)

    def fit_final(self, pseudo: Target | None) -> Fit:
        """Fit on all labels.

        A model that is trained on a row's pseudo-label mostly echoes it. So such a candidate is
        fitted once per part of the unlabeled rows, and scores the part that it was not given.
        A distance has too few parameters to echo a row.
        """
        problem, train = self.problem, np.arange(len(self.problem.target))
        if not self.candidate.fits_pseudo_labels:
            return self._fit_labeled(train, None, 0, pseudo)
        fits = [self._fit_labeled(train, None, part, pseudo) for part in range(N_PARTS)]
        scores = np.zeros((len(problem.workspace), problem.target.n_outputs), dtype=np.float32)
        for part, fit in enumerate(fits):
            if len(rows := problem.unlabeled[problem.parts == part]):
                scores[rows] = self.score(fit, rows)
        return Fit(Average([fit.transform for fit in fits], np.full(N_PARTS, 1 / N_PARTS)), scores)

    def _fit_labeled(
        self, train: Array, fold: int | None, left_out: int, pseudo: Target | None
    ) -> Fit:
        """Fit to the labeled rows `train`, and to unlabeled ones outside the part `left_out`."""
        problem, labels = self.problem, self.problem.target.take(train)
        others = np.zeros(0, dtype=int)
        if self.candidate.fits_pseudo_labels or pseudo is not None:
            others = np.flatnonzero(problem.parts != left_out)[: self._n_pseudo_rows()]
        if pseudo is not None:
            others = others[others < len(pseudo)]
            others = others[np.isin(pseudo.strata[others], labels.strata)]
            pseudo = pseudo.take(others)
            weight = _PSEUDO_WEIGHT * pseudo.weight * problem.weight[problem.unlabeled[others]]
            pseudo = replace(pseudo, weight=weight)
        key = (fold, None if pseudo is None else (left_out, len(others)))
        return self._fit(train, labels, problem.unlabeled[others], pseudo, key)

    def _n_pseudo_rows(self) -> int:
        candidate = self.candidate
        limit = candidate.is_built_in and LEARNERS[candidate.learner].max_rows
        if limit and candidate.taught == "model":
            return int(np.clip(limit - len(self.problem.target), 300, 1200))
        return MAX_PSEUDO_ROWS

    def _fit(
        self, train: Array, labels: Target, others: Array, pseudo: Target | None, key: Any
    ) -> Fit:
        """Fit the distance and then the learner. Fits with equal `key` have equal labels."""
        problem, candidate = self.problem, self.candidate
        data, to_target = taught, _ = self._training_set(train, labels)
        if pseudo is not None:
            rows, both = np.r_[train, others], labels.followed_by(pseudo)
            taught, back = self._training_set(rows, both)
            if candidate.taught == "model":
                data, to_target = taught, back

        distance: Transform = Chain([])
        memo, prefix = problem.workspace.memo, tuple[Any, ...]([self._how])
        if candidate.distance is not None:
            memo, prefix = (
                problem.memo,
                (self._how, candidate.distance, (key, candidate.names, candidate.log)),
            )
            learn = DISTANCES[candidate.distance].fit
            distance = learn(taught) if key is None else memo(prefix, lambda: learn(taught))
            data = replace(data, X=distance(data.X), sources=None)

        scores = None
        if not candidate.is_built_in:
            own = both if pseudo is not None and candidate.taught == "model" else labels
            model = self._fit_estimator(data, own, train, others, distance)
        elif candidate.needs == "graph":
            pool = Pool(
                lambda: distance(self.view.X), train, lambda name, make: memo((prefix, name), make)
            )
            model, scores = LEARNERS[candidate.learner].fit(data, pool, **candidate.settings)
        elif candidate.needs == "unlabeled":
            model = LEARNERS[candidate.learner].fit(
                data,
                distance(self._rows(others)),
                unlabeled_weight=problem.weight[others],
                **candidate.settings,
            )
        else:
            model = LEARNERS[candidate.learner].fit(data, **candidate.settings)
        model = Chain([distance, model])
        if candidate.smooth:
            scores = model(self.view.X) if scores is None else scores
            given = replace(data, y=data.y[: len(train)], weight=labels.weight)
            model, how = Chain([self.view.transform, model]), (candidate.blocks, candidate.smooth)
            model, scores = smooth(model, scores, given, train, problem.workspace, *how)
        return Fit(Chain([model, to_target]), None if scores is None else to_target(scores))

    def _training_set(self, rows: Array, labels: Target) -> tuple[Labeled, Transform]:
        """Return these rows, and the names of the classes after them if they are wanted."""
        X, names = self._rows(rows), self.problem.names
        if self.candidate.names and names is not None:
            X, labels = stack_rows(X, self.view.transform(names[0])), labels.followed_by(names[1])
        return labels.for_learner(X, self.problem.seed, self.view.sources, log=self.candidate.log)

    def _fit_estimator(
        self, data: Labeled, labels: Target, train: Array, others: Array, distance: Transform
    ) -> Transform:
        given, X, rows = self.problem.sample_weight, data.X, train
        y, classes = labels.for_estimator(None)
        if self.candidate.needs == "unlabeled":
            y, rows = labels.for_estimator(len(others))[0], np.r_[train, others]
            X = distance(self._rows(rows))
        weight = None
        if given is not None:
            weight = data.weight if self.candidate.taught == "model" else given[rows]
        estimator = seeded_clone(self.candidate.learner, make_rng(self.problem.seed))
        return EstimatorScores(fit_clone(estimator, X, y, weight), classes)
