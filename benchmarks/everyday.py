"""The main benchmark: errors on text, business tables, numbers and pictures, with random labels."""

import json
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

import coensemble
from benchmarks.common import Results, command, compare, make_parser, show, watch
from benchmarks.embeddings import set_up
from benchmarks.everyday_tables import load_task, manifest, tables_of
from coensemble._tables.columns import Column
from coensemble._tables.encoders import find_encoder
from coensemble._tables.features import embed_column
from coensemble.auto._candidates import _portfolio
from coensemble.auto._candidates._portfolio import ranked

SUITES = ["text", "business", "numbers", "pictures"]
PEERS = ["previous", "skrub", "autogluon", "setfit"]


def leave_out(args, table):
    """From now on, use the portfolios that were learned without `table`."""
    paths = {path.stem: path for path in (args.results / "left out" / table).glob("*.jsonl")}
    if not paths:
        raise SystemExit(f"Run benchmarks.portfolio with --check first; {table} was not left out.")
    _portfolio.ranked = lambda name: (
        _portfolio.parse(paths[name].read_text()) if name in paths else ranked(name)
    )


def embed_all(task, encoder):
    """The vectors of a table of texts or of pictures, which are then in the cache."""
    kind, cells = task.suite.removesuffix("s"), task.X.iloc[:, 0]
    if kind not in ("text", "picture"):
        return None
    return embed_column(find_encoder(encoder, kind, print), Column(cells.name, kind), cells)


def ours(args, task, encoder):
    model = coensemble.AutoCoEnsembleRegressor
    model = model if task.suite == "numbers" else coensemble.AutoCoEnsembleClassifier
    # Embedding is not to be cut short on the one core that each run has.
    embed_all(task, encoder)
    model = model(encoder=encoder, n_jobs=1).fit(task.X, task.y)
    error = task.error(model.transduction_[task.n_labeled :])
    return {"error": error, "fallbacks": model.fallbacks_}


def logistic(args, task):
    """Logistic regression on the default encoder's vectors."""
    X, n = embed_all(task, None), task.n_labeled
    model = LogisticRegression(C=30, max_iter=1000).fit(X[:n], task.truth[:n])
    return {"error": task.error(model.predict(X[n:]))}


def write_table(task, folder):
    path = Path(folder) / "table.parquet"
    task.X.assign(target=pd.Series(task.y).convert_dtypes()).to_parquet(path)
    return path


def peer(args, task, name):
    """The error and the seconds of a peer's whole process, in the Python that has it."""
    with tempfile.TemporaryDirectory() as folder:
        script = Path(__file__).with_name("everyday_peer.py")
        words = [getattr(args, name), script, name, write_table(task, folder), task.suite]
        seconds, _, _ = watch(partial(subprocess.run, words, check=True, stdout=sys.stderr))
        predicted = json.loads((Path(folder) / "predicted.json").read_text())
    return {"error": task.error(np.array(predicted, task.truth.dtype)), "seconds": seconds}


def timed(args, task):
    """The seconds of the whole command, which has no cache of embeddings."""
    with tempfile.TemporaryDirectory() as folder:
        path = write_table(task, folder)
        return {"seconds": watch(partial(command, "label", path, "--target", "target"))[0]}


def measure(args, method, table, seed):
    set_up(args)
    task = load_task(args, table, seed)
    if method in PEERS:
        return peer(args, task, method)
    if args.left_out:
        leave_out(args, table)
    others = {"logistic": logistic, "command": timed}
    return others.get(method, partial(ours, encoder=None if method == "ours" else method))(
        args, task
    )


def report(runs, suites):
    for suite, rows in runs.groupby(runs.table.map(suites)):
        errors = rows.pivot(index=["table", "seed"], columns="method", values="error")
        errors = errors.dropna(axis=1, how="all")
        show(f"Errors on {suite}", errors.groupby("table").mean().round(3))
        changes = {name: compare(errors.ours, errors[name]) for name in errors if name != "ours"}
        show("Our change against", pd.DataFrame(changes).T)
        if "command" in set(rows.method):
            show("Seconds", rows.pivot_table("seconds", "table", "method").round(1))


def main():
    parser = make_parser(__doc__, suites=SUITES)
    parser.add_argument("--encoder", help="also run with this text encoder")
    parser.add_argument(
        "--left-out", action="store_true", help="use portfolios learned without the table"
    )
    parser.add_argument(
        "--time", action="store_true", help="time the command and peers, one by one"
    )
    for name in PEERS:
        parser.add_argument(f"--{name}", metavar="PYTHON", help="a Python that has this peer")
    args = parser.parse_args()
    tables, known = args.tables or tables_of(args, *args.suites), manifest(args)
    embedded = [name for name in tables if known.suite[name] in ("text", "pictures")]
    name = "everyday-left-out.jsonl" if args.left_out else "everyday.jsonl"
    results, function = Results(args.results / name), partial(measure, args)

    def keys(method, names, seeds=args.seeds):
        return [{"method": method, "table": name, "seed": seed} for seed in seeds for name in names]

    own = keys("ours", tables) + keys("logistic", embedded)
    results.measure_all(function, own + keys(args.encoder, embedded * bool(args.encoder)))
    peers = [key for name in PEERS if getattr(args, name) for key in keys(name, tables)]
    if args.time:
        for key in peers + keys("command", tables, args.seeds[:1]):
            results.measure(function, **key)
    else:
        results.measure_all(function, peers)
    is_foreign = known.language.notna() & (known.language != "en")
    report(results.frame(), known.suite.mask(is_foreign, "text in other languages"))


if __name__ == "__main__":
    main()
