"""The main job's error and time, by the protocol of van Engelen's thesis (§3.4.1)."""

import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib import pyplot

from benchmarks.common import Results, compare, load_table, make_parser, show, table_names
from coensemble import AutoCoEnsembleClassifier
from coensemble.model_selection import hide_labels


def measure(args, setting, table, seed, supervised):
    X, truth = load_table(args, table)
    y = hide_labels(truth, per_class=5 if setting == "few" else None, random_state=seed)
    order = np.random.default_rng(seed).permutation(len(y))
    hidden = order[pd.isna(y[order])]
    new = hidden[len(hidden) - len(hidden) // 5 :]
    kept = np.setdiff1d(np.arange(len(y)), new if setting == "new" else [])
    start = time.perf_counter()
    model = AutoCoEnsembleClassifier(use_unlabeled=not supervised).fit(X.iloc[kept], y[kept])
    result = {"seconds": time.perf_counter() - start, "cut_short": model.summary_["cut_short"]}
    if setting == "new":
        return result | {"error": np.mean(model.predict(X.iloc[new]) != truth[new])}
    right = model.transduction_ == truth
    # A supervised model never sees the unlabeled rows, so this serves the "new" setting too.
    return result | {"error": 1 - right[hidden].mean(), "error_on_new": 1 - right[new].mean()}


def errors(runs, setting, supervised, column="error"):
    chosen = runs[(runs.setting == setting) & (runs.supervised == supervised)]
    return chosen.set_index(["table", "seed"])[column]


def comparisons(args, runs):
    ours, supervised = errors(runs, "10%", False), errors(runs, "10%", True)
    pairs = {"supervised": (ours, supervised)}
    if args.data is not None:
        thesis = pd.read_csv(args.data / "thesis_coensembling.csv").rename(
            columns={"name": "table"}
        )
        pairs["the thesis"] = ours, thesis.set_index("table").coens_10
        peers = pd.read_csv(args.data / "peers.csv").rename(columns={"name": "table"})
        for peer, rows in peers.groupby("peer"):
            pairs[peer] = ours, rows.set_index(["table", "seed"]).error
        pairs["autogluon, for supervised"] = supervised, pairs["autogluon"][1]
    pairs["supervised, with few labels"] = errors(runs, "few", False), errors(runs, "few", True)
    pairs["supervised, on new rows"] = (
        errors(runs, "new", False),
        errors(runs, "10%", True, "error_on_new"),
    )
    shared = {
        name: (a, b)
        for name, (a, b) in pairs.items()
        if set(a.index.get_level_values(0)) & set(b.index.get_level_values(0))
    }
    return pd.DataFrame({name: compare(*pair) for name, pair in shared.items()}).T


def plot(errors, path):
    errors = 100 * errors.iloc[np.argsort(errors[False] / errors[True])[::-1]]
    figure, ax = pyplot.subplots(figsize=(7, 7), layout="constrained")
    ax.hlines(errors.index, errors[True], errors[False], color="#aab2bd")
    ax.plot(errors[True], errors.index, "o", color="#8d99a8", label="Labeled rows only")
    ax.plot(errors[False], errors.index, "o", color="#0072b2", label="With the unlabeled rows")
    ax.set(xscale="log", xlabel="Error at 10% labels, %", ymargin=0.02)
    ax.xaxis.set_major_formatter("{x:g}")
    ax.legend(loc="lower left")
    figure.savefig(path, dpi=90)


def main():
    parser = make_parser(__doc__)
    parser.add_argument("--settings", nargs="+", default=["10%", "few", "new"])
    parser.add_argument("--plot", type=Path, help="where to draw the errors by table")
    args = parser.parse_args()
    results, names = Results(args.results / "main_job.jsonl"), table_names(args)
    is_binary = {name: len(set(load_table(args, name)[1])) == 2 for name in names}
    for seed in args.seeds:
        for setting in args.settings:
            for table in (name for name in names if setting == "10%" or not is_binary[name]):
                for supervised in [False] if setting == "new" else [False, True]:
                    key = {"setting": setting, "table": table, "seed": seed}
                    results.measure(partial(measure, args), **key, supervised=supervised)
    runs = results.frame()
    main_runs = runs[runs.setting == "10%"]
    by_table = main_runs.pivot_table(["error", "seconds"], "table", "supervised")
    show("Error and seconds at 10% labels, by whether the run is supervised", by_table.round(4))
    if args.plot:
        plot(by_table.error, args.plot)
    for binary, suite in runs.groupby(runs.table.map(is_binary)):
        show(f"{'Binary' if binary else 'Multiclass'} tables, against", comparisons(args, suite))
    show("Seconds per table", by_table.seconds.describe().round(1))
    print(f"Runs cut short by the time limit: {runs.cut_short.sum()} of {len(runs)}")


if __name__ == "__main__":
    main()
