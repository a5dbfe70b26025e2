"""Each method's default against the same estimator fitted on the labeled rows alone."""

import logging
from functools import partial

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import coensemble
from benchmarks.common import Results, compare, load_table, make_parser, show, table_names
from coensemble import model_selection

MAX_ROWS = 3000


def prepared(args, table):
    """Standardised numbers and one-hot categories, of at most `MAX_ROWS` random rows."""
    X, y = load_table(args, table)
    rows = np.random.default_rng(0).permutation(len(y))[:MAX_ROWS]
    encoder = make_column_transformer(
        (OneHotEncoder(drop="if_binary"), make_column_selector(dtype_include="category")),
        remainder=make_pipeline(SimpleImputer(keep_empty_features=True), StandardScaler()),
        sparse_threshold=0,
    )
    return encoder.fit_transform(X.iloc[rows]), y[rows]


def compare_quietly(method, X, y, seed):
    logging.disable()
    result = model_selection.compare([getattr(coensemble, method)()], X, y, seeds=[seed])
    return result[["error", "baseline_error"]].iloc[0].tolist()


def measure(args, methods, table, seed):
    X, y = prepared(args, table)
    errors = Parallel(-1)(delayed(compare_quietly)(method, X, y, seed) for method in methods)
    return dict(zip(methods, errors, strict=True))


def main():
    families = ("wrapper", "boosting", "transductive", "manifold", "generative")
    names = [
        n for n, cls in coensemble.all_estimators() if cls.__module__.split(".")[1] in families
    ]
    parser = make_parser(__doc__)
    parser.add_argument("--methods", nargs="+", default=names)
    args = parser.parse_args()
    results = Results(args.results / "methods.jsonl")
    for seed in args.seeds:
        for table in table_names(args):
            results.measure(partial(measure, args), methods=args.methods, table=table, seed=seed)
    runs, rows = results.frame().set_index(["table", "seed"]), {}
    for method in args.methods:
        ours, supervised = runs[method].str[0], runs[method].str[1]
        means = {"error": ours.mean(), "supervised": supervised.mean()}
        rows[method] = {name: f"{e:.3f}" for name, e in means.items()} | compare(ours, supervised)
    show("Against the supervised counterpart, at 10% labels", pd.DataFrame(rows).T)


if __name__ == "__main__":
    main()
