"""Every candidate's out-of-fold and hidden-row outputs on many tasks, cached on disk."""

import logging
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.problems import make_problem, run_plan
from coensemble.auto._search import Plan
from coensemble.auto._search._plan import name_on
from coensemble.auto._search._selection import select
from coensemble.auto._search._trial import Trial, evaluate

# Enough hidden rows to compare ensembles by.
_HIDDEN_ROWS = 2000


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
    problem, hidden = make_problem(args, *task)
    rows, target = problem.unlabeled[:_HIDDEN_ROWS], problem.target
    # The last row of zeros stands for the classes that no label has.
    found["held_out"], by_name = problem.held_out.truth, {}
    if target.kind == "classes":
        found["hidden"] = np.eye(target.n_outputs + 1, target.n_outputs)[hidden[: len(rows)]]
    else:
        found["hidden"] = replace(target, y=hidden[: len(rows)]).truth

    def keep(trial):
        outputs = trial.outputs, trial.predict(problem.workspace, -1, rows)
        found[repr(trial.candidate)] = *(each.astype(np.float16) for each in outputs), trial.seconds
        by_name[name_on(problem, trial.candidate)] = (*found[repr(trial.candidate)][:2], 0.0)

    def suits(candidate):
        # One that has nothing to learn from here predicts the mean, in no time.
        mean = target.truth.mean(axis=0).astype(np.float16)
        means = [np.tile(mean, (len(found[part]), 1)) for part in ("held_out", "hidden")]
        found[repr(candidate)] = by_name.get(name_on(problem, candidate), (*means, 0.0))
        return (
            problem.workspace.blocks(candidate.blocks)
            and name_on(problem, candidate) not in by_name
        )

    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        for candidate in filter(suits, missing[0]):
            keep(evaluate(problem, candidate, None, None))
        if missing[1]:
            able = [each for each in candidates if problem.workspace.blocks(each.blocks)]
            known = [Trial(c, "finished", outputs=found[repr(c)][0].astype(float)) for c in able]
            used = select(known, problem.held_out, problem.folds).weights.any(0)
            teachers = [each for each, is_used in zip(able, used, strict=True) if is_used]
            # Every student has to finish, however far behind it is.
            plan = Plan(teachers, students=list(filter(suits, missing[1])))
            for trial in run_plan(problem, plan, races=False).finished[len(teachers) :]:
                keep(trial)
    pd.to_pickle(found, path)
    return path
