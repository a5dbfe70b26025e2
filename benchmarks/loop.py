"""The labelling loop: errors after 300 answers, from no labels, and whether its figures hold."""

import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

import coensemble
from benchmarks.claims import claims, figure_claims, summarise
from benchmarks.common import Results, compare, make_parser, show, watch
from benchmarks.embeddings import set_up
from benchmarks.everyday import embed_all, leave_out
from benchmarks.everyday_tables import blown_up, load_task, manifest, suites_of, tables_of
from coensemble._utils.linalg import margins

SUITES = ["text", "business", "multiclass"]
ANSWERS, ROUND = 300, 20
#: Strategies of scikit-activeml, which must be installed for `--peers`.
PEERS = ["TypiClust", "Clue", "Falcun"]
# The stated gain of 50 more answers is checked against the mean of the errors 40 and 60 later.
ADVICE_AT = 240


def spoil(truth, seed):
    """Return the answers of someone who is wrong about one row in ten."""
    rng, answers, classes = np.random.default_rng(seed), truth.copy(), np.unique(truth)
    for row in np.flatnonzero(rng.random(len(truth)) < 0.1):
        answers[row] = rng.choice(classes[classes != truth[row]])
    return answers


def loop(task, answers, seed):
    is_numbers = task.suite == "numbers"
    known = {"task": "regression"} if is_numbers else {"classes": sorted(set(task.truth))}
    labeler = coensemble.ActiveLabeler(task.X, random_state=seed, n_jobs=1, **known)
    is_open, curve, found = np.ones(len(answers), dtype=bool), [], {}
    for n in range(ROUND, ANSWERS + 1, ROUND):
        rows = labeler.ask(ROUND)
        labeler.tell(rows, answers[rows])
        is_open[rows] = False
        hidden = np.flatnonzero(is_open)
        curve.append(task.error_on(hidden, labeler.guess(hidden)["guess"].to_numpy(answers.dtype)))
        if n == ADVICE_AT:
            found["stated gain"] = labeler.summary_["progress"]["gain"]
    found["true gain"] = curve[ADVICE_AT // ROUND - 1] - np.mean(curve[-2:])
    found |= {f"quick: {k}": v for k, v in figure_claims(labeler.summary_, curve[-1]).items()}
    model = labeler.finish()
    found |= {"curve": curve, "checks": model.summary_["labels"]["random"]}
    return found | claims(model, task, hidden)


def at_random(task, answers, seed):
    """Our own full model, on as many random labels."""
    model = coensemble.AutoCoEnsembleRegressor
    model = (model if task.suite == "numbers" else coensemble.AutoCoEnsembleClassifier)(n_jobs=1)
    model.fit(task.X, np.where(np.arange(len(answers)) < ANSWERS, answers, None))
    return {"error": task.error_on(slice(ANSWERS, None), model.transduction_[ANSWERS:])}


def logistic(strategy, task, answers, seed):
    """Logistic regression on the encoder's vectors. The first round is random."""
    X, rows, curve = embed_all(task, None), np.arange(ROUND), []
    while True:
        model = LogisticRegression(C=30, max_iter=1000).fit(X[rows], answers[rows])
        hidden = np.setdiff1d(np.arange(len(X)), rows)
        curve.append(task.error_on(hidden, model.predict(X[hidden])))
        if len(rows) == ANSWERS:
            return {"error": curve[-1], "curve": curve}
        if strategy in PEERS:
            more = ask_peer(strategy, X, rows, answers, model, seed)
        elif strategy == "margin":
            more = hidden[np.argsort(margins(model.predict_proba(X[hidden])))[:ROUND]]
        else:
            more = hidden[:ROUND]
        rows = np.r_[rows, more]


def ask_peer(strategy, X, rows, answers, model, seed):
    from skactiveml import pool
    from skactiveml.classifier import SklearnClassifier

    y = np.full(len(X), np.nan)
    y[rows] = np.unique(answers[rows], return_inverse=True)[1]
    name = {"Clue": "estimator", "Falcun": "clf"}.get(strategy)
    wrapped = {name: SklearnClassifier(model, random_state=seed)} if name else {}
    return getattr(pool, strategy)(random_state=seed).query(X, y, batch_size=ROUND, **wrapped)


METHODS = {"loop": loop, "ours at random": at_random}
METHODS |= {f"logistic, {name}": partial(logistic, name) for name in ["random", "margin", *PEERS]}


def measure(args, method, table, seed, noisy):
    set_up(args)
    task = load_task(args, table, seed)
    if args.left_out and table in manifest(args).index:
        leave_out(args, table)
    embed_all(task, None)
    return METHODS[method](task, spoil(task.truth, seed) if noisy else task.truth, seed)


def time_rounds(args, table, n_rows):
    """The seconds of the start and of the rounds, on a table that is blown up to `n_rows`."""
    X, truth = blown_up(load_task(args, table, 0), n_rows)
    times = [time.perf_counter()]
    labeler = coensemble.ActiveLabeler(X, classes=sorted(set(truth)))
    for _ in range(ANSWERS // ROUND + 1):
        times.append(time.perf_counter())
        asked = labeler.ask(ROUND)
        labeler.tell(asked, truth[asked])
    start, *rounds = np.diff([*times, time.perf_counter()])
    return {"start": start, "median round": np.median(rounds), "slowest round": max(rounds)}


def plot(runs, path):
    import matplotlib.pyplot as plt

    figure, ax = plt.subplots(figsize=(7, 3.8), layout="constrained")
    for method, rows in runs.dropna(subset="curve").groupby("method"):
        errors = 100 * np.mean(list(rows.curve), axis=0)
        name = {"loop": "coensemble, quick model"}.get(method, f"MiniLM + {method}")
        ax.plot(range(ROUND, ANSWERS + 1, ROUND), errors, label=name, lw=1.2 + (method == "loop"))
    final = 100 * runs.error[runs.method == "loop"].mean()
    ax.plot(ANSWERS, final, "k*", label="coensemble, finished")
    ax.set(xlabel="Answers", ylabel="Mean error, %", ylim=0)
    ax.legend(frameon=False)
    figure.savefig(path, dpi=100)


def report(runs, title):
    errors = runs.pivot(index=["table", "seed"], columns="method", values="error")
    ours = runs[runs.method == "loop"].set_index(["table", "seed"])
    errors["our quick model"] = ours.curve.str[-1]
    show(f"Errors on {title}", errors.groupby("table").mean().round(3))
    changes = {name: compare(errors.loop, errors[name]) for name in errors if name != "loop"}
    show("Our change against", pd.DataFrame(changes).T)


def main():
    parser = make_parser(__doc__, suites=SUITES)
    parser.add_argument("--noisy", action="store_true", help="make a tenth of the answers wrong")
    parser.add_argument("--peers", nargs="+", default=[], choices=PEERS)
    parser.add_argument("--left-out", action="store_true", help="as for benchmarks.everyday")
    parser.add_argument("--time", type=int, nargs="+", metavar="ROWS", help="time rounds instead")
    parser.add_argument("--plot", type=Path, help="where to draw errors against answers on text")
    args = parser.parse_args()
    languages, suites = manifest(args).language, suites_of(args)
    tables = args.tables or [
        t for t in tables_of(args, *args.suites) if languages.get(t) not in ("de", "id")
    ]
    if args.time:
        runs = {(t, n): watch(partial(time_rounds, args, t, n)) for t in tables for n in args.time}
        times = {key: found | {"MB": megabytes} for key, (_, megabytes, found) in runs.items()}
        return show("Seconds", pd.DataFrame(times).T.round(2))
    on_text = [f"logistic, {name}" for name in ["random", "margin", *args.peers]]
    keys = [
        {"method": method, "table": table, "seed": seed, "noisy": args.noisy}
        for seed in args.seeds
        for table in tables
        for method in ["loop", "ours at random", *on_text * (suites[table] == "text")]
    ]
    results = Results(args.results / "loop.jsonl")
    results.measure_all(partial(measure, args), keys)
    runs = results.frame().drop(columns="noisy")
    suite = runs.table.map(suites)
    for title, rows in runs.groupby(suite):
        report(rows, title)
    if len(both := runs[suite.isin(["business", "multiclass"])]):
        report(both, "business and multiclass tables")
    show("Claims after the loop", summarise(runs[runs.method == "loop"].drop(columns="curve")))
    if args.plot:
        plot(runs[suite == "text"], args.plot)


if __name__ == "__main__":
    main()
