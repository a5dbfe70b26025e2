"""Each method's default against its supervised counterpart.

That is the same estimator on the labeled rows alone; for networks, the plain network.
"""

import logging
from functools import partial

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.base import is_classifier
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import coensemble
from benchmarks.common import (
    SSLBOOK,
    Results,
    compare,
    load_sslbook,
    load_table,
    make_parser,
    show,
    table_names,
)
from coensemble import model_selection

MAX_ROWS = 3000
FAMILIES = ["wrapper", "boosting", "transductive", "manifold", "margin", "generative"]
FAMILIES += ["preprocessing"]
PLAIN_NETWORK = "plain network"


def prepared(args, table):
    """Standardised numbers and one-hot categories, of at most `MAX_ROWS` random rows."""
    if table in SSLBOOK:
        return load_sslbook(args.data, table)[:2]
    X, y = load_table(args, table)
    rows = np.random.default_rng(0).permutation(len(y))[:MAX_ROWS]
    encoder = make_column_transformer(
        (OneHotEncoder(drop="if_binary"), make_column_selector(dtype_include="category")),
        remainder=make_pipeline(SimpleImputer(keep_empty_features=True), StandardScaler()),
        sparse_threshold=0,
    )
    return encoder.fit_transform(X.iloc[rows]), y[rows]


def errors(args, method, table, labels, seed):
    logging.disable()
    if method == PLAIN_NETWORK:
        model = coensemble.PiModelClassifier(unlabeled_weight=0)
    else:
        model = getattr(coensemble, method)()
    options = {"fractions": [labels], "seeds": [seed]}
    options["baseline"] = method if ".neural." in type(model).__module__ else None
    result = model_selection.compare({method: model}, *prepared(args, table), **options)
    return result[["error", "baseline_error"]].iloc[0].to_dict()


def measure(args, tables, method, labels, seed):
    found = Parallel(-1)(delayed(errors)(args, method, table, labels, seed) for table in tables)
    return dict(zip(tables, found, strict=True))


def main():
    parser = make_parser(__doc__)
    parser.add_argument("--families", nargs="+", default=FAMILIES, help="or neural")
    parser.add_argument("--labels", nargs="+", type=float, default=[0.1], help="or per class")
    parser.add_argument("--methods", nargs="+", help="only these estimators of the families")
    args = parser.parse_args()
    methods = [PLAIN_NETWORK] * ("neural" in args.families) + [
        name
        for name, cls in coensemble.all_estimators()
        if cls.__module__.split(".")[1] in args.families and is_classifier(cls())
        if name in (args.methods or [name])
    ]
    # The text table has 12,000 columns, and would take a network longer than all others together.
    tables = table_names(args) + [t for t in SSLBOOK if "sslbook" in args.suites and t != "text"]
    for labels in (each if each < 1 else int(each) for each in args.labels):
        results, rows = Results(args.results / "methods.jsonl"), {}
        for method in methods:
            for seed in args.seeds:
                key = {"tables": tables, "method": method, "labels": labels, "seed": seed}
                results.measure(partial(measure, args), **key)
        runs = results.frame().set_index(["method", "seed"])[tables].rename_axis(columns="table")
        ours, theirs = (runs.stack().swaplevel().str[name] for name in ("error", "baseline_error"))
        for method in (each for each in methods if each != PLAIN_NETWORK):
            is_network = ".neural." in getattr(coensemble, method).__module__
            pair = ours[method], theirs[PLAIN_NETWORK if is_network else method]
            rows[method] = {"error": f"{pair[0].mean():.3f}", "supervised": f"{pair[1].mean():.3f}"}
            rows[method] |= compare(*pair)
        show(f"Against the supervised counterpart, at {labels} labels", pd.DataFrame(rows).T)


if __name__ == "__main__":
    main()
