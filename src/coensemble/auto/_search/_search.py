"""The stages of a search, in order: portfolio, Bayesian optimisation, co-ensembling, selection."""

import time
from dataclasses import dataclass

import numpy as np

from coensemble._engines.executors import InlineExecutor
from coensemble._utils.errors import RunError
from coensemble.auto._candidates import Candidate
from coensemble.auto._search._co_ensembling import pseudo_labels
from coensemble.auto._search._estimates import estimate_seconds
from coensemble.auto._search._plan import Plan
from coensemble.auto._search._problem import Problem
from coensemble.auto._search._runner import Runner
from coensemble.auto._search._selection import Selection, blend, select
from coensemble.auto._search._thesis import add_votes
from coensemble.auto._search._trial import Trial

# Proposals come in batches of a fixed size, so that they do not depend on the number of workers.
_BATCH = 4
# The shares of the time limit at which the stages must end.
_SEARCH_ENDS, _TEACHING_ENDS = 0.75, 0.92


@dataclass(frozen=True, eq=False)
class Outcome:
    """All trials, and the ensembles of the `finished` ones.

    `final` is a blend of the `supervised` ensemble and the `unguarded` one, which may use any.
    """

    trials: list[Trial]
    finished: list[Trial]
    final: Selection
    supervised: Selection | None
    unguarded: Selection
    cut_short: bool
    interrupted: bool


def search(problem: Problem, plan: Plan, runner: Runner, n_threads: int = 1) -> Outcome:
    """Follow the plan. Ctrl-C ends it early, with the best ensemble so far."""
    has_voted = interrupted = False
    end = runner.clock.at(_TEACHING_ENDS)
    try:
        has_last_step = plan.students or plan.votes
        _explore(problem, plan, runner, runner.clock.at(_SEARCH_ENDS) if has_last_step else end)
        if plan.students:
            runner.announce("Co-ensembling")
            pseudo = pseudo_labels(problem, runner.finished, end, n_threads)
            runner.cut_short |= pseudo is None
            if pseudo is not None:
                runner.run(plan.students, "Co-ensembling", end, pseudo=pseudo)
        has_voted = plan.votes and add_votes(problem, runner, end)
    except KeyboardInterrupt:
        if not runner.finished:
            raise
        interrupted = True
    ensembles = _ensembles(problem, runner.finished, has_voted=has_voted)
    return Outcome(runner.trials, runner.finished, *ensembles, runner.cut_short, interrupted)


def _explore(problem: Problem, plan: Plan, runner: Runner, deadline: float) -> None:
    """Try the portfolio, then the proposals; at least one candidate must finish."""
    runner.run(plan.first, "Trying models", deadline)
    runner.run(plan.second, "Trying models", deadline)
    if plan.n_proposals:
        _optimize(problem, plan, runner, deadline)
    if not runner.finished and runner.cut_short and plan.last_resort is not None:
        runner.run([plan.last_resort], "Out of time", np.inf, executor=InlineExecutor(problem))
    if not runner.finished:
        causes = [f"{trial.candidate}: {trial.reason}" for trial in runner.trials]
        raise RunError(
            "No candidate could be fitted. "
            + ("; ".join(causes[:5]) or "None suits this table or could start in time.")
        )


def _optimize(problem: Problem, plan: Plan, runner: Runner, deadline: float) -> None:
    # Workers import this module too, and have no use for Optuna.
    from coensemble.auto._search._proposals import Proposer

    def is_affordable(candidate: Candidate) -> bool:
        return estimate_seconds(candidate, problem) <= plan.proposal_seconds

    proposer = Proposer(plan.learners, problem.seed)
    proposer.report(runner.trials)
    for n_done in range(0, plan.n_proposals, _BATCH):
        if time.monotonic() >= deadline:
            runner.cut_short = True
            return
        batch = proposer.propose(min(_BATCH, plan.n_proposals - n_done), is_affordable)
        proposer.report(runner.run(batch, "Tuning", deadline, is_tuned=True))


def _ensembles(
    problem: Problem, finished: list[Trial], *, has_voted: bool
) -> tuple[Selection, Selection | None, Selection]:
    """Return the final ensemble, the supervised one, and the final one without its guard."""
    among = (finished, problem.held_out, problem.folds)
    if has_voted:
        before, after = (select(*among, only) for only in np.eye(len(finished), dtype=bool)[-2:])
        return after, before, after
    everything = select(*among)
    is_supervised = np.array([not trial.candidate.uses_unlabeled for trial in finished])
    if not is_supervised.any():
        return everything, None, everything
    supervised = select(*among, is_supervised)
    return blend(supervised, everything, problem.held_out), supervised, everything
