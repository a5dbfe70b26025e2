"""What a search will try. That follows from the data's size and the time limit, not the clock."""

import math
from copy import copy
from dataclasses import dataclass, field

from coensemble._utils.errors import InputError
from coensemble.auto._candidates import LEARNERS, Candidate, Portfolio
from coensemble.auto._search._estimates import estimate_seconds, teaching_seconds
from coensemble.auto._search._problem import Problem
from coensemble.auto._search._selection import MIN_MEMBERS
from coensemble.auto._targets import Target

# Asking for more proposals than this lifts the budget.
_PROPOSALS = 8
# Estimated seconds on one core. On two, this leaves room within the default time limit.
_BUDGET_SECONDS = 55.0


@dataclass(frozen=True)
class Plan:
    """Candidates by stage, and how many more Bayesian optimisation proposes from `learners`."""

    first: list[Candidate]
    second: list[Candidate] = field(default_factory=list)
    students: list[Candidate] = field(default_factory=list)
    n_proposals: int = 0
    learners: list[str] = field(default_factory=list)
    #: Whether the last step is the thesis's, in place of the students.
    votes: bool = False
    #: A proposal that is estimated to take longer is passed over.
    proposal_seconds: float = math.inf
    #: Fitted in the calling process if nothing else finished in time.
    last_resort: Candidate | None = None
    #: The candidates that were left out, with the reason.
    skipped: dict[Candidate, str] = field(default_factory=dict)

    def __len__(self) -> int:
        n_last = len(self.students) + 2 * self.votes
        return len(self.first) + len(self.second) + self.n_proposals + n_last


def make_plan(
    problem: Problem,
    portfolio: Portfolio,
    own: list[Candidate],
    *,
    built_in: bool = True,
    n_trials: int | None = None,
    thesis: bool = False,
    seconds: float = math.inf,
) -> Plan:
    """Plan the user's `own` candidates, and the portfolio if `built_in`, to fit into `seconds`."""
    _check_own(own, problem.target, thesis=thesis)
    budget = min(_BUDGET_SECONDS, 0.92 * seconds)
    has_unlabeled = len(problem.unlabeled) > 0 and not thesis
    offered = _stages(portfolio, problem) if built_in else [[], [], []]
    skipped = {
        candidate: reason
        for candidate in [*own, *(each for stage in offered for each in stage)]
        if (reason := _why_unsuited(candidate, problem, has_unlabeled=has_unlabeled))
    }
    stages = [[c for c in stage if c not in skipped] for stage in offered]
    tunes, n_proposals = built_in and len(problem.folds) > 0, n_trials or 0
    if tunes and n_trials is None:
        # Tuning gains next to nothing, so by default it only takes the places of the candidates
        # that need unlabeled rows, if there are none.
        n_proposals = (not has_unlabeled) * sum(
            c.uses_unlabeled for stage in offered for c in stage
        )
        n_proposals //= 1 if len(problem.target) <= 3_000 else 2
    is_longer = (n_trials or 0) > _PROPOSALS
    if tunes and not is_longer:
        too_slow, n_affordable = _afford(problem, stages, budget)
        skipped |= dict.fromkeys(too_slow, "It would not fit into the time.")
        n_proposals = min(n_proposals, n_affordable) if n_trials is None else n_trials
    first, second, students, own = ([c for c in s if c not in skipped] for s in [*stages, own])
    # A few built-in candidates go first, so that there is a model even if the user's own hang.
    first = [*first[:4], *(c for c in own if not c.taught), *first[4:]]
    # A learner that earned no place in the portfolio is worth its time only in a longer search.
    proven = LEARNERS if is_longer else {c.learner for c in [*portfolio.first, *portfolio.second]}
    learners = [
        name
        for name, each in LEARNERS.items()
        if name in proven
        and each.settings
        and problem.target.kind in each.predicts
        and not _why_unsuited(Candidate(name), problem, has_unlabeled=has_unlabeled)
    ]
    return Plan(
        first,
        second,
        [*students, *(c for c in own if c.taught)],
        n_proposals * tunes,
        learners,
        thesis,
        math.inf if is_longer else budget / 15,
        portfolio.last_resort if any(c.is_built_in for c in first) else None,
        skipped,
    )


def _check_own(own: list[Candidate], target: Target, *, thesis: bool) -> None:
    for candidate in own:
        is_able = not candidate.is_built_in or target.kind in LEARNERS[candidate.learner].predicts
        if not is_able or any(getattr(candidate, option) for option in target.refuses):
            raise InputError(f"{candidate} cannot predict {target.kind}.")
        if thesis and candidate.scaling == "raw":
            raise InputError(f"The thesis's recipe needs a built-in scaling; got {candidate}.")


def name_on(problem: Problem, candidate: Candidate) -> str:
    """Return a name that candidates share if they differ only in what this table lacks."""
    same = copy(candidate)
    same.blocks = problem.workspace.blocks(candidate.blocks)
    same.names &= problem.names is not None
    return repr(same)


def _stages(portfolio: Portfolio, problem: Problem) -> list[list[Candidate]]:
    """Return the portfolio's first candidates, its second ones and its students."""
    stages = [portfolio.first, portfolio.second, portfolio.students]
    distinct: dict[str, tuple[int, Candidate]] = {}
    for stage, candidates in enumerate(stages if problem.folds else [portfolio.unscored]):
        for candidate in candidates:
            distinct.setdefault(name_on(problem, candidate), (stage, candidate))
    return [[each for place, each in distinct.values() if place == stage] for stage in range(3)]


def _why_unsuited(candidate: Candidate, problem: Problem, *, has_unlabeled: bool) -> str | None:
    if candidate.uses_unlabeled and not has_unlabeled:
        return "It needs unlabeled rows, and the search has none."
    if not problem.workspace.blocks(candidate.blocks):
        return "The table has none of the features that it takes."
    if not candidate.is_built_in:
        return None
    learner = LEARNERS[candidate.learner]
    if len(problem.workspace) > learner.max_nodes:
        return f"It takes at most {learner.max_nodes:,} rows."
    if problem.target.n_outputs > learner.max_outputs:
        return f"It takes at most {learner.max_outputs} classes."
    return None


def _afford(
    problem: Problem, stages: list[list[Candidate]], budget: float
) -> tuple[list[Candidate], int]:
    """Return the candidates that the budget excludes, and how many proposals it leaves room for.

    Candidates are in order of merit, which is set against their cost.
    """
    ranks = {c: (rank + 5) for rank, c in enumerate([*stages[0], *stages[1]])}
    ranks |= {c: 5 * (rank + 4) for rank, c in enumerate(stages[2])}
    seconds = {c: estimate_seconds(c, problem) + 0.05 for c in ranks}
    left, kept = budget - teaching_seconds(problem), set[Candidate]()
    for candidate in sorted(ranks, key=lambda c: ranks[c] * seconds[c] ** 0.5):
        if seconds[candidate] <= min(left, budget / 4) or len(kept) < MIN_MEMBERS:
            kept.add(candidate)
            left -= seconds[candidate]
    mean_seconds = sum(seconds.values()) / len(seconds)
    return [c for c in ranks if c not in kept], int(max(left, 0) / mean_seconds)
