"""The main job on numeric targets at 10% labels, beside default forests and LightGBM."""

import time
from functools import partial

import numpy as np
import pandas as pd
from lightgbm import LGBMRegressor
from sklearn.ensemble import RandomForestRegressor
from sklearn.preprocessing import scale

import coensemble as ce
from benchmarks.common import Results, as_numbers, make_parser, show
from coensemble.model_selection import hide_labels

SINGLE = ["CoTrainingRegressor", "HarmonicRegressor", "LaplacianRidgeRegressor"]


def measure(args, table, seed):
    X = pd.read_parquet(args.data / "regression" / f"{table}.parquet")
    truth = X.pop("target").to_numpy()
    y = hide_labels(truth, random_state=seed)
    hidden, numbers = pd.isna(y), as_numbers(X)

    def rmse(predicted):
        return float(np.sqrt(np.mean((predicted - truth)[hidden] ** 2)))

    def supervised(model, rows):
        return rmse(model.fit(rows[~hidden], truth[~hidden]).predict(rows))

    start = time.perf_counter()
    model = ce.AutoCoEnsembleRegressor().fit(X, y)
    result = {"seconds": time.perf_counter() - start, "ours": rmse(model.transduction_)}
    low, high = model.transduction_intervals_.T
    result["coverage"] = np.mean(((low <= truth) & (truth <= high))[hidden])
    result["supervised"] = supervised(ce.AutoCoEnsembleRegressor(), X)
    result["forest"] = supervised(RandomForestRegressor(random_state=0), numbers)
    result["lightgbm"] = supervised(LGBMRegressor(verbose=-1), numbers)
    standard = np.nan_to_num(scale(numbers.astype(float)))
    for name in SINGLE:
        method = getattr(ce, name)()
        method.set_params(**{"random_state": 0} if "random_state" in method.get_params() else {})
        result[name] = (
            rmse(method.fit(standard, y).transduction_) / supervised(method, standard) - 1
        )
    return result


def tuning(args, table, seed):
    """The error on 1,500 rows, with and without tuned candidates, and that of a default forest."""
    X = pd.read_parquet(args.data / "regression" / f"{table}.parquet")
    X = X.sample(frac=1, random_state=seed).head(1500)
    truth = X.pop("target").to_numpy()
    hidden = pd.isna(y := hide_labels(truth, random_state=seed))
    filled = {
        name: ce.AutoCoEnsembleRegressor(n_trials=n, time_limit=None).fit(X, y).transduction_
        for name, n in {"ours": None, "tuned": 8}.items()
    }
    forest = RandomForestRegressor(random_state=0).fit(as_numbers(X)[~hidden], truth[~hidden])
    filled["forest"] = forest.predict(as_numbers(X))
    return {k: float(np.sqrt(np.mean((v - truth)[hidden] ** 2))) for k, v in filled.items()}


def main():
    parser = make_parser(__doc__)
    parser.add_argument("--tuning", action="store_true", help="measure what tuning gains instead")
    args = parser.parse_args()
    results = Results(args.results / ("tuning.jsonl" if args.tuning else "regression.jsonl"))
    for table in args.tables or sorted(path.stem for path in args.data.glob("regression/*")):
        for seed in args.seeds:
            results.measure(
                partial(tuning if args.tuning else measure, args), table=table, seed=seed
            )
    means = results.frame().drop(columns="seed").groupby("table").mean()
    if args.tuning:
        return show("Root mean squared error", means.round(3))
    show(
        "Root mean squared error, and what the claims are worth",
        means.drop(columns=SINGLE).round(3),
    )
    show("Change in error from the unlabeled rows", means[SINGLE].T.round(3))


if __name__ == "__main__":
    main()
