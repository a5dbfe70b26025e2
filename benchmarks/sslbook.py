"""Errors on the official splits of Chapelle, Schölkopf and Zien's benchmarks, and on Cora."""

import logging
import time

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy import sparse

import coensemble as ce
from benchmarks.common import SSLBOOK, add_peers, load_sslbook, make_parser, run_peer, show

OURS = [
    *("HarmonicClassifier", "PoissonClassifier", "LabelSpreadingClassifier", "MinCutClassifier"),
    *("RandomWalkClassifier", "AdsorptionClassifier", "AnchorGraphClassifier", "LaplacianSVC"),
    *("LaplacianRidgeClassifier", "TransductiveSVC", "SafeSVC", "EntropyRegularizedClassifier"),
    *("NullCategoryGPClassifier", "FeatureExtractionClassifier", "ClusterThenLabelClassifier"),
]
PEERS = ["graphlearning laplace", "graphlearning poisson", "sklearn LabelSpreading"]
PEERS += ["lamda TSVM", "lamda LapSVM"]
ON_CORA = ["HarmonicClassifier", "PoissonClassifier", "LabelSpreadingClassifier"]
ON_CORA += ["AdsorptionClassifier", "IterativeNetworkClassifier", "GraphConvolutionClassifier"]


def make(name, seed):
    model = getattr(ce, name)()
    return model.set_params(random_state=seed) if "random_state" in model.get_params() else model


def run_ours(name, X, y):
    logging.disable()
    start = time.perf_counter()
    labels = make(name, 0).fit(X, y).transduction_[y < 0]
    return {"seconds": time.perf_counter() - start, "labels": labels}


def book(args):
    rows = []
    for table in args.tables or SSLBOOK:
        X, truth, splits = load_sslbook(args.data, table)
        chosen = [labeled for n in splits for labeled in splits[n][: args.splits]]
        ys = [np.where(np.isin(np.arange(len(truth)), each), truth, -1) for each in chosen]
        found = {
            n: Parallel(-1, max_nbytes=None)(delayed(run_ours)(n, X, y) for y in ys)
            for n in args.methods
        }
        for name in (name for name in PEERS if getattr(args, name.split()[0])):
            # The peers take dense rows only, and LAMDA-SSL's machines two classes only.
            if not sparse.issparse(X) and ("lamda" not in name or truth.max() == 1):
                found[name] = run_peer(getattr(args, name.split()[0]), name, X, ys)
        for name, results in found.items():
            for y, result in zip(ys, results, strict=True):
                error = 100 * np.mean(result["labels"] != truth[y < 0])
                rows.append([name, table, (y >= 0).sum(), error, result["seconds"]])
    runs = pd.DataFrame(rows, columns=["method", "table", "labels", "error", "seconds"])
    for n_labels, part in runs.groupby("labels"):
        table = part.pivot_table("error", "method", "table", sort=False).round(1)
        show(f"Per cent error with {n_labels} labels", table)
    show("Seconds", runs.pivot_table("seconds", "method", "table", sort=False).round(2))


def cora(args):
    data = np.load(args.data / "cora" / "cora.npz")
    truth, test = data["y"], data["test_idx"]
    y = np.where(np.isin(np.arange(len(truth)), data["train_idx"]), truth, -1)
    accuracy = {
        name: np.mean(
            [
                (make(name, seed).fit(data["X"], y, graph=data["edges"]).transduction_ == truth)[
                    test
                ]
                for seed in args.seeds
            ]
        )
        for name in ON_CORA
    }
    show("Accuracy on Cora's standard split", pd.Series(accuracy).round(3))


def main():
    parser = make_parser(__doc__)
    parser.add_argument("--splits", type=int, default=12, help="how many of the twelve")
    parser.add_argument("--methods", nargs="*", default=OURS)
    add_peers(parser)
    args = parser.parse_args()
    if not args.tables:
        cora(args)
    book(args)


if __name__ == "__main__":
    main()
