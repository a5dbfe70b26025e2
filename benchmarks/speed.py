"""Estimators timed side by side with their peers, on generated tables.

Most peers need other versions of scikit-learn, so each runs in the Python that is named.
"""

import argparse
import re
import time
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

import coensemble as ce
from benchmarks.common import add_peers, as_numbers, best_time, load_table, run_peer, show

#: Rows, columns and trees.
SHAPES = [
    (500, 20, 100),
    (10_000, 5, 100),
    (3000, 1000, 100),
    (100_000, 50, 10),
    (1_000_000, 10, 4),
]


def generate(n_rows, n_columns, n_classes=3):
    X, y = make_classification(
        n_rows,
        n_columns,
        n_informative=min(n_columns, 10),
        n_redundant=0,
        n_classes=n_classes,
        random_state=1,
    )
    return X.astype(np.float32), y


def keep_a_tenth(y):
    return np.where(np.arange(len(y)) < len(y) // 10, y, -1)


def real(args, name):
    X, y = load_table(args, name)
    order = np.random.default_rng(0).permutation(len(y))
    return np.nan_to_num(as_numbers(X), nan=-1)[order], pd.factorize(y)[0][order]


def forest_row(X, y, n_trees, n_jobs):
    half, options = len(y) // 2, {"n_jobs": n_jobs, "random_state": 0}
    ours = ce.DensityForestClassifier(n_trees, density_weight=0, **options)
    row = {}
    for name, model in {"ours": ours, "theirs": RandomForestClassifier(n_trees, **options)}.items():
        row[f"fit {name}"] = best_time(lambda m=model: m.fit(X[:half], y[:half]))[0]
        row[f"predict {name}"], guesses = best_time(lambda m=model: m.predict(X[half:]))
        row[f"error {name}"] = np.mean(guesses != y[half:])
    dense = ce.DensityForestClassifier(n_trees, **options)
    with_density = best_time(lambda: dense.fit(X[:half], keep_a_tenth(y[:half])))[0]
    return {
        "fit, s": row["fit ours"],
        "fit, faster by": row["fit theirs"] / row["fit ours"],
        "predict, faster by": row["predict theirs"] / row["predict ours"],
        "error": row["error ours"],
        "their error": row["error theirs"],
        "density, slower by": with_density / row["fit ours"],
    }


def forests(args):
    tables = {f"{n:,} x {d}": (*generate(2 * n, d), trees) for n, d, trees in SHAPES}
    if args.data:
        tables |= {name: (*real(args, name), 100) for name in ("letter", "adult")}
    rows = {
        (name, jobs): forest_row(*table, jobs) for name, table in tables.items() for jobs in (1, 2)
    }
    show(
        "The plain forest against scikit-learn's, by table and threads",
        pd.DataFrame(rows).T.round(3),
    )


class TimedTree(DecisionTreeClassifier):
    """A base learner that adds up the time that is spent in it."""

    seconds = 0.0

    def _timed(self, method, *arguments, **options):
        start = time.perf_counter()
        result = method(*arguments, **options)
        TimedTree.seconds += time.perf_counter() - start
        return result

    def fit(self, X, y, sample_weight=None):
        return self._timed(super().fit, X, y, sample_weight=sample_weight)

    def predict(self, X):
        return self._timed(super().predict, X)

    def predict_proba(self, X):
        return self._timed(super().predict_proba, X)


def with_trees(cls, **options):
    tree, model = TimedTree(max_depth=6, random_state=0), cls(random_state=0, **options)
    if "estimators" in model.get_params():
        depths = (4, 8) if "Statistical" in cls.__name__ else (4, 6, 8)
        return model.set_params(estimators=[TimedTree(max_depth=depth) for depth in depths])
    return model.set_params(estimator=tree)


def wrappers(args):
    small, large, rows = generate(10_000, 20), generate(100_500, 10), {}
    for name, cls in ce.all_estimators():
        if cls.__module__.split(".")[1] not in ("wrapper", "boosting") or re.search(
            "Safe|Regressor", name
        ):
            continue
        rows[name] = {}
        if name != "CoRegularizedClassifier":
            model = with_trees(cls).fit(small[0][:500], keep_a_tenth(small[1][:500]))
            TimedTree.seconds = 0.0
            seconds = best_time(lambda m=model: m.fit(small[0], keep_a_tenth(small[1])), 1)[0]
            rows[name] = {"10,000 rows, s": seconds, "outside": 1 - TimedTree.seconds / seconds}
        y, model = np.where(np.arange(100_500) < 500, large[1], -1), cls(random_state=0)
        tracemalloc.start()
        rows[name]["100,000 rows, s"] = best_time(lambda m=model, y=y: m.fit(large[0], y), 1)[0]
        rows[name]["MB"] = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
    show("Time outside the base learner, and memory under defaults", pd.DataFrame(rows).T.round(2))


def peers(args):
    binary, three = generate(5000, 20, 2), generate(5000, 20)
    co_forest = ce.CoForestClassifier(7, algorithm="li-zhou", random_state=0)
    races = {
        "sslearn CoForest": (co_forest, real(args, "letter") if args.data else three),
        "sslearn TriTraining": (with_trees(ce.TriTrainingClassifier), three),
        "sslearn TriTraining:defaults": (ce.TriTrainingClassifier(random_state=0), three),
        "sslearn Rasco:defaults": (ce.RascoClassifier(random_state=0), three),
        "sslearn Rasco": (
            with_trees(
                ce.RascoClassifier, n_estimators=30, n_iter=10, growth=0.006, selection="confident"
            ),
            three,
        ),
        "sslearn DemocraticCoLearning": (
            with_trees(ce.DemocraticCoLearningClassifier, n_iter=20),
            three,
        ),
        "lamda Tri_Training": (with_trees(ce.TriTrainingClassifier), binary),
        "lamda Assemble": (with_trees(ce.AssembleClassifier, n_estimators=20), binary),
        "lamda SemiBoost": (with_trees(ce.SemiBoostClassifier, n_estimators=20), binary),
    }
    race(args, races, keep_a_tenth)


def graphs(args):
    races = {}
    for n_rows in (10_000, 100_000):
        table = generate(n_rows, 20)
        races[f"graphlearning laplace {n_rows:,}"] = ce.HarmonicClassifier(), table
        races[f"graphlearning poisson {n_rows:,}"] = ce.PoissonClassifier(), table
    races["sklearn LabelSpreading 100,000"] = ce.LabelSpreadingClassifier(), table
    races["lamda TSVM 2,000"] = ce.TransductiveSVC(random_state=0), generate(2000, 20, 2)
    races["lamda LapSVM 2,000"] = ce.LaplacianSVC(random_state=0), generate(2000, 20, 2)
    race(args, races, lambda y: np.where(np.arange(len(y)) < max(100, len(y) // 100), y, -1))


def race(args, races, hide):
    rows = {}
    for name, (model, (X, truth)) in races.items():
        if (python := getattr(args, name.split()[0])) and args.only in name:
            # Each split keeps the labels of another stretch of the rows, which are in random order.
            shifts = len(truth) * np.arange(args.splits) // args.splits
            ys = [np.roll(hide(np.roll(truth, -shift)), shift) for shift in shifts]
            runs = [
                {
                    "ours, s": best_time(lambda m=model, X=X, y=y: m.fit(X, y))[0],
                    "theirs, s": theirs["seconds"],
                    "error": np.mean((model.transduction_ != truth)[y < 0]),
                    "their error": np.mean(theirs["labels"] != truth[y < 0]),
                }
                for y, theirs in zip(ys, run_peer(python, name, X, ys), strict=True)
            ]
            rows[name] = mean = pd.DataFrame(runs).mean()
            mean["faster by"] = mean["theirs, s"] / mean["ours, s"]
    show("Fitting and filling, against peers", pd.DataFrame(rows).T.round(3))


def main():
    parts = {part.__name__: part for part in (forests, wrappers, peers, graphs)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=list(parts))
    parser.add_argument("--data", type=Path, help="folder with classification/, for real tables")
    parser.add_argument("--splits", type=int, default=1, help="sets of labels in each race")
    parser.add_argument("--only", default="", help="only the races with this in their name")
    add_peers(parser)
    args = parser.parse_args()
    parts[args.part](args)


if __name__ == "__main__":
    main()
