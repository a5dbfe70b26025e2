"""The time, the cores and the cluster that a fit may use."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from operator import methodcaller
from pathlib import Path
from typing import Any

from coensemble._engines.executors import (
    Checkpointed,
    DaskExecutor,
    Executor,
    Failure,
    local_executor,
)
from coensemble._utils.errors import RunError
from coensemble.auto._search import Clock, Problem, Progress, ignore_progress


@dataclass(frozen=True)
class Resources:
    """Where the work runs and for how long. Unless time runs out, the place changes nothing."""

    clock: Clock = field(default_factory=Clock)
    n_threads: int = 1
    progress: Progress = ignore_progress
    client: Any = None
    checkpoint: Path | None = None

    def map(
        self, function: Callable[[Any], Any], items: Sequence[Any], deadline: float = math.inf
    ) -> Iterator[Any]:
        """Yield `function` of each item in order, from the cluster if there is one.

        The cluster's results end at the first one that was not done by the `deadline`.
        """
        if self.client is None:
            yield from map(function, items)
            return
        with closing(DaskExecutor(function, self.client)) as executor:
            tasks = [methodcaller("__call__", item) for item in items]
            done, position = dict[int, Any](), 0
            for place, result in executor.run(tasks, deadline, math.inf):
                if isinstance(result, Failure) and not result.out_of_time:
                    raise RunError(f"A task failed on the cluster. {result.reason}")
                done |= {} if isinstance(result, Failure) else {place: result}
                while position in done:
                    yield done.pop(position)
                    position += 1

    def executor(self, problem: Problem, n_tasks: int) -> Executor:
        executor: Executor
        if self.client is None:
            executor = local_executor(problem, min(self.n_threads, n_tasks))
        else:
            executor = DaskExecutor(problem, self.client)
        return executor if self.checkpoint is None else Checkpointed(executor, self.checkpoint)
