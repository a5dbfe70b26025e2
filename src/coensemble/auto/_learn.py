"""One whole fit: prepare the table, plan, search, and make the result."""

import time
from contextlib import closing
from dataclasses import dataclass, replace

from threadpoolctl import threadpool_limits

from coensemble._utils.typing import Array
from coensemble.auto._candidates import Candidate, portfolio_for
from coensemble.auto._prepare import EncodedTable, TableOptions, encode_training_set, prepare
from coensemble.auto._resources import Resources
from coensemble.auto._result import Result, make_result
from coensemble.auto._search import (
    Outcome,
    Plan,
    Problem,
    Runner,
    make_plan,
    search,
)
from coensemble.auto._targets import Target
from coensemble.base import TrainingSet


@dataclass(frozen=True)
class SearchOptions:
    """What to try: the user's `own` candidates, and the built-in ones if wanted."""

    own: list[Candidate]
    built_in: bool
    n_trials: int | None
    thesis: bool
    seed: int


def learn(
    data: TrainingSet,
    target: Target,
    origins: Array,
    table: TableOptions,
    options: SearchOptions,
    resources: Resources,
    n_unlabeled: int,
    encoded: EncodedTable | None,
) -> Result:
    """Find a model for `target`, and fill in the unlabeled rows of `data`.

    Rows that are `encoded` already are used in place of a new sample.
    """
    clock, n_threads = resources.clock, resources.n_threads
    # One thread per fit, here as in the workers, so that n_jobs cannot change any rounding.
    with threadpool_limits(1):
        if encoded is None:
            encoded = encode_training_set(data, table, options.seed, resources)
        else:
            encoded = replace(encoded.starting_with(data.labeled), seconds=0)
        prepared = prepare(encoded, data, target, origins, table, options.seed)
        prepared_at, problem = time.monotonic(), prepared.problem
        plan = make_plan(
            problem,
            portfolio_for(target.kind, encoded.contents),
            options.own,
            built_in=options.built_in,
            n_trials=options.n_trials,
            thesis=options.thesis,
            seconds=clock.limit - encoded.seconds / 2,
        )
        with closing(resources.executor(problem, len(plan))) as executor:
            runner = Runner(executor, clock, len(plan), resources.progress)
            outcome = search(problem, plan, runner, n_threads)
        searched_at = time.monotonic()
        result = make_result(data, prepared, outcome, n_unlabeled, resources)
    fallbacks = _fallbacks(problem, plan, options.own, outcome, clock.limit)
    return replace(
        result,
        summary=result.summary
        | {
            "skipped": [{"name": repr(c), "reason": why} for c, why in plan.skipped.items()],
            "fallbacks": [*encoded.fallbacks, *executor.fallbacks, *fallbacks],
            "timings": {
                "preparing": prepared_at - clock.start,
                "searching": searched_at - prepared_at,
                "filling": time.monotonic() - searched_at,
            },
        },
    )


def _fallbacks(
    problem: Problem, plan: Plan, own: list[Candidate], outcome: Outcome, time_limit: float
) -> list[str]:
    """Return a sentence for everything that did not go as the user would expect."""
    lines, n_finished = [], len(outcome.finished)
    if outcome.cut_short:
        lines.append(
            f"The time limit of {time_limit:g} s cut the search short, after {n_finished} "
            "finished models; another run may differ."
        )
    if outcome.interrupted:
        lines.append(
            f"The search was interrupted; the model is the best of the {n_finished} that had "
            "finished."
        )
    skipped = [(each, plan.skipped[each]) for each in own if each in plan.skipped]
    skipped += [(each.candidate, each.reason) for each in outcome.trials if each.status == "failed"]
    lines += [
        f"The model {candidate.describe()!r} was skipped. {reason}" for candidate, reason in skipped
    ]
    if not problem.folds:
        lines.append(
            "No label could be held out, so a fixed set of models votes with equal weights."
        )
    return lines
