"""The time, the cores and the cluster that a fit may use."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from coensemble._engines.executors import Checkpointed, DaskExecutor, Executor, local_executor
from coensemble.auto._search import Clock, Problem, Progress, ignore_progress


@dataclass(frozen=True)
class Resources:
    """Where the work runs and for how long. Unless time runs out, the place changes nothing."""

    clock: Clock = field(default_factory=Clock)
    n_threads: int = 1
    progress: Progress = ignore_progress
    client: Any = None
    checkpoint: Path | None = None

    def executor(self, problem: Problem, n_tasks: int) -> Executor:
        executor: Executor
        if self.client is None:
            executor = local_executor(problem, min(self.n_threads, n_tasks))
        else:
            executor = DaskExecutor(problem, self.client)
        return executor if self.checkpoint is None else Checkpointed(executor, self.checkpoint)
