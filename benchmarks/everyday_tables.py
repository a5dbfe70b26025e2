"""The everyday tables (text, business, numbers, pictures), and which of their rows have labels."""

import zipfile
from dataclasses import dataclass

import numpy as np
import pandas as pd

from benchmarks.common import load_table

MAX_ROWS = 5000


@dataclass
class Task:
    """A table whose first `n_labeled` rows keep their label in `y`."""

    X: pd.DataFrame
    y: np.ndarray
    truth: np.ndarray
    n_labeled: int
    suite: str

    def error(self, predicted):
        """The share of wrong classes, or the root mean squared error, of the unlabeled rows."""
        return self.error_on(slice(self.n_labeled, None), predicted)

    def error_on(self, rows, predicted):
        truth = self.truth[rows]
        if self.suite == "numbers":
            return float(np.sqrt(np.mean((predicted - truth) ** 2)))
        return float(np.mean(predicted != truth))


def manifest(args):
    return pd.read_csv(args.data / "everyday" / "manifest.csv", index_col="name")


def suites_of(args):
    """The suite of every table, of the everyday ones and then of the thesis's."""
    return pd.concat(
        [manifest(args).suite, pd.read_csv(args.data / "manifest.csv", index_col="name").suite]
    )


def tables_of(args, *suites):
    return [name for name, suite in suites_of(args).items() if suite in suites]


def _read(args, suite, name):
    if name not in manifest(args).index:
        X, y = load_table(args, name)
        return X.assign(target=y)
    if suite != "pictures":
        return pd.read_parquet(args.data / "everyday" / suite / f"{name}.parquet")
    folder = args.results / "pictures" / name
    if not folder.exists():
        zipfile.ZipFile(args.data / "everyday" / suite / f"{name}.zip").extractall(folder)
    [path] = folder.rglob("*.csv")
    frame = pd.read_csv(path)
    return frame.assign(picture=[str(path.parent / each) for each in frame.picture])


def load_task(args, name, seed):
    suite = suites_of(args)[name]
    X = _read(args, suite, name)
    X = X.iloc[np.random.default_rng(seed).permutation(len(X))[:MAX_ROWS]].reset_index(drop=True)
    truth = X.pop("target").to_numpy(dtype=float if suite == "numbers" else object)
    n_labeled = {"numbers": 300, "pictures": 50}.get(suite)
    n_labeled = n_labeled or max(300, 5 * int(manifest(args).classes.get(name, 0)))
    y = truth.copy()
    y[n_labeled:] = np.nan if suite == "numbers" else None
    return Task(X, y, truth, n_labeled, suite)


def blown_up(task, n_rows):
    """The table repeated to `n_rows`, and its classes. Each copy of a text gets its own number."""
    rows = np.arange(n_rows) % len(task.truth)
    X = task.X.iloc[rows].reset_index(drop=True)
    if task.suite == "text":
        X = X.apply(lambda texts: texts + " " + (texts.index // len(task.truth)).astype(str))
    return X, task.truth[rows]
