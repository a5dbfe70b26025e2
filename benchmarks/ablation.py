"""What each part of the default search contributes: the change in error when it is left out.

Parts are taken away from selection, so the students keep the teachers that they had.
"""

import logging
import warnings
from functools import partial

import numpy as np
import pandas as pd

from benchmarks.common import Results, compare, make_parser, show, table_names
from benchmarks.portfolio.pool import POOL
from benchmarks.problems import error_of, make_problem, search, weights_among

IN_PORTFOLIO = {repr(candidate) for candidate in POOL}
PARTS = {
    "all unlabeled rows": lambda c: c.uses_unlabeled,
    "graph members": lambda c: c.needs == "graph",
    "mixtures and other self-taught members": lambda c: c.needs == "unlabeled",
    "the co-ensembling step": lambda c: c.taught is not None,
    "learned distances": lambda c: c.distance is not None,
    "kernel members": lambda c: c.learner in ("kernel_ridge", "svm"),
    "trees": lambda c: c.learner in ("forest", "boosting", "co_forest"),
    "Bayesian optimisation": lambda c: c.taught is None and repr(c) not in IN_PORTFOLIO,
}


def measure(args, table, seed):
    logging.disable()
    warnings.simplefilter("ignore")
    problem, truth = make_problem(args, table, 0.1, seed)
    outcome = search(problem)
    trials, unguarded = outcome.finished, outcome.unguarded.weights[-1]
    weights = {
        name: weights_among(problem, trials, lambda trial, part=part: not part(trial.candidate))
        for name, part in PARTS.items()
    }
    best = np.argmin([trial.loss for trial in trials])
    weights["the ensemble, for its best member"] = np.arange(len(trials)) == best
    weights |= {"nothing": unguarded, "guarded": outcome.final.weights[-1]}
    errors = {name: error_of(problem, truth, trials, each) for name, each in weights.items()}
    return errors | {"binary": problem.n_classes == 2}


def main():
    args = make_parser(__doc__).parse_args()
    results = Results(args.results / "ablation.jsonl")
    keys = [{"table": table, "seed": seed} for seed in args.seeds for table in table_names(args)]
    results.measure_all(partial(measure, args), keys)
    for binary, runs in results.frame().set_index(["table", "seed"]).groupby("binary"):
        parts = runs.columns.drop(["binary", "nothing", "guarded"])
        rows = {name: compare(runs[name], runs.nothing) for name in parts}
        rows["the guard"] = compare(runs.nothing, runs.guarded)
        show(f"{'Binary' if binary else 'Multiclass'} tables, without", pd.DataFrame(rows).T)


if __name__ == "__main__":
    main()
