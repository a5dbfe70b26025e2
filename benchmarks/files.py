"""Start-up and file speed of the command, and its error on files as they were published."""

import io
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from benchmarks.common import best_time, command, make_parser, show
from coensemble._tables.columns import decide_kinds
from coensemble._tables.features import fit_encoder
from coensemble._tables.files import Edits, open_table, write_edited
from coensemble.model_selection import hide_labels


def titanic(table):
    title = table.Name.str.extract(r", (\w+)\.")[0]
    coded = table[["Pclass", "Sex", "Age", "SibSp", "Parch", "Fare", "Embarked"]]
    coded = coded.assign(title=title, deck=table.Cabin.str[0])
    return pd.get_dummies(coded), RandomForestClassifier(random_state=0)


def penguins(table):
    coded = table.filter(regex=r"\(|Island|Sex|Clutch")
    return pd.get_dummies(coded), RandomForestClassifier(random_state=0)


def sms(table):
    # The default C=1 names the larger class almost always, and would be too easy to beat.
    return TfidfVectorizer().fit_transform(table.v2), LogisticRegression(C=100, max_iter=1000)


MESSY = {
    "titanic": ("Survived", "utf-8", titanic),
    "penguins_raw": ("Species", "utf-8", penguins),
    "sms_spam": ("v1", "cp1252", sms),
}


def messy_errors(folder, scratch, seeds):
    rows = []
    for name, (target, encoding, baseline) in MESSY.items():
        path = folder / f"{name}.csv"
        text = pd.read_csv(path, dtype=str, keep_default_na=False, encoding=encoding)
        truth = text[target].to_numpy(dtype=object)
        X, model = baseline(pd.read_csv(path, encoding=encoding))
        for seed in seeds:
            y = hide_labels(truth, random_state=seed)
            hidden = pd.isna(y)
            text.assign(**{target: y}).to_csv(scratch / "t.csv", index=False, encoding=encoding)
            printed = command("label", scratch / "t.csv", "--target", target, "-o", "-")
            ours = pd.read_csv(io.BytesIO(printed), dtype=str, encoding=encoding)[target]
            theirs = model.fit(X[~hidden], truth[~hidden]).predict(X[hidden])
            errors = {"ours": (ours != truth)[hidden], "baseline": theirs != truth[hidden]}
            rows.append({"file": name} | {k: wrong.mean() for k, wrong in errors.items()})
    return pd.DataFrame(rows).groupby("file").mean().round(4)


def read_and_write(path, out):
    """All that the command does to a file besides learning, down to turning text into numbers."""
    with open_table(path, ["y"]) as table:
        frame = table.read().drop(columns="y")
        columns = decide_kinds(frame, np.arange(1000))
        fit_encoder(frame.head(10_000), columns, 1000)(frame)
        rows = iter([("1", "predicted", 0.9876)] * len(frame))
        write_edited(table, Edits({"y": "1", "y_source": "", "y_confidence": 1.0}, rows), out)


def timings(scratch, n_rows):
    X, y = make_classification(n_rows, 20, n_informative=8, n_classes=4, random_state=0)
    frame = pd.DataFrame(X.round(4)).add_prefix("x")
    frame["y"] = pd.Series(y, dtype="Int64").where(frame.index < 500)
    sizes = {"fit": 5000, "small": 1000, "large": n_rows}
    for name, size in sizes.items():
        frame.head(size).to_csv(scratch / f"{name}.csv", index=False)
    large, out, model = scratch / "large.csv", scratch / "out.csv", scratch / "model"
    page = scratch / "report.html"
    jobs = {
        "--help": lambda: command("--help"),
        "read and write, ours": lambda: read_and_write(large, out),
        "read and write, pandas": lambda: pd.read_csv(large).to_csv(out, index=False),
        "label 5,000 rows": lambda: command(
            "label", scratch / "fit.csv", "-t", "y", "-o", out, "--save", model
        ),
        "the same with a report": lambda: command(
            "label", scratch / "fit.csv", "-t", "y", "-o", out, "--save", model, "--report", page
        ),
        "predict 1,000 rows": lambda: command("predict", model, scratch / "small.csv", "-o", out),
    }
    return pd.Series({name: best_time(job)[0] for name, job in jobs.items()}).round(2)


def main():
    parser = make_parser(__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000, help="0 skips the timings")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if args.rows:
            show("Seconds", timings(Path(scratch), args.rows))
        if args.data is not None:
            show(
                "Error at 10% labels", messy_errors(args.data / "messy", Path(scratch), args.seeds)
            )


if __name__ == "__main__":
    main()
