"""The seconds that a whole candidate, or the teaching step, will take on one core."""

from coensemble.auto._candidates import DISTANCES, LEARNERS, Candidate, costs
from coensemble.auto._search._fitting import MAX_PSEUDO_ROWS
from coensemble.auto._search._problem import N_PARTS, Problem
from coensemble.auto._search._selection import MAX_MEMBERS
from coensemble.auto._search._trial import TAUGHT_ROWS


def estimate_seconds(candidate: Candidate, problem: Problem) -> float:
    """Return the time of all fits of a built-in candidate."""
    n_labeled, n_nodes = len(problem.target), len(problem.workspace)
    n_rows, n_fits = n_labeled, len(problem.folds) + 1
    full_width = problem.workspace.width(candidate.preparation(n_labeled))
    width = min(full_width, candidate.reduce or full_width, candidate.max_features)
    if candidate.fits_pseudo_labels:
        n_fits += N_PARTS - 1
        n_rows += min(n_nodes - n_labeled, MAX_PSEUDO_ROWS)
    size = costs.Size(n_rows, width, problem.target.n_outputs, n_nodes)
    each = LEARNERS[candidate.learner].seconds(size, **candidate.settings)
    if candidate.distance:
        each += DISTANCES[candidate.distance].seconds(size)
    if candidate.smooth:
        each += costs.smoothing(size)
    graph = costs.neighbor_graph(size) * (candidate.needs == "graph")
    n_seen = n_nodes if candidate.uses_unlabeled else n_labeled
    # Views are shared, so each candidate pays for a part of one.
    view = n_seen * full_width * (6 + 9 * (width < full_width)) * costs.CELL
    if candidate.scaling == "kernel":
        view += n_seen * full_width**2 * costs.FLOP
    return view + n_fits * each + graph * (n_fits if candidate.distance else 1)


def teaching_seconds(problem: Problem) -> float:
    """Return the time that the teachers of all folds take to prepare the rows that they label."""
    n_cells = min(len(problem.unlabeled), TAUGHT_ROWS) * len(problem.workspace.sources)
    return 2 * costs.CELL * n_cells * MAX_MEMBERS * (len(problem.folds) + 1)
