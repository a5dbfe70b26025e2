"""Every estimator and command at a usual size and at ten times that, with a tenth labeled."""

import argparse
import logging
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import is_regressor

import coensemble as ce
from benchmarks.common import command, show, watch
from benchmarks.scale import curved, first_labels


def estimator(cls, n_rows):
    X, truth = curved(n_rows, n_classes=3)
    model, y = cls(), first_labels(truth, n_rows // 10)
    y = np.where(y < 0, np.nan, X[:, 0] * X[:, 1] + y) if is_regressor(model) else y
    seconds, megabytes, _ = watch(lambda: model.fit(X, y))
    use = model.transform if hasattr(model, "transform") else model.predict
    return {"fit": seconds, "predict": watch(lambda: use(X))[0], "MB": megabytes}


def commands(folder, n_rows):
    X, truth = curved(n_rows, n_classes=3)
    table, model, out = folder / "t.csv", folder / "model", folder / "out.csv"
    y = pd.Series(truth, dtype="Int64").where(np.arange(n_rows) < n_rows // 10)
    pd.DataFrame(X.round(4)).add_prefix("x").assign(y=y).to_csv(table, index=False)
    runs = {
        "label": (table, "-t", "y", "--save", model, "--report", folder / "r.html"),
        "predict": (model, table),
        "suggest": (table, "-t", "y"),
    }
    return {
        name: dict(
            zip(["fit", "MB"], watch(lambda a=(name, *rest): command(*a, "-o", out)), strict=False)
        )
        for name, rest in runs.items()
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=2000)
    parser.add_argument("--only", nargs="+", help="names of estimators")
    args, tables = parser.parse_args(), []
    logging.disable()
    chosen = [pair for pair in ce.all_estimators() if not args.only or pair[0] in args.only]
    # The first use imports and compiles.
    for cls in {cls.__module__.split(".")[1]: cls for _, cls in chosen}.values():
        estimator(cls, 300)
    for n_rows in (args.rows, 10 * args.rows):
        found = {name: estimator(cls, n_rows) for name, cls in chosen}
        with tempfile.TemporaryDirectory() as scratch:
            found |= {} if args.only else commands(Path(scratch), n_rows)
        tables.append(pd.DataFrame(found).T)
    small, large = tables
    growth = (large / small)[["fit", "predict"]].add_suffix(" growth")
    table = pd.concat([small.add_suffix(" small"), large, growth], axis=1)
    show("Seconds, and MB gained", table.sort_values("fit growth", ascending=False).round(2))


if __name__ == "__main__":
    main()
