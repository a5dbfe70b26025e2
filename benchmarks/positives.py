"""Learning a class from 30 positives alone, and finding a rare one in the loop."""

import sys
from functools import cache, partial

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.svm import SVC

from benchmarks.common import Results, make_parser, show
from benchmarks.embeddings import set_up
from benchmarks.everyday_tables import load_task
from coensemble import ActiveLabeler, AutoCoEnsembleClassifier
from coensemble.auto._prepare import TableOptions, encode_rows
from coensemble.auto._resources import Resources
from coensemble.labeling._progress import describe_search

ENGLISH = ["ag-news", "banking77", "bbc", "clinc150", "snips", "trec", "tweet-emotion"]
N_POSITIVES, FEWEST_HIDDEN, N_CHECKS = 30, 10, 40
ROUND, MOST_ANSWERS = 20, 900


@cache
def encoded_table(data, results, table, seed):
    args = make_parser("").parse_args(["--data", str(data), "--results", str(results)])
    set_up(args)
    task = load_task(args, table, seed)
    rows = np.arange(len(task.truth))
    return encode_rows(task.X, rows[:0], rows, TableOptions(), Resources()), task.truth


def classes_of(args, table, seed, fewest):
    counts = pd.Series(load_task(args, table, seed).truth).value_counts()
    return np.random.default_rng(seed).permutation(counts.index[counts >= fewest])[: args.classes]


def holds(figure, truth):
    return None if figure is None else bool(figure["interval"][0] <= truth <= figure["interval"][1])


def pulearn_models(n_unlabeled, share):
    """Each of pulearn's methods. nnPU needs the class's share, and is told the true one."""
    import pulearn

    logistic = partial(LogisticRegression, C=30, max_iter=1000)
    balanced = partial(logistic, class_weight="balanced")
    elkan_noto = partial(pulearn.ElkanotoPuClassifier, hold_out_ratio=0.2, random_state=0)
    bagging = partial(pulearn.BaggingPuClassifier, n_estimators=15, oob_score=False, random_state=0)
    return {
        "Elkan-Noto, logistic": elkan_noto(logistic()),
        "Elkan-Noto, balanced": elkan_noto(balanced()),
        "Elkan-Noto, SVM": elkan_noto(SVC(C=10, gamma=0.4, probability=True, random_state=0)),
        "weighted Elkan-Noto": pulearn.WeightedElkanotoPuClassifier(
            logistic(), N_POSITIVES, n_unlabeled, hold_out_ratio=0.2, random_state=0
        ),
        "bagging, SVM": bagging(SVC(), max_samples=N_POSITIVES),
        "bagging, logistic": bagging(logistic(), max_samples=N_POSITIVES),
        "nnPU, told the share": pulearn.NNPUClassifier(prior=share, max_iter=300, random_state=0),
    }


def from_positives(args, method, table, name, seed):
    encoded, classes = encoded_table(args.data, args.results, table, seed)
    truth = classes == name
    given = np.flatnonzero(truth)[:N_POSITIVES]
    y, origins = np.full((2, len(truth)), None)
    y[given] = name
    if method == "pulearn":
        vectors, is_given = encoded.features.join("embedding").astype(float), pd.notna(y)
        models = pulearn_models(np.sum(~is_given), truth[~is_given].mean())
        return {
            label: f1_score(
                truth[~is_given],
                model.fit(vectors, is_given.astype(int)).predict(vectors[~is_given]) == 1,
            )
            for label, model in models.items()
        }
    if method == "checks":
        checks = np.random.default_rng(seed).choice(
            np.flatnonzero(pd.isna(y)), N_CHECKS, replace=False
        )
        y[checks], origins[checks] = np.where(truth[checks], name, f"not {name}"), "random"
    if method == "random":
        y[:300] = np.where(truth[:300], name, f"not {name}")
        y[300:] = None
        if not truth[:300].any():
            return {}
    model = AutoCoEnsembleClassifier(positive=name, n_jobs=1)
    model.fit(
        encoded.X,
        y,
        origins=origins,
        encoded=encoded.starting_with(np.random.default_rng(1).permutation(len(y))),
    )
    truth, flagged = truth[pd.isna(y)], model.transduction_[pd.isna(y)] == name
    stated, hits = model.summary_["positive"], np.sum(truth & flagged)
    facts = {"if_typical": truth.sum(), "missed": truth.sum() - hits}
    facts |= {"precision": hits / max(flagged.sum(), 1), "recall": hits / max(truth.sum(), 1)}
    found = {f"{k} holds": holds(stated[k], fact) for k, fact in facts.items()}
    if stated["recall"]:
        found["recall width"] = float(np.ptp(stated["recall"]["interval"]))
    if stated["if_typical"]:
        found["count ratio"] = stated["if_typical"]["estimate"] / truth.sum()
    return found | {"ours": f1_score(truth, flagged)}


def search(args, method, table, name, seed):
    """Thin a class to 1% of the rows, start from one of them, and answer until told to stop."""
    encoded, classes = encoded_table(args.data, args.results, table, seed)
    truth = classes == name
    rows = np.sort(np.r_[np.flatnonzero(~truth), np.flatnonzero(truth)[: np.sum(~truth) // 99]])
    truth, y = truth[rows], np.full(len(rows), None)
    y[truth.argmax()] = name
    labeler = ActiveLabeler(encoded.X.iloc[rows], y, positive=name, n_jobs=1, random_state=seed)
    n_found, found = 1, {"rows": len(rows), "to 90%": None, "stopped at": None}
    for n_answers in range(ROUND, MOST_ANSWERS + 1, ROUND):
        asked = labeler.ask(ROUND)
        labeler.tell(asked, np.where(truth[asked], name, f"not {name}"))
        n_found += truth[asked].sum()
        recall, progress = n_found / truth.sum(), describe_search(labeler.answers, len(rows), 0.9)
        if recall >= 0.9 and not found["to 90%"]:
            found["to 90%"] = n_answers
        if n_answers in (100, 200, 400):
            found[f"holds at {n_answers}"] = holds(progress["found"], recall)
        if progress["advice"] == "stop" and not found["stopped at"]:
            found |= {"stopped at": n_answers, "reached at the stop": bool(recall >= 0.9)}
        if found["stopped at"] and (found["to 90%"] or n_answers >= 2 * found["stopped at"]):
            break
    return found | {"recall": float(recall)}


def main():
    parser = make_parser(__doc__, seeds=[0])
    parser.add_argument(
        "parts", nargs="+", choices=["alone", "checks", "random", "pulearn", "loop"]
    )
    parser.add_argument("--classes", type=int, default=200, help="at most so many of each table")
    parser.add_argument("--pulearn", metavar="FOLDER", help="where pulearn is installed")
    args = parser.parse_args()
    sys.path += [args.pulearn] * bool(args.pulearn)
    for part in args.parts:
        results = Results(args.results / "positives.jsonl")
        for seed in args.seeds:
            for table in args.tables or ENGLISH:
                for name in classes_of(args, table, seed, N_POSITIVES + FEWEST_HIDDEN):
                    function = partial(search if part == "loop" else from_positives, args)
                    results.measure(function, method=part, table=table, name=name, seed=seed)
        runs = results.frame().drop(columns=["method", "seed"])
        if part == "loop":
            show("The loop", runs.round(2))
            continue
        means = runs.drop(columns="name").set_index("table").astype(float)
        by_table = means.groupby("table").mean().T
        show(
            f"{part}, {len(runs)} runs",
            by_table.assign(tables=by_table.mean(axis=1), runs=means.mean()).round(3),
        )


if __name__ == "__main__":
    main()
