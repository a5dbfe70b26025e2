"""Table A.1 and chapter 3 of van Engelen's thesis, with our search in place of auto-sklearn."""

import logging
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib import pyplot
from sklearn.ensemble import RandomForestClassifier

from benchmarks.common import Results, compare, make_parser, show
from benchmarks.problems import error_of, make_problem, search, weights_among
from coensemble._utils.linalg import dense
from coensemble.auto._search._thesis import vote

THRESHOLDS = (0.5, 0.7, 0.9)
ITERATIONS = (1, 2, 4)
SWEPT_EVERY = 4


def measure(args, table, labels, seed, sweep):
    logging.disable()
    warnings.simplefilter("ignore")
    problem, truth = make_problem(args, table, labels, seed, args.rows)
    trials = search(problem, supervised=True, n_trials=0).finished
    y, features = problem.target.y, problem.workspace.features
    labeled, unlabeled = np.vsplit(dense(features.join("dense", "sparse")), [len(y)])
    weights = weights_among(problem, trials, bool)
    members = [trials[j].candidate for j in np.flatnonzero(weights)]

    def voted(**settings):
        transform = vote(problem, members, np.arange(len(y)), **settings)
        return float(np.mean(transform(features[len(y) :]).argmax(axis=1) != truth))

    forest = RandomForestClassifier(random_state=0).fit(labeled, y)
    found = {
        "binary": problem.target.n_outputs == 2,
        "forest": float(np.mean(forest.predict(unlabeled) != truth)),
        "weighted": error_of(problem, truth, trials, weights),
        "unweighted": voted(n_iter=0),
        "1 iterations": voted(),
    }
    if sweep:
        found |= {f"{n} iterations": voted(n_iter=n) for n in ITERATIONS[1:]}
        found |= {f"threshold {t}": voted(threshold=t) for t in THRESHOLDS if t != 0.7}
    return found | {"threshold 0.7": found["1 iterations"]}


def plot(runs, changes, path):
    """Draw Figures 3.1 and 3.2, and each table's change in Table A.1 against ours."""
    figure, axes = pyplot.subplots(1, 3, figsize=(11, 3.3), layout="constrained")
    panels = [
        (ITERATIONS, "{} iterations", "Iterations"),
        (THRESHOLDS, "threshold {}", "Threshold θ"),
    ]
    for ax, (steps, column, title) in zip(axes, panels, strict=False):
        for binary, suite in runs[runs.sweep].groupby("binary"):
            found = [
                100 * (suite[column.format(s)].sum() / suite.unweighted.sum() - 1) for s in steps
            ]
            print(title, "binary" if binary else "multiclass", len(suite), np.round(found, 1))
            ax.plot(steps, found, marker="o", label="Binary" if binary else "Multiclass")
        ax.set(xlabel=title, xticks=steps, ylabel="Pooled change in error, %")
    for _, suite in changes.groupby("binary"):
        axes[2].scatter(suite.published, suite.ours, s=14)
    axes[2].set(xlabel="Change in Table A.1, points", ylabel="Our change, points")
    axes[2].axvline(0, color="grey", linewidth=0.8)
    for ax in axes:
        ax.axhline(0, color="grey", linewidth=0.8)
    axes[0].legend()
    figure.savefig(path, dpi=100)


def main():
    parser = make_parser(__doc__)
    parser.add_argument("--rows", type=int, default=1500, help="cut each table to so many")
    parser.add_argument("--plot", type=Path, help="where to draw the figures")
    args = parser.parse_args()
    published = pd.read_csv(args.data / "thesis_coensembling.csv", index_col="name").rename_axis(
        "table"
    )
    results = Results(args.results / "thesis.jsonl")
    keys = [
        {"table": table, "labels": labels, "seed": seed}
        | {"sweep": labels == 0.2 and seed == args.seeds[0] and j % SWEPT_EVERY == 0}
        for seed in args.seeds
        for labels in (0.1, 0.2)
        for j, table in enumerate(args.tables or published.index)
    ]
    results.measure_all(partial(measure, args), keys)
    every, changes = results.frame().set_index(["table", "seed"]), []
    for labels, runs in every.groupby("labels"):
        before, after = (published[f"{name}_{100 * labels:.0f}"] for name in ("askl", "coens"))
        means = runs.groupby("table").mean()
        pairs = {
            "search against forest": (runs.weighted, runs.forest),
            "unweighted against weighted": (runs.unweighted, runs.weighted),
            "our co-ensembling against the published": (runs["1 iterations"], after),
        }
        for name, suite in {
            "all": runs,
            "binary": runs[runs.binary],
            "multiclass": runs[~runs.binary],
        }.items():
            pairs[f"co-ensembling, {name}"] = suite["1 iterations"], suite.unweighted
            tables = suite.index.unique("table")
            pairs[f"published, {name}"] = after[tables], before[tables]
        show(f"At {labels:.0%} labels", pd.DataFrame({n: compare(*p) for n, p in pairs.items()}).T)
        ours = 100 * (means["1 iterations"] - means.unweighted)
        changes.append(
            pd.DataFrame(
                {"ours": ours, "published": 100 * (after - before), "binary": means.binary}
            )
        )
        print(f"Rank correlation of the changes: {changes[-1].corr('spearman').ours.published:.2f}")
    if args.plot:
        plot(every, pd.concat(changes), args.plot)


if __name__ == "__main__":
    main()
