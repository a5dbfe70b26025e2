"""Every candidate's out-of-fold and hidden-row probabilities on many tasks, cached on disk."""

import logging
import warnings

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.problems import make_problem, run_plan
from coensemble.auto._search import Plan
from coensemble.auto._search._selection import select
from coensemble.auto._search._trial import Trial, evaluate


def measure(args, task, candidates, students):
    """Evaluate whatever the task's file lacks, and return its path.

    The students' teachers are the ensemble that is selected from all `candidates`.
    """
    path = args.results / "portfolio" / "{}-{}-{}.pickle".format(*task)
    path.parent.mkdir(parents=True, exist_ok=True)
    found = pd.read_pickle(path) if path.exists() else {}
    missing = [
        [each for each in stage if repr(each) not in found] for stage in (candidates, students)
    ]
    if not any(missing):
        return path
    logging.disable()
    problem, found["truth"] = make_problem(args, *task)
    found["y"], rows = problem.held_out.y, problem.unlabeled

    def keep(trial):
        hidden = trial.predict(problem.workspace, -1, rows).astype(np.float16)
        found[repr(trial.candidate)] = trial.outputs.astype(np.float16), hidden, trial.seconds

    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        for candidate in missing[0]:
            keep(evaluate(problem, candidate, None, None))
        if missing[1]:
            known = [
                Trial(c, "finished", outputs=found[repr(c)][0].astype(float)) for c in candidates
            ]
            used = select(known, problem.held_out, problem.folds).weights.any(0)
            teachers = [each for each, is_used in zip(candidates, used, strict=True) if is_used]
            # Every student has to finish, however far behind it is.
            outcome = run_plan(problem, Plan(teachers, students=missing[1]), races=False)
            for trial in outcome.finished[len(teachers) :]:
                keep(trial)
    pd.to_pickle(found, path)
    return path
