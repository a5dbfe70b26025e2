"""Data, resumable results and comparisons, shared by the benchmarks."""

import argparse
import json
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from joblib import Parallel, delayed
from scipy import sparse
from sklearn.datasets import fetch_openml

from coensemble.model_selection import paired_test

RESULTS = Path(__file__).parent / "results"
SSLBOOK = ["g241c", "g241n", "digit1", "usps", "coil", "bci", "text"]


def make_parser(description, *, seeds=(0, 1, 2), suites=("multiclass", "binary")):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, help="folder with manifest.csv and classification/")
    parser.add_argument("--openml", type=int, nargs="+", default=[], help="OpenML data set ids")
    parser.add_argument("--suites", nargs="+", default=list(suites))
    parser.add_argument("--tables", nargs="+", help="only these tables")
    parser.add_argument("--seeds", type=int, nargs="+", default=list(seeds))
    parser.add_argument("--results", type=Path, default=RESULTS, help="delete it to start afresh")
    return parser


def table_names(args):
    names = [f"openml-{number}" for number in args.openml]
    if args.data is not None:
        manifest = pd.read_csv(args.data / "manifest.csv")
        names += args.tables or manifest.name[manifest.suite.isin(args.suites)].tolist()
    if not names:
        raise SystemExit("Give --data FOLDER or --openml IDS.")
    return names


def load_table(args, name):
    if name.startswith("openml-"):
        X, y = fetch_openml(data_id=int(name.removeprefix("openml-")), return_X_y=True)
    else:
        X = pd.read_parquet(args.data / "classification" / f"{name}.parquet")
        y = X.pop("target")
    return X, y.to_numpy(dtype=object)


def load_sslbook(folder, name):
    """The rows, their classes from 0, and the official splits by their number of labels."""
    arrays = np.load(folder / "sslbook" / f"{name}.npz")
    X = arrays["X"] if "X" in arrays else sparse.load_npz(folder / "sslbook" / f"{name}_X.npz")
    splits = {n: arrays[f"labeled_{n}"] for n in (10, 100)}
    return X.astype(float), np.unique(arrays["y"], return_inverse=True)[1], splits


def run_peer(python, name, X, ys):
    """A peer's `seconds` and `labels` for each row of `ys`, from the Python that has it."""
    with tempfile.TemporaryDirectory() as folder:
        np.savez(Path(folder) / "table.npz", X=X, ys=ys)
        arguments = [python, Path(__file__).with_name("peer.py"), name, Path(folder) / "table.npz"]
        return json.loads(subprocess.run(arguments, stdout=subprocess.PIPE, check=True).stdout)


def add_peers(parser):
    for peer in ("sslearn", "lamda", "graphlearning", "autogluon"):
        parser.add_argument(f"--{peer}", metavar="PYTHON", help=f"a Python that has {peer}")
    parser.set_defaults(sklearn=sys.executable)


def as_numbers(X):
    """For estimators that take numbers only: categories become their codes."""
    coded = {c: X[c].cat.codes.where(X[c].notna()) for c in X.select_dtypes("category")}
    return X.assign(**coded).to_numpy(dtype="float32")


class Results:
    """Measurements in a JSON Lines file. One that is already there is not made again."""

    def __init__(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        self.path, self.asked = path, []
        lines = path.read_text().splitlines() if path.exists() else []
        # A line that an interruption cut short does not parse, and is measured again.
        self.known = {}
        for line in lines:
            try:
                key, values = json.loads(line)
            except ValueError:
                continue
            self.known[json.dumps(key)] = values

    def measure(self, function, **key):
        if json.dumps(key) not in self.known:
            self.known[json.dumps(key)] = values = function(**key)
            with self.path.open("a") as file:
                file.write("\n" + json.dumps([key, values]))
        self.asked.append(key | self.known[json.dumps(key)])

    def measure_all(self, function, keys):
        """`measure` for each of the `keys`, with one process on each core."""
        missing = [key for key in keys if json.dumps(key) not in self.known]
        found = Parallel(-1, return_as="generator")(delayed(function)(**key) for key in missing)
        for key in keys:
            self.measure(lambda **_: next(found), **key)

    def frame(self):
        return pd.DataFrame(self.asked)


def compare(ours, theirs):
    """The change in error over tables, wins, ties and losses, and Wilcoxon's p.

    The pooled change compares the sums of the errors; where units differ, use the mean ratio.
    Both are errors by table and seed; `theirs` may be by table alone. Only shared seeds count.
    """
    if theirs.index.nlevels == 1:
        ours = ours.groupby("table").mean()
    both = pd.concat({"ours": ours, "theirs": theirs}, axis=1).dropna().groupby("table").mean()
    ratios, test = (both.ours / both.theirs)[both.theirs > 0], paired_test(both.ours, both.theirs)
    return {
        "pooled": f"{both.ours.sum() / both.theirs.sum() - 1:+.1%}",
        "median": f"{ratios.median() - 1:+.1%}",
        "mean ratio": f"{ratios.mean() - 1:+.1%}",
        "win/tie/loss": "{win}/{tie}/{loss}".format(**test),
        "p": f"{test['p_value']:.2g}",
        "worst (points)": f"{100 * (both.ours - both.theirs).max():+.2f}",
    }


def best_time(function, repeats=3):
    """The shortest of a few runs, and the last result. A slow function runs once."""
    times = []
    while len(times) < repeats and sum(times) < 2:
        start = time.perf_counter()
        result = function()
        times.append(time.perf_counter() - start)
    return min(times), result


def show(title, table):
    print(f"\n{title}\n{table.to_string()}")


def watch(function):
    """Run `function`: its seconds, the most MB that this process and its children gained, and its
    result."""
    process, done = psutil.Process(), threading.Event()

    def in_use():
        total = 0
        for each in [process, *process.children(recursive=True)]:
            with suppress(psutil.Error):
                total += each.memory_info().rss
        return total / 1e6

    def poll():
        while not done.wait(0.1):
            sizes.append(in_use())

    sizes, watcher = [in_use()], threading.Thread(target=poll)
    watcher.start()
    start = time.perf_counter()
    try:
        result = function()
    finally:
        done.set()
    return time.perf_counter() - start, max([*sizes, in_use()]) - sizes[0], result


def command(*arguments):
    """Run the command, and return what it printed."""
    arguments = [sys.executable, "-m", "coensemble", *map(str, arguments)]
    return subprocess.run(arguments, capture_output=True, check=True).stdout
