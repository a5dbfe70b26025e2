"""Running batches of candidates within a time limit, and keeping what became of them."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial

from coensemble._engines.executors import Executor, Failure
from coensemble._utils.typing import Array
from coensemble.auto._candidates import Candidate
from coensemble.auto._search._trial import Trial, evaluate
from coensemble.auto._targets import Target

#: Told the stage, the number of steps that are done, and the number planned.
Progress = Callable[[str, int, int], None]

# The share of the time limit that one candidate may take.
_ONE_CANDIDATE = 0.4


@dataclass
class Clock:
    """A time limit that started at the `time.monotonic` of `start`."""

    start: float = 0.0
    limit: float = math.inf

    def at(self, share: float) -> float:
        """Return the `time.monotonic` at which this share of the limit is spent."""
        return self.start + share * self.limit

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Leave the time inside this context out of the count."""
        began = time.monotonic()
        try:
            yield
        finally:
            self.start += time.monotonic() - began


def ignore_progress(stage: str, done: int, total: int) -> None:
    pass


@dataclass(eq=False)
class Runner:
    """Tries `n_planned` candidates on an executor that shares a `Problem` with its workers."""

    executor: Executor
    clock: Clock
    n_planned: int
    progress: Progress = ignore_progress
    #: Whether a candidate is dropped when its first folds are far behind the best one's.
    races: bool = True
    trials: list[Trial] = field(default_factory=list)
    cut_short: bool = False

    @property
    def finished(self) -> list[Trial]:
        return [trial for trial in self.trials if trial.status == "finished"]

    def announce(self, stage: str, n_more: int = 0) -> None:
        self.progress(stage, len(self.trials) + n_more, self.n_planned)

    def add_batch(self, trials: list[Trial]) -> None:
        batch = self.trials[-1].batch + 1 if self.trials else 0
        self.trials += [replace(trial, batch=batch) for trial in trials]

    def run(
        self,
        candidates: list[Candidate],
        stage: str,
        deadline: float,
        *,
        pseudo: list[Target] | None = None,
        executor: Executor | None = None,
        is_tuned: bool = False,
    ) -> list[Trial]:
        """Evaluate one batch, and return the trials of the candidates that started in time."""
        tasks = [
            partial(evaluate, candidate=c, bar=self._bar(c), pseudo=pseudo) for c in candidates
        ]
        done: dict[int, Trial] = {}
        # A lone candidate has nobody to leave time for.
        task_seconds = self.clock.limit * (_ONE_CANDIDATE if self.n_planned > 1 else 1)
        self.announce(stage)
        try:
            for position, result in (executor or self.executor).run(tasks, deadline, task_seconds):
                if isinstance(result, Failure):
                    self.cut_short |= result.out_of_time
                    result = Trial(candidates[position], "failed", reason=result.reason)
                done[position] = replace(result, is_tuned=is_tuned)
                self.announce(stage, len(done))
        finally:
            trials = [done[position] for position in sorted(done)]
            self.add_batch(trials)
        self.cut_short |= len(done) < len(tasks)
        return trials

    def _bar(self, candidate: Candidate) -> Array | None:
        """Return the best rival's losses. Supervised candidates compete only with each other."""
        rivals = [
            trial
            for trial in self.finished
            if trial.loss is not None
            and (candidate.uses_unlabeled or not trial.candidate.uses_unlabeled)
        ]
        if not rivals or not self.races:
            return None
        best = min(rivals, key=lambda trial: trial.loss or 0)
        return self.executor.shared.held_out.losses(best.outputs)
