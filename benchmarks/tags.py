"""Tags from 300 random labels, against one logistic regression per tag; and several targets."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.multiclass import OneVsRestClassifier

from benchmarks.common import Results, command, compare, make_parser, show, watch
from benchmarks.embeddings import set_up
from benchmarks.everyday_tables import load_task, tables_of
from coensemble import AutoCoEnsembleTagger
from coensemble._tables.columns import Column
from coensemble._tables.encoders import find_encoder
from coensemble._tables.features import embed_column

N_LABELED = 300
THRESHOLDS = np.linspace(0.6, 0.02, 59)


def logistic(texts, truth):
    """The errors with one cross-validated threshold for all tags, and with one for each."""
    X = embed_column(find_encoder(None, "text", print), Column("text", "text"), texts)
    model, y = OneVsRestClassifier(LogisticRegression(C=30, max_iter=1000)), truth[:N_LABELED]
    held_out = np.zeros(y.shape)
    for fold in (np.arange(N_LABELED) % 5 == k for k in range(5)):
        held_out[fold] = model.fit(X[:N_LABELED][~fold], y[~fold]).predict_proba(
            X[:N_LABELED][fold]
        )
    proba = model.fit(X[:N_LABELED], y).predict_proba(X[N_LABELED:])
    above = held_out >= THRESHOLDS[:, None, None]
    hits, sizes = 2 * (above & y).sum(axis=1), above.sum(axis=1) + y.sum(axis=0)
    options = {
        "one threshold": THRESHOLDS[(hits.sum(axis=1) / sizes.sum(axis=1)).argmax()],
        "a threshold each": THRESHOLDS[(hits / np.maximum(sizes, 1)).argmax(axis=0)],
    }
    return {
        k: 1 - f1_score(truth[N_LABELED:], proba >= t, average="micro") for k, t in options.items()
    }


def measure(args, table, seed):
    set_up(args)
    task = load_task(args, table, seed)
    marks = pd.Series(task.truth).str.get_dummies(";").astype(bool)
    y = np.where(np.arange(len(marks)) < N_LABELED, task.truth, None)
    found = logistic(task.X.text, marks.to_numpy())
    model = AutoCoEnsembleTagger(n_jobs=1).fit(task.X, y)
    truth, filled = marks.to_numpy()[N_LABELED:], model.transduction_[N_LABELED:]
    predicted = np.array([[tag in tags for tag in marks] for tags in filled])
    score, stated = f1_score(truth, predicted, average="micro"), model.summary_["f1"]
    found |= {"ours": 1 - score, "exactly right": (truth == predicted).all(axis=1).mean()}
    found["confidence"] = model.row_outputs_[N_LABELED:, -1].mean()
    if stated["interval"]:
        low, high = stated["interval"]
        found |= {
            "stated": 1 - stated["estimate"],
            "holds": float(low <= score <= high),
            "width": high - low,
        }
    return found


def seconds(args, table):
    """The whole command for the tags, and for one and three targets of classes and numbers."""
    task, rng = load_task(args, table, 0), np.random.default_rng(0)
    tags = pd.Series(task.truth).str.split(";")
    targets = {
        "tags": task.truth,
        "first": tags.str[0],
        "last": tags.str[-1],
        "size": tags.str.len() + 0.5,
    }
    frame = pd.DataFrame(
        {k: pd.Series(v).where(rng.permutation(len(v)) < N_LABELED) for k, v in targets.items()}
    )
    runs = {
        "tags": (["tags"], ["--tags", ";"]),
        "one target": (["first"], []),
        "three targets": (["first", "last", "size"], ["--task", "size=regression"]),
    }
    found = {}
    with tempfile.TemporaryDirectory() as folder:
        for run, (names, more) in runs.items():
            task.X.join(frame[names]).to_csv(path := Path(folder) / "table.csv", index=False)
            words = [word for name in names for word in ("--target", name)]
            found[run] = watch(partial(command, "label", path, *words, *more))[0]
    return found


def main():
    parser = make_parser(__doc__)
    parser.add_argument("--time", action="store_true", help="time the command instead")
    args = parser.parse_args()
    tables = args.tables or tables_of(args, "tags")
    if args.time:
        return show(
            "Seconds", pd.DataFrame({table: seconds(args, table) for table in tables}).round(1)
        )
    results = Results(args.results / "tags.jsonl")
    for table in tables:
        for seed in args.seeds:
            results.measure(partial(measure, args), table=table, seed=seed)
    runs = results.frame().set_index(["table", "seed"])
    show("1 - micro F1, and the stated figures", runs.groupby("table").mean().round(3))
    rivals = ["one threshold", "a threshold each"]
    show("Our change against", pd.DataFrame({k: compare(runs.ours, runs[k]) for k in rivals}).T)


if __name__ == "__main__":
    main()
