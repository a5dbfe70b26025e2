"""Chapter 4 of van Engelen's thesis again, and the forests' defaults against scikit-learn's."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib import pyplot
from sklearn.ensemble import RandomForestClassifier

from benchmarks.common import (
    Results,
    as_numbers,
    compare,
    load_table,
    make_parser,
    show,
    table_names,
)
from coensemble import (
    AnnealedForestClassifier,
    CoForestClassifier,
    DensityForestClassifier,
    DensityTreeClassifier,
    model_selection,
)

SIZES = (2, 3, 4, 6, 9, 12, 16, 24, 48)
FRACTIONS = (0.05, 0.1, 0.15, 0.2)
#: Table 4.2: the mean relative change in error from density splits, by share of labels.
PUBLISHED = {"tree": [-0.007, -0.006, -0.013, -0.010], "forest": [0.016, 0.012, 0.013, 0.008]}


def errors(args, estimators, table, seeds, fractions=(0.1,)):
    X, y = load_table(args, table)
    options = {"fractions": fractions, "seeds": range(seeds), "baseline": next(iter(estimators))}
    result = model_selection.compare(estimators, as_numbers(X), y, n_jobs=-1, **options)
    return {f"{name} {fraction}": error for (name, fraction), error in result.error.items()}


def plain_forest(n_trees, **options):
    return DensityForestClassifier(n_trees, max_features="log2", density_weight=0, **options)


def measure_all(args, name, estimators, tables, seeds, **options):
    results = Results(args.results / f"forests-{name}.jsonl")
    for table in tables:
        results.measure(partial(errors, args, estimators, **options), table=table, seeds=seeds)
    return results.frame().drop(columns="seeds").set_index("table")


def co_forest(args, published):
    estimators = {f"rf_{n}": plain_forest(n) for n in SIZES}
    estimators |= {f"cf_{n}": CoForestClassifier(n, algorithm="li-zhou") for n in SIZES}
    ours = measure_all(args, "sizes", estimators, published.index, args.splits)
    ours.columns = ours.columns.str.removesuffix(" 0.1")
    gaps = ours[published.columns] - published
    summary = {"published": published.mean(), "ours": ours[published.columns].mean()}
    show("Table 4.1", pd.DataFrame(summary | {"mean absolute gap": gaps.abs().mean()}).round(4))
    show("Largest gaps", gaps.loc[gaps.abs().mean(axis=1).nlargest(6).index].round(3))
    print(f"Mean absolute gap: {gaps.abs().to_numpy().mean():.4f}")

    def gain(frame, sizes):
        return pd.Series({n: 100 * (frame[f"cf_{n}"] - frame[f"rf_{n}"]).mean() for n in sizes})

    show("Figure 4.1: co-forest's error less the forest's, in points", gain(ours, SIZES).round(2))
    figure, ax = pyplot.subplots(figsize=(6, 3.4), layout="constrained")
    ax.axhline(0, color="grey", linewidth=0.8)
    ax.plot(gain(ours, SIZES), "o-", label="coensemble")
    ax.plot(gain(published, (6, 12, 24)), "s", label="Table 4.1 of the thesis, same tables")
    ax.set(xscale="log", xlabel="Trees", ylabel="Co-forest less random forest\n(points of error)")
    ax.set_xticks(SIZES, map(str, SIZES), minor=False)
    ax.minorticks_off()
    ax.legend()
    figure.savefig(args.plot, dpi=120)


def density_splits(args, tables):
    estimators = {
        "plain tree": DensityTreeClassifier(density_weight=0),
        "tree": DensityTreeClassifier(),
        "plain forest": plain_forest(10),
        "forest": DensityForestClassifier(10, max_features="log2"),
    }
    ours = measure_all(args, "density", estimators, tables, args.splits, fractions=FRACTIONS)
    rows = {
        (kind, fraction): compare(ours[f"{kind} {fraction}"], ours[f"plain {kind} {fraction}"])
        | {"published": f"{published:+.1%}"}
        for kind, changes in PUBLISHED.items()
        for fraction, published in zip(FRACTIONS, changes, strict=True)
    }
    show("Table 4.2: density splits against plain ones", pd.DataFrame(rows).T)


def defaults(args):
    estimators = {
        "scikit-learn": RandomForestClassifier(),
        "plain, 100": plain_forest(100),
        "li-zhou, 100": CoForestClassifier(100, algorithm="li-zhou"),
        "single-step, 100": CoForestClassifier(algorithm="single-step"),
        "balanced, 100": CoForestClassifier(100, max_features="log2"),
        "plain, 300": DensityForestClassifier(300, density_weight=0),
        "CoForestClassifier()": CoForestClassifier(),
        "DensityForestClassifier()": DensityForestClassifier(),
        "AnnealedForestClassifier()": AnnealedForestClassifier(),
    }
    ours = measure_all(args, "defaults", estimators, table_names(args), len(args.seeds))
    rows = {name: compare(ours[name], ours["scikit-learn 0.1"]) for name in ours.columns[1:]}
    show(
        "Against scikit-learn's default forest", pd.DataFrame(rows).T.assign(error=np.mean(ours, 0))
    )


def main():
    parser = make_parser(__doc__, seeds=range(4))
    parser.add_argument("--splits", type=int, default=30)
    parser.add_argument("--plot", type=Path, default=Path("docs/images/co-forest.png"))
    args = parser.parse_args()
    published = pd.read_csv(args.data / "thesis_coforest.csv", index_col="name").rename_axis(
        "table"
    )
    co_forest(args, published)
    density_splits(args, published.index)
    defaults(args)


if __name__ == "__main__":
    main()
