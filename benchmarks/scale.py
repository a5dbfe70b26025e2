"""The main job on long, wide and awkward tables, on generated data."""

import argparse
import heapq
import json
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from scipy import sparse

import coensemble as ce
from benchmarks.common import add_peers, best_time, command, run_peer, show, watch


def curved(n_rows, n_columns=20, n_classes=6, seed=0):
    """Classes of four clusters each, on a curved surface of six dimensions."""
    shape, rng = np.random.default_rng(0), np.random.default_rng([1, seed])
    centers, cluster = (
        shape.normal(0, 1.6, (4 * n_classes, 6)),
        rng.integers(4 * n_classes, size=n_rows),
    )
    latent = centers[cluster] + rng.normal(size=(n_rows, 6)) * 0.75 * (6 / n_classes) ** 0.2
    X = np.sin(latent @ shape.normal(0, 0.3, (6, n_columns)) + shape.uniform(0, 6, n_columns))
    return (X + rng.normal(0, 0.15, X.shape)).astype(np.float32), cluster % n_classes


def words(n_rows, n_words=100_000, n_classes=5):
    rng, truth = np.random.default_rng(0), np.arange(n_rows) % n_classes
    drawn = (n_words ** rng.random((n_rows, 40))).astype(int)
    drawn = np.where(rng.random(drawn.shape) < 0.1, (drawn + 50 * truth[:, None]) % n_words, drawn)
    parts = (np.ones(drawn.size), (np.repeat(np.arange(n_rows), 40), drawn.ravel()))
    return sparse.csr_array(parts, shape=(n_rows, n_words)), truth


def first_labels(truth, n_labels):
    return np.where(np.arange(len(truth)) < n_labels, truth, -1)


def write_table(path, n_rows, n_labels):
    """Write in blocks, so that the table need not fit in memory. Returns the true classes."""
    truths, writer = [], None
    for start in range(0, n_rows, 50_000):
        X, truth = curved(50_000, seed=start)
        columns = {f"x{j}": X[:, j].astype(float).round(4) for j in range(20)}
        block = pa.table(
            columns | {"y": pa.array(truth, mask=start + np.arange(50_000) >= n_labels)}
        )
        kind = pyarrow.csv.CSVWriter if path.suffix == ".csv" else pyarrow.parquet.ParquetWriter
        writer = writer or kind(path, block.schema)
        writer.write_table(block)
        truths.append(truth)
    writer.close()
    return np.concatenate(truths)


def label(folder, n_rows, suffix, *options):
    table, out, summary = (folder / name for name in (f"t{suffix}", f"o{suffix}", "s.json"))
    truth = write_table(table, n_rows, 2000)
    arguments = ("label", table, "-t", "y", "-o", out, "--json", summary, *options)
    seconds, megabytes, _ = watch(lambda: command(*arguments))
    filled = (
        pd.read_csv(out, usecols=["y"]) if suffix == ".csv" else pd.read_parquet(out, columns=["y"])
    )
    distilled = json.loads(summary.read_text())["distilled"]
    error = np.mean(filled.y[2000:] != truth[2000:])
    return {"seconds": seconds, "MB": megabytes, "error": error, "distilled": distilled}


def rows(args):
    with tempfile.TemporaryDirectory() as scratch:
        runs = [(50_000, ".parquet"), (50_000, ".parquet", "--supervised-only")]
        runs += [(n, suffix) for n in args.rows for suffix in args.formats]
        found = {" ".join(map(str, run)): label(Path(scratch), *run) for run in runs}
    show("coensemble label, with 2,000 labels", pd.DataFrame(found).T.infer_objects().round(4))


def shapes(args):
    tables = {
        "200,000 labels": (lambda: curved(230_000), 200_000),
        "5,000 columns": (lambda: curved(5000, 5000), 500),
        "100,000 sparse features": (lambda: words(20_000), 2000),
        "500 classes": (lambda: curved(20_000, n_classes=500), 5000),
        "768-wide embeddings": (lambda: curved(20_000, 768), 2000),
    }
    found = {}
    for name, (make, n_labels) in tables.items():
        if args.only and not any(part in name for part in args.only):
            continue
        X, truth = make()
        model, y = ce.AutoCoEnsembleClassifier(), first_labels(truth, n_labels)
        seconds, megabytes, _ = watch(lambda m=model, X=X, y=y: m.fit(X, y))
        found[name] = {
            "seconds": round(seconds, 1),
            "MB": round(megabytes),
            "error": np.mean((model.transduction_ != truth)[y < 0]).round(4),
            "candidates": len(model.summary_["trials"]),
            "cut short": model.summary_["cut_short"],
        }
    show("A default fit", pd.DataFrame(found).T)


def projected(trials, n_workers):
    """The length of the search if each stage's candidates went to the first free worker."""
    total = 0
    for _, stage in pd.DataFrame(trials).groupby("batch"):
        ends = [0.0] * n_workers
        for seconds in stage.seconds:
            heapq.heapreplace(ends, ends[0] + seconds)
        total += max(ends)
    return total


def speed(args):
    X, truth = curved(214_000)
    y, new, found = first_labels(truth[:14_000], 2000), X[14_000:], {}
    ce.AutoCoEnsembleClassifier().fit(X[1900:2100], y[1900:2100])
    for n_jobs in (1, 2):
        model = ce.AutoCoEnsembleClassifier(n_jobs=n_jobs, time_limit=None).fit(X[:14_000], y)
        found[f"search on {n_jobs} cores, s"] = model.summary_["timings"]["searching"]
    trials = model.summary_["trials"]
    serial = max(found["search on 2 cores, s"] - projected(trials, 2), 0)
    found |= {f"projected for {n} workers, s": serial + projected(trials, n) for n in (8, 64)}
    with tempfile.TemporaryDirectory() as scratch:
        model.save(Path(scratch) / "model")
        model = ce.load(Path(scratch) / "model")
    times = [best_time(lambda i=i: model.predict(new[i : i + 1]), 1)[0] for i in range(100)]
    found["one row, ms"] = 1000 * np.median(times)
    found["200,000 rows, s"], labels = best_time(lambda: model.predict(new), 1)
    found["their error"] = np.mean(labels != truth[14_000:])
    model = ce.AutoCoEnsembleClassifier().fit(X, first_labels(truth, 2000))
    found["200,000 rows, distilled, s"], labels = best_time(lambda: model.predict(new), 1)
    found["their error, distilled"] = np.mean(labels != truth[14_000:])
    model.predictor_ = type(model.predictor_)(
        **model.predictor_.__getstate__() | {"distilled": None}
    )
    found["their error, without the distilled"] = np.mean(model.predict(new) != truth[14_000:])
    if args.autogluon:
        kept = np.r_[:2000, 14_000 : len(X)]
        [peer] = run_peer(
            args.autogluon, "autogluon predict", X[kept], [first_labels(truth[kept], 2000)]
        )
        found["200,000 rows, AutoGluon, s"] = peer["seconds"]
        found["their error, AutoGluon"] = np.mean(peer["labels"] != truth[14_000:])
    show("2,000 labels and 20 columns", pd.Series(found).round(4))


def main():
    parts = {part.__name__: part for part in (rows, shapes, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=list(parts))
    parser.add_argument("--rows", type=int, nargs="+", default=[1_000_000, 10_000_000])
    parser.add_argument("--formats", nargs="+", default=[".parquet", ".csv"])
    parser.add_argument("--only", nargs="+", help="the shapes whose names hold these words")
    add_peers(parser)
    args = parser.parse_args()
    parts[args.part](args)


if __name__ == "__main__":
    main()
