"""Each method's default against its supervised counterpart.

That is the same estimator on the labeled rows alone; for networks, the plain network.
"""

import logging
import warnings
from functools import cache, partial
from types import SimpleNamespace

import numpy as np
import pandas as pd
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

FAMILIES = ["wrapper", "boosting", "forest", "transductive", "manifold", "margin", "generative"]
FAMILIES += ["preprocessing"]
PLAIN_NETWORK = "plain network"


def prepared(args, table, n_rows=3000):
    """Standardised numbers and one-hot categories, of at most `n_rows` random rows."""
    return _prepared(args.data, table, n_rows)


@cache
def _prepared(data, table, n_rows):
    if table in SSLBOOK:
        return load_sslbook(data, table)[:2]
    X, y = load_table(SimpleNamespace(data=data), table)
    rows = np.random.default_rng(0).permutation(len(y))[:n_rows]
    encoder = make_column_transformer(
        (OneHotEncoder(drop="if_binary"), make_column_selector(dtype_include="category")),
        remainder=make_pipeline(SimpleImputer(keep_empty_features=True), StandardScaler()),
        sparse_threshold=0,
    )
    # Codes, since some tables call a class -1, which marks the unlabeled rows.
    return encoder.fit_transform(X.iloc[rows]), pd.factorize(y[rows], sort=True)[0]


def errors(args, method, table, labels, seed, rows):
    logging.disable()
    warnings.simplefilter("ignore")
    if method == PLAIN_NETWORK:
        model = coensemble.PiModelClassifier(unlabeled_weight=0)
    else:
        model = getattr(coensemble, method)()
    options = {"fractions": [labels], "seeds": [seed]}
    options["baseline"] = method if ".neural." in type(model).__module__ else None
    result = model_selection.compare({method: model}, *prepared(args, table, rows), **options)
    return result[["error", "baseline_error"]].iloc[0].to_dict()


def main():
    parser = make_parser(__doc__)
    parser.add_argument("--families", nargs="+", default=FAMILIES, help="or neural")
    parser.add_argument("--labels", nargs="+", type=float, default=[0.1], help="or per class")
    parser.add_argument("--methods", nargs="+", help="only these estimators of the families")
    parser.add_argument("--rows", type=int, default=1000, help="cut each table to so many")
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
        keys = [
            {"method": method, "table": table, "labels": labels, "seed": seed, "rows": args.rows}
            for method in methods
            for seed in args.seeds
            for table in tables
        ]
        results.measure_all(partial(errors, args), keys)
        runs = results.frame().set_index(["method", "table", "seed"])
        ours, theirs = runs.error, runs.baseline_error
        for method in (each for each in methods if each != PLAIN_NETWORK):
            is_network = ".neural." in getattr(coensemble, method).__module__
            pair = ours[method], theirs[PLAIN_NETWORK if is_network else method]
            rows[method] = {"error": f"{pair[0].mean():.3f}", "supervised": f"{pair[1].mean():.3f}"}
            rows[method] |= compare(*pair) | {
                "on": (pair[0] - pair[1]).groupby("table").mean().idxmax()
            }
        show(f"Against the supervised counterpart, at {labels} labels", pd.DataFrame(rows).T)


if __name__ == "__main__":
    main()
