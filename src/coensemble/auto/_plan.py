"""What a search will try. The plan follows from the size of the data, never from the clock."""

import math
from dataclasses import dataclass

from scipy import sparse

from coensemble._utils.errors import InputError
from coensemble.auto._candidate import Candidate
from coensemble.auto._cost import estimate_seconds, teaching_seconds
from coensemble.auto._portfolio import portfolio_for
from coensemble.auto._problem import Problem
from coensemble.auto._selection import MIN_MEMBERS
from coensemble.auto._space import LEARNERS

# Above these sizes a learner costs more than the rest of the search together.
_MAX_GRAPH_ROWS = 25_000
_MAX_SVM_CLASSES = 30
_PROPOSALS = 8
# Estimated seconds on one core. On two, this leaves room within the default time limit.
_BUDGET_SECONDS = 55.0


@dataclass(frozen=True)
class Plan:
    """Candidates by stage, and how many more Bayesian optimisation proposes from `learners`."""

    first: list[Candidate]
    second: list[Candidate]
    n_proposals: int
    learners: list[str]
    students: list[Candidate]
    #: Whether the last step is the thesis's, in place of the students.
    votes: bool = False
    #: A proposal that is estimated to take longer is passed over.
    proposal_seconds: float = math.inf

    def __len__(self) -> int:
        n_last = len(self.students) + 2 * self.votes
        return len(self.first) + len(self.second) + self.n_proposals + n_last


def n_folds(n_labeled: int) -> int:
    return 5 if n_labeled <= 10_000 else 3


def pool_size(n_features: int) -> int:
    """The most unlabeled rows to learn from. The others are predicted like new rows."""
    return max(3_000, min(12_000, 10_000_000 // n_features))


def make_plan(
    problem: Problem, own: list[Candidate], *, built_in: bool, n_trials: int | None, thesis: bool
) -> Plan:
    """The plan for the user's `own` candidates, and for the built-in ones if wanted."""
    has_unlabeled, portfolio = (
        problem.n_rows > len(problem.y) and not thesis,
        portfolio_for(problem),
    )
    target = "classes" if problem.values is None else "numbers"
    for candidate in own:
        if candidate.is_built_in and target not in LEARNERS[candidate.learner].predicts:
            raise InputError(f"{candidate} cannot predict {target}.")
        if thesis and candidate.scaling == "raw":
            raise InputError(f"The thesis's recipe needs a built-in scaling; got {candidate}.")

    def suits(candidate: Candidate) -> bool:
        if candidate.uses_unlabeled and not has_unlabeled:
            return False
        if candidate.needs == "graph":
            return problem.n_rows <= _MAX_GRAPH_ROWS
        return candidate.learner != "svm" or problem.n_classes <= _MAX_SVM_CLASSES

    first, second, students = [], [], []
    if built_in and problem.folds:
        first = [*portfolio.sparse * sparse.issparse(problem.X), *portfolio.first]
        second, students = portfolio.second, portfolio.students
    elif built_in:
        first = portfolio.unscored
    stages = [[c for c in stage if suits(c)] for stage in (first, second, students)]
    n_proposals = n_trials or 0
    if n_trials is None and built_in and problem.folds:
        n_proposals = _PROPOSALS if len(problem.y) <= 3_000 else _PROPOSALS // 2
        # Without unlabeled rows, their candidates' share of the budget goes to more proposals.
        skipped = len(first) + len(second) + len(students) - sum(map(len, stages))
        n_proposals += skipped * n_proposals // _PROPOSALS * (not has_unlabeled)
    # Whoever asks for a longer search has lifted the budget.
    is_longer = (n_trials or 0) > _PROPOSALS
    if built_in and problem.folds and not is_longer:
        stages, affordable = _afford(problem, stages, n_proposals)
        n_proposals = affordable if n_trials is None else n_trials
    first, second, students = stages
    own = [candidate for candidate in own if suits(candidate)]
    # A few built-in candidates go first, so that there is a model even if the user's own hang.
    first = [*first[:4], *(c for c in own if not c.taught), *first[4:]]
    students = [*students, *(c for c in own if c.taught)]
    # A learner that earned no place in the portfolio is worth its time only in a longer search.
    proven = LEARNERS if is_longer else {c.learner for c in [*portfolio.first, *portfolio.second]}
    learners = [
        name
        for name, each in LEARNERS.items()
        if name in proven and each.settings and target in each.predicts and suits(Candidate(name))
    ]
    n_proposals *= bool(built_in and problem.folds)
    longest = math.inf if is_longer else _BUDGET_SECONDS / 15
    return Plan(first, second, n_proposals, learners, students, thesis, longest)


def _afford(
    problem: Problem, stages: list[list[Candidate]], n_proposals: int
) -> tuple[list[list[Candidate]], int]:
    """As much as the budget allows. Candidates are in order of merit, which is set against cost."""
    ranks = {c: (rank + 5) for rank, c in enumerate([*stages[0], *stages[1]])}
    ranks |= {c: 5 * (rank + 4) for rank, c in enumerate(stages[2])}
    seconds = {c: estimate_seconds(c, problem) + 0.05 for c in ranks}
    left, kept = _BUDGET_SECONDS - teaching_seconds(problem), set[Candidate]()
    for candidate in sorted(ranks, key=lambda c: ranks[c] * seconds[c] ** 0.5):
        if seconds[candidate] <= min(left, _BUDGET_SECONDS / 4) or len(kept) < MIN_MEMBERS:
            kept.add(candidate)
            left -= seconds[candidate]
    affordable = int(max(left, 0) / (sum(seconds.values()) / len(seconds)))
    return [[c for c in stage if c in kept] for stage in stages], min(n_proposals, affordable)
