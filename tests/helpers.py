"""Small tables and classifiers that several test modules use."""

import atexit
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.datasets import make_blobs
from sklearn.linear_model import LogisticRegression

from coensemble import AutoCoEnsembleClassifier, Candidate
from coensemble.cli import main
from coensemble.model_selection import hide_labels

#: A search that has every kind of member but takes a fraction of a second.
QUICK = [
    Candidate("logistic"),
    Candidate("kernel_ridge", width=0.5),
    Candidate("forest", trees=10),
    Candidate("spreading"),
    Candidate("gaussians", taught="model"),
]


QUICK_NUMBERS = [
    Candidate("ridge"),
    Candidate("kernel_ridge"),
    Candidate("harmonic"),
    Candidate("neighbors", taught="model"),
]
BASELINE = LogisticRegression()


def quick_auto(**params):
    return AutoCoEnsembleClassifier(**{"candidates": QUICK, "n_jobs": 1} | params)


def clusters(names="ab", gap=None):
    """Twenty rows per class, near 1, 11, 21 and so on; every fourth is labeled."""
    X = np.concatenate([10 * k + np.arange(20) / 10 for k in range(len(names))])[:, None]
    truth = np.repeat(np.array(list(names), dtype=object), 20)
    y = truth.copy()
    y[np.arange(len(y)) % 4 != 0] = gap
    return X, y, truth


def blobs(n_rows=300, keep=0.2, centers=3, spread=1.5, seed=0):
    X, truth = make_blobs(n_rows, 4, centers=centers, cluster_std=spread, random_state=seed)
    return X, hide_labels(truth, keep, random_state=seed), truth


def two_views():
    """Two classes, and twenty columns that each tell a little and err independently."""
    truth = np.arange(500) % 2
    return np.random.default_rng(0).normal(size=(500, 20)) + 0.9 * truth[:, None], truth


def mixed_table(n_rows=150, seed=0):
    """A frame with every kind of column, and a label that several of them tell."""
    rng = np.random.default_rng(seed)
    kind = rng.integers(3, size=n_rows)
    words = np.array([["red", "hot", "fire"], ["blue", "cold", "ice"], ["green", "mild", "leaf"]])
    frame = pd.DataFrame(
        {
            "id": np.arange(n_rows) + 1000,
            "size": np.where(rng.random(n_rows) < 0.1, np.nan, rng.normal(4 * kind).round(2)),
            "colour": np.where(rng.random(n_rows) < 0.8, words[kind, 0], "grey"),
            "fresh": rng.random(n_rows) < 0.5,
            "seen": pd.Timestamp("2024-01-01")
            + pd.to_timedelta(rng.integers(99, size=n_rows), "D"),
            "note": [f"quite {rng.choice(words[k])} item {rng.integers(999)}" for k in kind],
        }
    )
    return frame, np.array(["ember", "frost", "moss"], dtype=object)[kind]


def tickets(n_rows=120, seed=0):
    """Short texts of three kinds, in which each thing is named by many different words."""
    rng = np.random.default_rng(seed)
    things = {
        "fruit": "apple pear banana mango cherry peach plum lemon grape melon apricot papaya",
        "vehicle": "truck car bus van tractor motorbike tram lorry jeep taxi scooter minibus",
        "animal": "dog cat horse sheep goat rabbit tiger wolf zebra monkey camel otter",
    }
    truth = np.array(list(things), dtype=object)[np.arange(n_rows) % 3]
    starts = ["a note about the", "I asked for a", "where is my", "please look at this"]
    texts = [
        f"{rng.choice(starts)} {things[kind].split()[row // 3 % 12]} {rng.choice(['now', 'again'])}"
        for row, kind in enumerate(truth)
    ]
    return pd.DataFrame({"text": texts}), truth


def command(*arguments, **options):
    """Run the real command in a process of its own. The tests run in parallel, so it sees one core.

    Importing the libraries takes longer than most runs do. So unless there are `options` beside
    `cwd` and `check`, the process is a fork of one that has imported them.
    """
    words = [sys.executable, "-m", "coensemble", *map(str, arguments)]
    if options.keys() <= {"cwd", "check"} and sys.platform == "linux":
        result = subprocess.CompletedProcess(words, *_run_forked(words[3:], options.get("cwd")))
        if options.get("check"):
            result.check_returncode()
        return result
    options = {"capture_output": True, "text": True, "timeout": 300} | options
    options.setdefault("env", os.environ | {"LOKY_MAX_CPU_COUNT": "1"})
    return subprocess.run(words, **options)


def _run_forked(arguments, cwd):
    context = multiprocessing.get_context("forkserver")
    libraries = ["optuna", "lightgbm", "openpyxl", "numba.np.arraymath", "numba.cpython.charseq"]
    context.set_forkserver_preload(["coensemble.cli._label", "coensemble.auto", *libraries])
    environment = dict(os.environ) | {"LOKY_MAX_CPU_COUNT": "1"}
    with tempfile.TemporaryDirectory() as folder:
        streams = [Path(folder, name) for name in ("stdout", "stderr")]
        process = context.Process(
            target=_main, args=(arguments, cwd or os.getcwd(), environment, streams)
        )
        process.start()
        process.join(300)
        process.kill()
        return process.exitcode, *(path.read_text() for path in streams)


def _main(arguments, cwd, environment, streams):
    for descriptor, path in enumerate(streams, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT), descriptor)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environment)
    sys.argv[1:] = arguments
    try:
        main()
    finally:
        # A fork ends without running these.
        atexit._run_exitfuncs()


class Misbehaving(ClassifierMixin, BaseEstimator):
    def __init__(self, how="raise"):
        self.how = how

    def fit(self, X, y):
        if self.how == "sleep":
            time.sleep(600)
        if self.how == "crash":
            os._exit(1)
        raise ArithmeticError("no luck")

    def predict(self, X):
        raise AssertionError("never fitted")


class WeightChecker(LogisticRegression):
    """Insists that each row's weight is 1 more than its first column."""

    def fit(self, X, y, sample_weight=None):
        np.testing.assert_allclose(sample_weight, 1 + np.asarray(X)[:, 0])
        return super().fit(X, y, sample_weight)


def gain(model, X, y, truth):
    """The score on all rows when fitted to the labeled ones alone, and when fitted to all."""
    known = pd.notna(y)
    return model.fit(X[known], y[known]).score(X, truth), model.fit(X, y).score(X, truth)


def added(model, X, y, truth):
    """How much the unlabeled rows, which -1 may mark here, add to the score."""
    before, after = gain(model, X, np.where(y == -1, None, y), truth)
    return after - before


def communities(n_rows=300, alike=True):
    """Weak features, and edges that mostly join rows of the same class, or of different ones."""
    rng, truth = np.random.default_rng(0), np.arange(n_rows) % 2
    edges = rng.integers(n_rows, size=(8 * n_rows, 2))
    fits = (truth[edges[:, 0]] == truth[edges[:, 1]]) == alike
    X = rng.normal(size=(n_rows, 5)) + 0.5 * truth[:, None]
    return X, edges[fits | (rng.random(len(edges)) < 0.1)], truth


def gap_between_bands(n_rows=400):
    """Two long bands, labeled at opposite ends, so that the labels alone suggest a slanted line."""
    rng, truth = np.random.default_rng(0), np.arange(n_rows) % 2
    X = np.c_[rng.uniform(-2, 2, n_rows), rng.normal(2 * truth - 1, 0.15)]
    X[:4] = [[-0.7, -1], [0.7, 1], [-0.8, -1], [0.8, 1]]
    return X, np.where(np.arange(n_rows) < 4, truth, None), truth


#: For a browser: the elements that reach beyond the window's edge, or that scroll sideways.
CUT_OFF = """[...document.querySelectorAll("body *")].filter((each) =>
    each.getBoundingClientRect().right > innerWidth + 1
    || (getComputedStyle(each).overflowX === "auto" && each.scrollWidth > each.clientWidth + 1)
).map((each) => each.outerHTML.slice(0, 80))"""


QUICK_TAGS = [Candidate("ridge"), Candidate("kernel_ridge"), Candidate("ridge", taught="model")]


def tagged(n_rows=240, seed=0):
    """Three columns, each of which gives a tag if it is high, and the sets that follow."""
    X = np.random.default_rng(seed).normal(size=(n_rows, 3))
    X = pd.DataFrame(X + 2 * np.sign(X - [0, 0.3, 1]), columns=["x", "y", "z"]).round(2)
    return X, [
        {tag for tag, value in zip("abc", row, strict=True) if value > 0} for row in X.values
    ]


def needles(n_rows=600, share=0.1, seed=0):
    """Rows of which a share lies apart, and whether each does."""
    rng = np.random.default_rng(seed)
    truth = rng.permutation(n_rows) < share * n_rows
    X = rng.normal(size=(n_rows, 4)) + 3 * truth[:, None]
    return pd.DataFrame(X, columns=list("wxyz")).round(2), truth
