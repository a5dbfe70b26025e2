"""What a candidate will cost, roughly, from the size of the problem alone.

The constants are seconds on one core of the benchmark machine. They decide which candidates fit
into a search, and so must not be measured at run time: the plan would then vary between runs.
"""

import numpy as np

from coensemble._engines.learners import MAX_EXACT_ROWS
from coensemble.auto._candidate import Candidate
from coensemble.auto._fitting import MAX_PSEUDO_ROWS
from coensemble.auto._problem import N_PARTS, Problem
from coensemble.auto._selection import MAX_MEMBERS
from coensemble.auto._space import DISTANCES, LEARNERS
from coensemble.auto._trial import LESSON_ROWS

_FLOP = 2.5e-11
_CELL = 4e-9


def _kernel(n_rows: float, width: float, n_outputs: int) -> float:
    centers = min(n_rows, max(800, MAX_EXACT_ROWS**3 / n_rows**2))
    solve = centers / 3 if n_rows <= MAX_EXACT_ROWS else centers
    return n_rows * centers * (_FLOP * (solve + 2 * width + 4 * n_outputs) + 1.5 * _CELL)


def _one_fit(candidate: Candidate, problem: Problem, n_rows: float, width: float) -> float:
    settings, n_outputs = candidate.settings, problem.n_outputs
    match candidate.learner:
        case "kernel_ridge" | "svm" | "low_density":
            return _kernel(n_rows, width, n_outputs)
        case "forest" | "co_forest":
            drawn = width ** settings.get("features", 0.5)
            per_tree = (
                n_rows
                * np.log2(n_rows)
                * (drawn + 2)
                * (1 + n_outputs / 100 if n_outputs > 1 else 4)
            )
            return 1.2 * _CELL * settings.get("trees", 100) * per_tree
        case "boosting":
            rounds = settings.get("rounds") or min(100, max(15, 400 // n_outputs))
            n_trees = rounds * (n_outputs if n_outputs > 2 else 1)
            return n_trees * (n_rows * (0.25 * width + 8) * _CELL + 2e-4 + 1e-6 * width)
        case "gaussians" | "mixture":
            n_parts = n_outputs * settings.get("components", 1)
            is_full = settings.get("covariance", "full") == "full"
            each = n_rows * (n_parts * 6 * _CELL + is_full * n_outputs * width * _CELL)
            each += is_full * n_outputs * (width**2 * 1e-7 + 1e-4)
            return each * (11 if candidate.learner == "mixture" or n_parts > n_outputs else 1)
    if candidate.needs == "graph":
        return problem.n_rows * (n_outputs + 6) * 80 * _CELL
    return 40 * n_rows * (width * 0.15 + 3 * n_outputs) * _CELL


def estimate_seconds(candidate: Candidate, problem: Problem) -> float:
    """The time of all fits of a built-in candidate."""
    n_rows, n_fits = len(problem.y), len(problem.folds) + 1
    full_width = len(problem.sources) + 60 * (problem.X.shape[1] > len(problem.sources))
    limits = [full_width, candidate.reduce or full_width, LEARNERS[candidate.learner].max_features]
    width = min(
        limits + ([DISTANCES[candidate.distance].max_features] if candidate.distance else [])
    )
    if candidate.needs == "unlabeled" or candidate.taught:
        n_fits += N_PARTS - 1
    if candidate.needs == "unlabeled" or candidate.taught == "model":
        n_rows += min(problem.n_rows - n_rows, MAX_PSEUDO_ROWS)
    each = _one_fit(candidate, problem, n_rows, width)
    if "gradients" in (candidate.distance or ""):
        each += 3 * min(n_rows, 800) ** 2 * (5 * _CELL + 14 * width * _FLOP)
    elif candidate.distance:
        each += n_rows * width * 5 * _CELL
    graph = problem.n_rows**2 * (width + 15) * _FLOP * 0.7 * (candidate.needs == "graph")
    n_seen = problem.n_rows if candidate.uses_unlabeled else len(problem.y)
    # Views are shared, so each candidate pays for a part of one.
    view = n_seen * full_width * (6 + 9 * (width < full_width)) * _CELL
    return view + n_fits * each + graph * (n_fits if candidate.distance else 1)


def teaching_seconds(problem: Problem) -> float:
    """The time that the teachers of all folds take to prepare the rows that they label."""
    n_cells = min(problem.n_rows - len(problem.y), LESSON_ROWS) * len(problem.sources)
    return 2 * _CELL * n_cells * MAX_MEMBERS * (len(problem.folds) + 1)
