"""Chapter 3 and Appendix B of van Engelen's thesis, with our search in place of auto-sklearn."""

import logging
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib import pyplot
from sklearn.ensemble import RandomForestClassifier

from benchmarks.common import Results, compare, make_parser, show, table_names
from benchmarks.problems import error_of, make_problem, search, weights_among
from coensemble import Candidate
from coensemble._utils.linalg import dense
from coensemble.auto._search._thesis import vote

THRESHOLDS = (0.5, 0.7, 0.9)
ITERATIONS = (1, 2, 4)
SELF_TRAINING = [
    Candidate("self_training", threshold=threshold, retain_pl=retain, cost=cost)
    for threshold, retain, cost in [(0.7, False, 0.3), (0.9, True, 0.3), (0.9, False, 3.0)]
]


def measure(args, table, labels, seed):
    logging.disable()
    warnings.simplefilter("ignore")
    problem, truth = make_problem(args, table, labels, seed)
    trials = search(problem, supervised=True, extra=SELF_TRAINING).finished
    y, features = problem.target.y, problem.workspace.features
    labeled, unlabeled = np.vsplit(dense(features.join("dense", "sparse")), [len(y)])
    weights = weights_among(problem, trials, lambda trial: not trial.candidate.uses_unlabeled)
    members = [trials[j].candidate for j in np.flatnonzero(weights)]

    def voted(**settings):
        transform = vote(problem, members, np.arange(len(y)), **settings)
        return float(np.mean(transform(features[len(y) :]).argmax(axis=1) != truth))

    forest = RandomForestClassifier(random_state=0).fit(labeled, y)
    found = {
        "binary": problem.target.n_outputs == 2,
        "forest": float(np.mean(forest.predict(unlabeled) != truth)),
        "weighted": error_of(problem, truth, trials, weights),
        "self-training": error_of(problem, truth, trials, weights_among(problem, trials, bool)),
        "unweighted": voted(n_iter=0),
        "1 iterations": voted(),
    }
    if labels == 0.2 and seed == args.seeds[0]:
        found |= {f"{n} iterations": voted(n_iter=n) for n in ITERATIONS[1:]}
        found |= {f"threshold {t}": voted(threshold=t) for t in THRESHOLDS if t != 0.7}
    return found | {"threshold 0.7": found["1 iterations"]}


def plot(runs, path):
    figure, axes = pyplot.subplots(1, 2, figsize=(9, 3.2), sharey=True, layout="constrained")
    panels = [
        (ITERATIONS, "{} iterations", "Iterations"),
        (THRESHOLDS, "threshold {}", "Threshold θ"),
    ]
    for ax, (steps, column, title) in zip(axes, panels, strict=True):
        for binary, suite in runs.groupby("binary"):
            errors = suite.groupby("table").mean()
            changes = [
                100 * (errors[column.format(s)] / errors.unweighted - 1).mean() for s in steps
            ]
            print(title, "binary" if binary else "multiclass", np.round(changes, 1))
            ax.plot(steps, changes, marker="o", label="Binary" if binary else "Multiclass")
        ax.axhline(0, color="grey", linewidth=0.8)
        ax.set(xlabel=title, xticks=steps)
    axes[0].set_ylabel("Change in error, %")
    axes[0].legend()
    figure.savefig(path, dpi=110)


def main():
    parser = make_parser(__doc__, suites=("multiclass", "binary", "extra"))
    parser.add_argument("--plot", type=Path, help="where to draw Figures 3.1 and 3.2")
    args = parser.parse_args()
    results = Results(args.results / "thesis.jsonl")
    keys = [
        {"table": table, "labels": labels, "seed": seed}
        for seed in args.seeds
        for labels in (0.1, 0.2)
        for table in table_names(args)
    ]
    results.measure_all(partial(measure, args), keys)
    for labels, runs in results.frame().set_index(["table", "seed"]).groupby("labels"):
        pairs = {
            "search against forest": (runs.weighted, runs.forest),
            "unweighted against weighted": (runs.unweighted, runs.weighted),
            "unweighted against forest": (runs.unweighted, runs.forest),
            "self-training in the space": (runs["self-training"], runs.weighted),
        }
        for name, suite in {
            "all": runs,
            "binary": runs[runs.binary],
            "multiclass": runs[~runs.binary],
        }.items():
            pairs[f"co-ensembling, {name}"] = suite["1 iterations"], suite.unweighted
        show(f"At {labels:.0%} labels", pd.DataFrame({n: compare(*p) for n, p in pairs.items()}).T)
        show(
            "Mean errors",
            runs[["forest", "weighted", "unweighted", "1 iterations"]].mean().round(3),
        )
    if args.plot:
        plot(runs, args.plot)


if __name__ == "__main__":
    main()
