"""Warnings on planted faults."""

from functools import partial

import numpy as np
import pandas as pd

from benchmarks.common import Results, load_table, make_parser, show, table_names
from coensemble import AutoCoEnsembleClassifier
from coensemble.model_selection import hide_labels

MAX_ROWS = 2000


def load(args, table, seed):
    X, truth = load_table(args, table)
    rows = np.random.default_rng(seed).permutation(len(truth))[:MAX_ROWS]
    return X.iloc[rows], truth[rows]


def fit(X, y):
    return AutoCoEnsembleClassifier(n_trials=0).fit(X, y)


def plant(args, fault, table, seed):
    X, truth = load(args, table, seed)
    rng, classes = np.random.default_rng(seed), np.unique(truth)
    y = hide_labels(truth, random_state=seed)
    labeled = np.flatnonzero(pd.notna(y))
    if fault == "random labels":
        y[labeled] = rng.permutation(y[labeled])
        verdict = fit(X, y).summary_["accuracy"]["verdict"]
        return {"found": verdict == "no_better_than_guessing"}
    if fault == "wrong labels":
        wrong = rng.choice(labeled, max(1, len(labeled) // 20), replace=False)
        y[wrong] = [rng.choice(classes[classes != label]) for label in y[wrong]]
        named = [each["row"] for each in fit(X, y).summary_["warnings"]["suspect_labels"]]
        others = np.setdiff1d(labeled, wrong)
        return {"found": np.isin(wrong, named).mean(), "false": np.isin(others, named).mean()}
    missing = truth == rng.choice(classes)
    model = fit(X, np.where(missing, None, y))
    confidence, warnings = model.label_distributions_.max(axis=1), model.summary_["warnings"]
    named = np.isin(np.arange(len(y)), warnings["unfamiliar_rows"])
    return {
        "found": warnings["unfamiliar_share"] >= 0.02,
        "false": named[~missing].mean(),
        "its confidence": confidence[missing].mean(),
        "others' confidence": confidence[~missing & pd.isna(y)].mean(),
    }


def main():
    args = make_parser(__doc__, seeds=[0], suites=["multiclass"]).parse_args()
    runs = [{"table": table, "seed": seed} for seed in args.seeds for table in table_names(args)]
    faults = Results(args.results / "faults.jsonl")
    for fault in (
        "random labels",
        "wrong labels",
        "unlabeled class",
    ):
        for run in runs:
            faults.measure(partial(plant, args), fault=fault, **run)
    found = faults.frame().drop(columns=["table", "seed"]).set_index("fault").astype(float)
    show("Planted faults", found.groupby("fault").mean().round(3))


if __name__ == "__main__":
    main()
