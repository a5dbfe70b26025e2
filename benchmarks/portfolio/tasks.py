"""Every candidate's out-of-fold and hidden-row probabilities on many tasks, cached on disk."""

import logging
import warnings

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification
from threadpoolctl import threadpool_limits

from benchmarks.common import load_table
from benchmarks.scale import curved
from coensemble import AutoCoEnsembleClassifier
from coensemble.auto._prepare import Layout, prepare
from coensemble.auto._trial import evaluate
from coensemble.model_selection import hide_labels
from coensemble.tables import Conventions

MAX_ROWS = 2500
GENERATED = {
    "curved": lambda: curved(2000),
    "curved, wide": lambda: curved(1500, 100, n_classes=2),
    "clusters in noise": lambda: make_classification(2000, 60, n_informative=6, random_state=0),
    "rare classes": lambda: make_classification(
        2000, 15, n_informative=8, n_classes=4, weights=[0.7, 0.2, 0.05], random_state=0
    ),
}


def make_problem(args, table, labels, seed):
    """A problem, and the class of each of its unlabeled rows; -1 if no label has it."""
    X, truth = GENERATED[table]() if table in GENERATED else load_table(args, table)
    rows = np.random.default_rng(seed).permutation(len(truth))[:MAX_ROWS]
    X, truth = pd.DataFrame(X).iloc[rows], truth[rows]
    y = hide_labels(truth, labels, per_class=labels if labels >= 1 else None, random_state=seed)
    data, _ = AutoCoEnsembleClassifier()._read(X, y, None)
    layout = Layout({}, Conventions(), None, None, None)
    prepared = prepare(data, layout, use_unlabeled=True, keep_table=False, balanced=False, seed=0)
    return prepared.problem, pd.Index(data.classes).get_indexer(truth[prepared.rows[len(data.y) :]])


def measure(args, task, candidates):
    """Evaluate those candidates that the task's file lacks, and return its path."""
    path = args.results / "portfolio" / "{}-{}-{}.pickle".format(*task)
    path.parent.mkdir(parents=True, exist_ok=True)
    found = pd.read_pickle(path) if path.exists() else {}
    if missing := [each for each in candidates if repr(each) not in found]:
        logging.disable()
        problem, found["truth"] = make_problem(args, *task)
        found["y"], rows = problem.y[problem.scored], np.arange(len(problem.y), problem.n_rows)
        with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
            for candidate in missing:
                trial = evaluate(problem, candidate, None, None)
                hidden = trial.predict(problem, -1, rows).astype(np.float16)
                found[repr(candidate)] = trial.outputs.astype(np.float16), hidden, trial.seconds
        pd.to_pickle(found, path)
    return path
