"""Whether the stated figures hold, for labels that are random, sorted, repeated or chosen."""

from dataclasses import replace
from functools import partial
from unittest.mock import patch

import numpy as np
import pandas as pd

import coensemble
from benchmarks.claims import claims, summarise
from benchmarks.common import Results, make_parser, show
from benchmarks.embeddings import set_up
from benchmarks.everyday_tables import load_task, suites_of, tables_of
from coensemble.auto._result import _representative, _result

SUITES = ["text", "business", "numbers", "multiclass", "binary"]
WAYS = ["random", "sorted", "sorted, with checks", "repeated", "chosen"]
N_CHECKS, COPIES = 40, 5


def take(task, rows):
    return replace(task, X=task.X.iloc[rows].reset_index(drop=True), truth=task.truth[rows])


def arrange(task, way, rng):
    """Return the table as this way of labelling leaves it, and each row's origin or None."""
    n, n_rows = task.n_labeled, len(task.truth)
    origins = np.where(np.arange(n_rows) < n, "found", None)
    if way.startswith("sorted"):
        keys = task.X.assign(target=task.truth)
        name = rng.choice([name for name in keys if keys[name].nunique() > 1])
        task = take(task, keys[name].sort_values(kind="stable").index)
        if way != "sorted":
            origins[rng.choice(np.arange(n, n_rows), N_CHECKS, replace=False)] = "random"
    elif way == "repeated":
        task = take(task, np.r_[np.tile(np.arange(n // 3), COPIES), np.arange(n, n_rows)])
        origins = np.where(np.arange(len(task.truth)) < n // 3 * COPIES, "found", None)
    elif way == "chosen":
        # A third at random, and the rest as suggested, but typed into the table with no origin.
        origins[n // 3 :] = None
        labeler = coensemble.ActiveLabeler(task.X, np.where(origins, task.truth, None), n_jobs=1)
        for _ in range(4):
            rows = labeler.ask(n // 6)
            labeler.tell(rows, task.truth[rows])
            origins[rows] = "found"
    return task, origins


def optimism(truth, found, data, prepared, outcome):
    """Record how much better the folds' ensembles do on their held-out rows than on hidden ones."""
    labels, held = _representative.judge_labels(data, prepared, outcome), prepared.problem.held_out
    for name, ensemble in {
        "optimism": outcome.final,
        "supervised optimism": outcome.supervised,
    }.items():
        if len(data.classes):
            rows, outputs = _representative.outputs_on_unlabeled(
                data, prepared, replace(outcome, final=ensemble)
            )
            right = np.mean(data.classes[outputs.argmax(axis=1)] == truth[rows])
            found[name] = np.mean(ensemble.outputs.argmax(axis=1) == held.y) - right
    return labels


def drift(model, new):
    """Whether clean new rows raise an alarm, and whether the usual accidents of an export do."""
    found = {f"alarm on {n} clean rows": bool(model.find_drift(new[:n])) for n in (20, 100, 500)}
    main = model._overview.main_columns
    faults = {"emptied": new.assign(**{main[0]: None})}
    if len(main) > 2:
        faults["shifted"] = new.set_axis(np.roll(new.columns, 1), axis=1)
    kinds = {column["name"]: column["kind"] for column in model.summary_["columns"]}
    amounts = [
        c
        for c in main
        if kinds[c] == "number" and new[c].dtype.kind in "if" and new[c].nunique() > 12
    ]
    for name in amounts[:1]:
        faults |= {f"times {k}": new.assign(**{name: new[name] * k}) for k in (0.001, 2.2, 1000)}
    return found | {
        f"alarm if {name}": bool(model.find_drift(rows)) for name, rows in faults.items()
    }


def measure(args, way, table, seed):
    set_up(args)
    task, found = load_task(args, table, seed), {}
    n_kept = len(task.truth) - min(500, len(task.truth) // 6)
    new, task = task.X.iloc[n_kept:], take(task, np.arange(n_kept))
    if seed % 2 and task.suite in ("multiclass", "binary"):
        task = replace(task, n_labeled=n_kept // 10)
    task, origins = arrange(task, way, np.random.default_rng([seed, *table.encode()]))
    y = np.where(origins, task.truth, None)
    if len(set(y) - {None}) < 2:
        return {"refused for having one class": True}
    model = coensemble.AutoCoEnsembleRegressor
    model = (model if task.suite == "numbers" else coensemble.AutoCoEnsembleClassifier)(n_jobs=1)
    judge = partial(optimism, task.truth, found) if way == "random" else _result.judge_labels
    with patch.object(_result, "judge_labels", judge):
        model.fit(task.X, y, origins=origins)
    found |= claims(model, task, np.flatnonzero(pd.isna(y))) | {"labels": task.n_labeled}
    return found | (drift(model, new) if way == "random" else {})


def main():
    parser = make_parser(__doc__, suites=SUITES)
    parser.add_argument("--ways", nargs="+", default=WAYS, choices=WAYS)
    args = parser.parse_args()
    tables, results = (
        args.tables or tables_of(args, *args.suites),
        Results(args.results / "honesty.jsonl"),
    )
    keys = [
        {"way": w, "table": t, "seed": s} for s in args.seeds for w in args.ways for t in tables
    ]
    results.measure_all(partial(measure, args), keys)
    runs = results.frame()
    for way, rows in runs.groupby("way", sort=False):
        show(f"Labels that are {way}", summarise(rows.drop(columns="labels", errors="ignore")))
    is_multiclass = runs.table.map(suites_of(args)) == "multiclass"
    filled = runs[is_multiclass & (runs.way == "random") & (runs.labels == 300)]
    show("Filled on multiclass tables, from 300 random labels", filled.filter(like="filled").mean())


if __name__ == "__main__":
    main()
