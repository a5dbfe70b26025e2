"""The thesis's own last step: Algorithm 1 on the unweighted members of a supervised ensemble."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import VotingClassifier

from coensemble._engines.executors import Failure
from coensemble._engines.transforms import Average, Chain, Log, Softmax, Transform
from coensemble._utils.errors import RunError
from coensemble._utils.typing import Array
from coensemble.auto._candidates import Candidate
from coensemble.auto._search._fitting import Fit, Fitter
from coensemble.auto._search._problem import Problem
from coensemble.auto._search._runner import Runner
from coensemble.auto._search._selection import select
from coensemble.auto._search._trial import Trial
from coensemble.wrapper import CoEnsembleClassifier

#: So sharp a softmax is a vote for the best class.
_VOTE = Softmax(1e12)


class _Member(ClassifierMixin, BaseEstimator):
    """A candidate as a classifier whose only feature is the number of a row of the problem."""

    def __init__(self, fitter: Callable[[], Fitter]):
        # Cloning copies every parameter but a function, and the fitter holds all the data.
        self.fitter = fitter

    def fit(self, X: Array, y: Array) -> Self:
        fitter, rows, y = self.fitter(), X[:, 0], y.astype(int)
        weight = fitter.problem.weight[rows]
        labels = replace(fitter.problem.target, y=y, strata=y, weight=weight, emphasis=weight)
        self.fit_ = fitter.fit_rows(rows, labels)
        return self

    def predict(self, X: Array) -> Array:
        return self.fitter().score(self.fit_, X[:, 0]).argmax(axis=1)


def vote(problem: Problem, members: list[Candidate], train: Array, **settings: float) -> Transform:
    """Return the members' vote on encoded rows, after Algorithm 1 with the labels of `train`."""
    fitters = [Fitter(problem, member) for member in members]
    learners = [_Member(lambda fitter=fitter: fitter) for fitter in fitters]  # type: ignore[misc]
    rows = np.r_[train, problem.unlabeled]
    y = np.r_[problem.target.y[train], np.full(len(rows) - len(train), np.nan)]
    ensemble = CoEnsembleClassifier(learners).set_params(**settings).fit(rows[:, None], y)
    transforms = [each.fitter().finish(each.fit_).transform for each in ensemble.estimators_]
    return Average(
        [Chain([transform, _VOTE]) for transform in transforms],
        np.full(len(transforms), 1 / len(transforms)),
    )


def co_ensemble(problem: Problem, members: list[list[Candidate]], n_iter: int) -> Trial:
    """Return the vote as one trial. `members` has a list per fold, and one for the final fit."""
    start, trains = time.perf_counter(), [train for train, _ in problem.folds.splits]
    trains.append(np.arange(len(problem.target)))
    transforms = [vote(problem, *pair, n_iter=n_iter) for pair in zip(members, trains, strict=True)]
    # The shares are moved off 0 and 1, so that they can be calibrated.
    link = Chain([Log(0.02), Softmax()])
    # These estimators only name the trial.
    candidate = Candidate(CoEnsembleClassifier(members[-1], n_iter=n_iter), "standard")
    if n_iter == 0:
        candidate = Candidate(VotingClassifier(members[-1]), "standard")
    trial = Trial(
        candidate, "finished", link=link, fits=[Fit(transform) for transform in transforms]
    )
    held_out = [
        trial.predict(problem.workspace, fold, test)
        for fold, (_, test) in enumerate(problem.folds.splits)
    ]
    trial.outputs = np.vstack([np.zeros((0, problem.target.n_outputs)), *held_out])
    trial.loss = float(problem.held_out.losses(trial.outputs).mean()) if held_out else None
    trial.seconds = time.perf_counter() - start
    return trial


def add_votes(problem: Problem, runner: Runner, deadline: float) -> bool:
    """Add the vote before and after Algorithm 1 as the last two trials; False if time runs out."""
    finished = runner.finished
    weights = select(finished, problem.held_out, problem.folds).weights
    members = [[finished[j].candidate for j in np.flatnonzero(row)] for row in weights]
    tasks = [partial(co_ensemble, members=members, n_iter=n_iter) for n_iter in (0, 1)]
    runner.announce("Co-ensembling")
    done = dict(runner.executor.run(tasks, deadline, np.inf))
    for result in done.values():
        if isinstance(result, Failure) and not result.out_of_time:
            raise RunError(f"Co-ensembling failed. {result.reason}")
    if sum(isinstance(result, Trial) for result in done.values()) < len(tasks):
        runner.cut_short = True
        return False
    runner.add_batch([done[0], done[1]])
    return True
