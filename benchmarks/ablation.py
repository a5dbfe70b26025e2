"""What each part of the search contributes: the change in error when it is left out.

Parts are taken away from selection, so the students keep the teachers that they had.
"""

import logging
import warnings
from functools import partial

import numpy as np
import pandas as pd

from benchmarks.common import Results, compare, make_parser, show, table_names
from benchmarks.problems import error_of, make_problem, search, weights_among

PARTS = {
    "all unlabeled rows": lambda t: t.candidate.uses_unlabeled,
    "graph members": lambda t: t.candidate.needs == "graph",
    "mixtures and other self-taught members": lambda t: t.candidate.needs == "unlabeled",
    "the co-ensembling step": lambda t: t.candidate.taught is not None,
    "learned distances": lambda t: t.candidate.distance is not None,
    "kernel members": lambda t: t.candidate.learner in ("kernel_ridge", "svm"),
    "trees": lambda t: t.candidate.learner in ("forest", "boosting", "co_forest"),
    "tuning": lambda t: t.is_tuned,
}


def measure(args, table, seed):
    logging.disable()
    warnings.simplefilter("ignore")
    problem, truth = make_problem(args, table, 0.1, seed, args.rows)
    outcome = search(problem, n_trials=args.trials)
    trials, unguarded = outcome.finished, outcome.unguarded.weights[-1]
    weights = {
        name: weights_among(problem, trials, lambda trial, part=part: not part(trial))
        for name, part in PARTS.items()
    }
    best = np.argmin([trial.loss for trial in trials])
    weights["the ensemble, for its best member"] = np.arange(len(trials)) == best
    weights |= {"nothing": unguarded, "guarded": outcome.final.weights[-1]}
    return {name: error_of(problem, truth, trials, each) for name, each in weights.items()}


def main():
    parser = make_parser(__doc__)
    parser.add_argument("--trials", type=int, default=8, help="how many candidates to tune")
    parser.add_argument("--rows", type=int, default=1500, help="cut each table to so many")
    args = parser.parse_args()
    results = Results(args.results / "ablation.jsonl")
    keys = [{"table": table, "seed": seed} for seed in args.seeds for table in table_names(args)]
    results.measure_all(partial(measure, args), keys)
    runs = results.frame().set_index(["table", "seed"])
    rows = {
        name: compare(runs[name], runs.nothing)
        for name in runs.columns.drop(["nothing", "guarded"])
    }
    rows["the guard"] = compare(runs.nothing, runs.guarded)
    show("The change in error without", pd.DataFrame(rows).T)


if __name__ == "__main__":
    main()
