"""The search's own parts, for experiments that look inside it."""

from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification, make_friedman1, make_regression

from benchmarks.common import load_table
from benchmarks.embeddings import cache_embeddings
from benchmarks.everyday_tables import load_task
from benchmarks.scale import curved
from coensemble import AutoCoEnsembleClassifier, AutoCoEnsembleRegressor
from coensemble._engines.executors import InlineExecutor
from coensemble.auto import _search
from coensemble.auto._candidates import portfolio_for
from coensemble.auto._prepare import TableOptions, encode_training_set, prepare
from coensemble.auto._resources import Resources
from coensemble.auto._search._selection import select
from coensemble.model_selection import hide_labels

MAX_ROWS = 2500
GENERATED = {
    "curved": lambda: curved(2000),
    "curved, wide": lambda: curved(1500, 100, n_classes=2),
    "clusters in noise": lambda: make_classification(2000, 60, n_informative=6, random_state=0),
    "rare classes": lambda: make_classification(
        2000, 15, n_informative=8, n_classes=4, weights=[0.7, 0.2, 0.05], random_state=0
    ),
}
GENERATED_NUMBERS = {
    "linear": lambda: make_regression(1500, 12, n_informative=8, noise=10, random_state=0),
    "friedman": lambda: make_friedman1(2000, 10, noise=1, random_state=0),
}


def _load(args, table):
    if table in (generated := GENERATED | GENERATED_NUMBERS):
        return generated[table]()
    if args.data and (path := args.data / "regression" / f"{table}.parquet").exists():
        X = pd.read_parquet(path)
        return X, X.pop("target").to_numpy(float)
    return load_table(args, table)


def make_problem(args, table, labels, seed, n_rows=MAX_ROWS):
    """A problem, and the truth of each of its unlabeled rows; the class -1 if no label has it.

    `labels` is the share of rows that keep theirs, or the number per class; or "everyday" for
    the protocol of those tables.
    """
    if labels == "everyday":
        cache_embeddings(args)
        task = load_task(args, table, seed)
        X, y, truth = task.X, task.y, task.truth
    else:
        X, truth = _load(args, table)
        rows = np.random.default_rng(seed).permutation(len(truth))[:n_rows]
        X, truth = pd.DataFrame(X).iloc[rows], truth[rows]
        y = hide_labels(truth, labels, per_class=labels if labels >= 1 else None, random_state=seed)
    model = AutoCoEnsembleRegressor() if truth.dtype.kind == "f" else AutoCoEnsembleClassifier()
    data, _ = model._read(X, y, None)
    table, origins = (
        encode_training_set(data, TableOptions(), 0, Resources()),
        np.full(len(data.y), "found"),
    )
    prepared = prepare(table, data, model._make_target(data), origins, TableOptions(), 0)
    truth = truth[table.rows[len(data.y) :]]
    return prepared.problem, pd.Index(data.classes).get_indexer(truth) if len(
        data.classes
    ) else truth


def search(problem, *, supervised=False, extra=(), n_trials=None):
    """The outcome of the default search in this process, with some `extra` candidates."""
    plan = _search.make_plan(
        problem, portfolio_for("classes", {"numeric"}), [], n_trials=n_trials, thesis=supervised
    )
    plan = replace(plan, votes=False, second=[*plan.second, *extra])
    return run_plan(problem, plan)


def run_plan(problem, plan, *, races=True):
    runner = _search.Runner(InlineExecutor(problem), _search.Clock(), len(plan), races=races)
    return _search.search(problem, plan, runner)


def weights_among(problem, trials, is_allowed):
    allowed = np.array([is_allowed(trial) for trial in trials])
    return select(trials, problem.held_out, problem.folds, allowed).weights[-1]


def error_of(problem, truth, trials, weights):
    """The error of a weighted mean on the unlabeled rows."""
    rows = (problem.workspace, -1, problem.unlabeled)
    proba = sum(weights[j] * trials[j].predict(*rows) for j in np.flatnonzero(weights))
    return float(np.mean(proba.argmax(axis=1) != truth))
