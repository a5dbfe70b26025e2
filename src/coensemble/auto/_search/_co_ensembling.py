"""The co-ensembling step: an ensemble labels the unlabeled rows for its students."""

import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from coensemble.auto._search._problem import Problem
from coensemble.auto._search._selection import select
from coensemble.auto._search._trial import TAUGHT_ROWS, Trial
from coensemble.auto._targets import Target


def pseudo_labels(
    problem: Problem, teachers: list[Trial], deadline: float, n_threads: int
) -> list[Target] | None:
    """Label the first unlabeled rows for each fold and for the final fit; None if time runs out.

    Each fold has teachers of its own, fitted and weighted without its held-out labels.
    """
    weights = select(teachers, problem.held_out, problem.folds).weights
    rows = problem.unlabeled[:TAUGHT_ROWS]

    def label(fit: int) -> Target | None:
        outputs = np.zeros((len(rows), problem.target.n_outputs))
        for member in np.flatnonzero(weights[fit]):
            if time.monotonic() >= deadline:
                return None
            outputs += weights[fit, member] * teachers[member].predict(problem.workspace, fit, rows)
        return problem.target.pseudo_labels(outputs)

    with ThreadPoolExecutor(n_threads) as threads:
        labels = [each for each in threads.map(label, range(len(weights))) if each is not None]
    return labels if len(labels) == len(weights) else None
