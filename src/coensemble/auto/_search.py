"""The search: portfolio, Bayesian optimisation, selection, and the co-ensembling step."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from coensemble._engines.executors import Executor, Failure, InlineExecutor
from coensemble._utils.errors import RunError
from coensemble._utils.typing import Array
from coensemble.auto._candidate import Candidate
from coensemble.auto._cost import estimate_seconds
from coensemble.auto._fitting import Lesson
from coensemble.auto._plan import Plan
from coensemble.auto._portfolio import portfolio_for
from coensemble.auto._problem import Problem
from coensemble.auto._proposals import Proposer
from coensemble.auto._selection import Selection, blend, select
from coensemble.auto._thesis import co_ensemble
from coensemble.auto._trial import LESSON_ROWS, Trial, evaluate

#: Told the stage, the number of candidates that are done, and the number planned.
Progress = Callable[[str, int, int], None]

# Proposals come in batches of a fixed size, so that they do not depend on the number of workers.
_BATCH = 4
# Shares of the time limit: when each stage must end, and the most that one candidate may take.
_SEARCH_ENDS, _TEACHING_ENDS, _ONE_CANDIDATE = 0.75, 0.92, 0.4


@dataclass(frozen=True)
class Clock:
    """A time limit that started at the `time.monotonic` of `start`."""

    start: float
    limit: float

    def at(self, share: float) -> float:
        return self.start + share * self.limit


@dataclass(frozen=True, eq=False)
class Outcome:
    """All trials, and the ensembles of the `finished` ones with and without unlabeled rows."""

    trials: list[Trial]
    finished: list[Trial]
    final: Selection
    supervised: Selection | None
    unguarded: Selection
    cut_short: bool
    interrupted: bool


class Search:
    """One run of a plan."""

    def __init__(
        self,
        problem: Problem,
        plan: Plan,
        executor: Executor,
        clock: Clock,
        *,
        n_threads: int,
        log_loss: bool,
        progress: Progress,
    ):
        self.problem, self.plan, self.executor, self.clock = problem, plan, executor, clock
        self.n_threads, self.log_loss, self.progress = n_threads, log_loss, progress
        self.trials: list[Trial] = []
        self.cut_short = False
        #: Where the thesis's vote is among the finished trials, before and after co-ensembling.
        self._votes: tuple[int, ...] = ()

    @property
    def finished(self) -> list[Trial]:
        return [trial for trial in self.trials if trial.status == "finished"]

    def run(self) -> Outcome:
        interrupted = False
        try:
            self._follow_plan()
        except KeyboardInterrupt:
            if not self.finished:
                raise
            interrupted = True
        return Outcome(self.trials, self.finished, *self._ensembles(), self.cut_short, interrupted)

    def _ensembles(self) -> tuple[Selection, Selection | None, Selection]:
        """The final ensemble, the supervised one, and the final one without its guard."""
        finished = self.finished
        if self._votes:
            before, after = (self._select(np.arange(len(finished)) == j) for j in self._votes)
            return after, before, after
        everything = self._select(np.ones(len(finished), dtype=bool))
        is_supervised = np.array([not trial.candidate.uses_unlabeled for trial in finished])
        if not is_supervised.any():
            return everything, None, everything
        supervised = self._select(is_supervised)
        return blend(supervised, everything, self.problem), supervised, everything

    def _follow_plan(self) -> None:
        plan = self.plan
        deadline = self.clock.at(_SEARCH_ENDS if plan.students or plan.votes else _TEACHING_ENDS)
        self._try(plan.first, "Trying models", deadline)
        self._try(plan.second, "Trying models", deadline)
        if plan.n_proposals:
            self._optimize(deadline)
        if not self.finished:
            self._rescue()
        if plan.students:
            self._teach(self.clock.at(_TEACHING_ENDS))
        if plan.votes:
            self._vote(self.clock.at(_TEACHING_ENDS))

    def _select(self, allowed: Array) -> Selection:
        return select(self.finished, self.problem, allowed, log_loss=self.log_loss)

    def _bar(self, candidate: Candidate) -> Array | None:
        """The losses of the best rival. Supervised candidates compete only with each other."""
        rivals = [
            trial
            for trial in self.finished
            if trial.loss is not None
            and (candidate.uses_unlabeled or not trial.candidate.uses_unlabeled)
        ]
        if not rivals:
            return None
        best = min(rivals, key=lambda trial: trial.loss or 0)
        return self.problem.losses(best.outputs)

    def _try(
        self,
        candidates: list[Candidate],
        stage: str,
        deadline: float,
        lessons: list[Lesson] | None = None,
        executor: Executor | None = None,
        is_tuned: bool = False,
    ) -> list[Trial]:
        tasks = [
            partial(evaluate, candidate=c, bar=self._bar(c), lessons=lessons) for c in candidates
        ]
        done: dict[int, Trial] = {}
        # A lone candidate has nobody to leave time for.
        task_seconds = self.clock.limit * (_ONE_CANDIDATE if len(self.plan) > 1 else 1)
        self.progress(stage, len(self.trials), len(self.plan))
        try:
            for position, result in (executor or self.executor).run(tasks, deadline, task_seconds):
                if isinstance(result, Failure):
                    self.cut_short |= result.out_of_time
                    result = Trial(candidates[position], "failed", reason=result.reason)
                done[position] = result
                self.progress(stage, len(self.trials) + len(done), len(self.plan))
        finally:
            trials = [done[position] for position in sorted(done)]
            batch = self.trials[-1].batch + 1 if self.trials else 0
            self.trials += [replace(trial, batch=batch, is_tuned=is_tuned) for trial in trials]
        self.cut_short |= len(done) < len(tasks)
        return trials

    def _optimize(self, deadline: float) -> None:
        def is_affordable(candidate: Candidate) -> bool:
            return estimate_seconds(candidate, self.problem) <= self.plan.proposal_seconds

        proposer = Proposer(self.plan.learners, self.problem.seed)
        proposer.report(self.trials)
        for n_done in range(0, self.plan.n_proposals, _BATCH):
            if time.monotonic() >= deadline:
                self.cut_short = True
                return
            batch = proposer.propose(min(_BATCH, self.plan.n_proposals - n_done), is_affordable)
            proposer.report(self._try(batch, "Tuning", deadline, is_tuned=True))

    def _rescue(self) -> None:
        if self.cut_short and any(candidate.is_built_in for candidate in self.plan.first):
            last_resort = [portfolio_for(self.problem).last_resort]
            self._try(last_resort, "Out of time", np.inf, executor=InlineExecutor(self.problem))
        if not self.finished:
            causes = [f"{trial.candidate}: {trial.reason}" for trial in self.trials]
            raise RunError(
                "No candidate could be fitted. "
                + ("; ".join(causes[:5]) or "None suits this table or could start in time.")
            )

    def _teach(self, deadline: float) -> None:
        """The co-ensembling step.

        Each fold has teachers of its own, fitted and weighted without its held-out labels.
        """
        problem, teachers = self.problem, self.finished
        weights = self._select(np.ones(len(teachers), dtype=bool)).weights
        rows = np.arange(len(problem.y), problem.n_rows)[:LESSON_ROWS]

        def lesson(fit: int) -> Lesson | None:
            outputs = np.zeros((len(rows), problem.n_outputs))
            for member in np.flatnonzero(weights[fit]):
                if time.monotonic() >= deadline:
                    return None
                outputs += weights[fit, member] * teachers[member].predict(problem, fit, rows)
            return Lesson.of(outputs, problem)

        self.progress("Co-ensembling", len(self.trials), len(self.plan))
        with ThreadPoolExecutor(self.n_threads) as threads:
            lessons = [each for each in threads.map(lesson, range(len(weights))) if each]
        if len(lessons) < len(weights):
            self.cut_short = True
        else:
            self._try(self.plan.students, "Co-ensembling", deadline, lessons)

    def _vote(self, deadline: float) -> None:
        """The thesis's step. If it cannot finish, the weighted ensemble stays."""
        finished = self.finished
        weights = self._select(np.ones(len(finished), dtype=bool)).weights
        members = [[finished[j].candidate for j in np.flatnonzero(row)] for row in weights]
        tasks = [partial(co_ensemble, members=members, n_iter=n_iter) for n_iter in (0, 1)]
        self.progress("Co-ensembling", len(self.trials), len(self.plan))
        done = dict(self.executor.run(tasks, deadline, np.inf))
        for result in done.values():
            if isinstance(result, Failure) and not result.out_of_time:
                raise RunError(f"Co-ensembling failed. {result.reason}")
        if sum(isinstance(result, Trial) for result in done.values()) < len(tasks):
            self.cut_short = True
            return
        self.trials += [replace(done[i], batch=self.trials[-1].batch + 1) for i in (0, 1)]
        self._votes = (len(finished), len(finished) + 1)
