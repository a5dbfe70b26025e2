"""Times one peer's estimator for `speed.py`, in that peer's own environment."""

import contextlib
import json
import sys
import time
from importlib import import_module

import numpy as np
from sklearn.tree import DecisionTreeClassifier


def tree(depth=6):
    return DecisionTreeClassifier(max_depth=depth, random_state=0)


def sslearn(name, X, y):
    settings = {
        "CoForest": {"n_estimators": 7},
        "TriTraining": {"base_estimator": tree()},
        "Rasco": {"base_estimator": tree(), "n_estimators": 30, "max_iterations": 10},
        "DemocraticCoLearning": {"base_estimator": [tree(4), tree(6), tree(8)]},
    }
    model = getattr(import_module("sslearn.wrapper"), name)(random_state=0, **settings[name])
    return lambda: model.fit(X, y).predict(X[y < 0])


def lamda(name, X, y):
    three = {"base_estimator": tree(), "base_estimator_2": tree(), "base_estimator_3": tree()}
    settings = three if name == "Tri_Training" else {"base_estimator": tree(), "T": 20}
    module = import_module(f"LAMDA_SSL.Algorithm.Classification.{name}")
    model = getattr(module, name)(**settings)
    return lambda: model.fit(X[y >= 0], y[y >= 0], X[y < 0]).predict(X[y < 0])


if __name__ == "__main__":
    peer, name = sys.argv[1].split()
    table = np.load(sys.argv[2])
    run = {"sslearn": sslearn, "lamda": lamda}[peer](name, table["X"], table["y"])
    with contextlib.redirect_stdout(sys.stderr):
        start = time.perf_counter()
        labels = run()
        seconds = time.perf_counter() - start
    print(json.dumps({"seconds": seconds, "labels": np.asarray(labels).tolist()}))
