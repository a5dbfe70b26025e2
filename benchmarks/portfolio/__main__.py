"""Learn one of the portfolios from cached measurements, and check it on tables left out."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from benchmarks.common import compare, load_table, make_parser, show, table_names
from benchmarks.everyday_tables import tables_of
from benchmarks.portfolio import everyday_pools as pools
from benchmarks.portfolio import numeric_pool
from benchmarks.portfolio.choose import Evidence, choose
from benchmarks.portfolio.tasks import measure
from benchmarks.problems import GENERATED, GENERATED_NUMBERS
from coensemble.auto._search._selection import greedy

MAX_CLASSES = 50
#: The thesis's tables with categories, which add variety to the business tables.
CATEGORICAL = [
    "adult",
    "anacat-dmft",
    "australian",
    "cjs",
    "credit-g",
    "kr-vs-kp",
    "sick",
    "splice",
]


@dataclass
class Recipe:
    """Where a portfolio comes from, and the seconds that it may take on an average task."""

    suite: str | None
    pool: list
    students: list
    budget: float
    floor: float


RECIPES = {
    "numeric": Recipe(None, numeric_pool.POOL, numeric_pool.STUDENTS, 3.7, 0.01),
    "mixed": Recipe("business", pools.MIXED, pools.MIXED_STUDENTS, 5.0, 0.3),
    "text": Recipe("text", pools.TEXT, pools.TEXT_STUDENTS, 5.0, 0.3),
    "pictures": Recipe("pictures", pools.PICTURES, pools.PICTURE_STUDENTS, 2.0, 0.3),
    "regression": Recipe("numbers", pools.NUMBERS, pools.NUMBER_STUDENTS, 4.5, 0.01),
}


def tasks_of(args, suite):
    """The triples of a table, its labels as `make_problem` takes them, and a seed."""
    if suite is not None:
        pairs = [(name, "everyday") for name in tables_of(args, suite)]
        if suite == "business":
            pairs += [(name, 0.1) for name in CATEGORICAL]
        if suite == "numbers":
            names = [path.stem for path in sorted(args.data.glob("regression/*.parquet"))]
            pairs += [(name, 0.1) for name in [*names, *GENERATED_NUMBERS]]
    else:
        sizes = {name: len(set(load_table(args, name)[1])) for name in table_names(args)}
        names = [*(name for name in sizes if sizes[name] < MAX_CLASSES), *GENERATED]
        pairs = [(name, n) for name in names for n in ([0.1] if sizes.get(name) == 2 else [0.1, 5])]
    return [(*pair, seed) for seed in args.seeds for pair in pairs]


def read(path, candidates):
    found = pd.read_pickle(path)
    held, hidden, seconds = (
        np.array([found[repr(c)][i] for c in candidates], "f4") for i in range(3)
    )
    return held, found["held_out"], hidden, found["hidden"], seconds


def products_of(outputs, truth):
    errors = (outputs - truth.astype("f4")).reshape(len(outputs), -1)
    return errors @ errors.T / len(truth)


def error(path, candidates):
    """The share of wrong classes, or the root mean squared error, of the selected ensemble."""
    held, labels, hidden, truth, _ = read(path, candidates)
    weights = greedy(products_of(held, labels), len(labels), np.ones(len(held), dtype=bool))
    outputs = np.tensordot(weights, hidden, 1)
    if truth.shape[1] == 1:
        return np.sqrt(np.mean((outputs - truth) ** 2))
    return 1 - truth[np.arange(len(truth)), outputs.argmax(axis=1)].mean()


def as_data(candidate):
    fields = {
        name: value for name, value in vars(candidate).items() if value and name != "settings"
    }
    return fields | candidate.settings


def write(portfolio, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(as_data(each)) + "\n" for each in portfolio))


def main():
    parser = make_parser(__doc__, seeds=[7, 8, 9], suites=["extra", "multiclass", "binary"])
    parser.add_argument("portfolio", choices=RECIPES)
    parser.add_argument("--write", type=Path, help="where to write the portfolio")
    parser.add_argument("--check", action="store_true", help="leave each table out in turn")
    parser.add_argument("--optional", action="store_true", help="measure the other families")
    args = parser.parse_args()
    recipe = RECIPES[args.portfolio]
    tasks, candidates = tasks_of(args, recipe.suite), recipe.pool + recipe.students
    paths = Parallel(-1)(delayed(measure)(args, t, recipe.pool, recipe.students) for t in tasks)
    rows = [
        (products_of(held, labels), products_of(hidden, truth), len(labels), seconds)
        for held, labels, hidden, truth, seconds in (read(path, candidates) for path in paths)
    ]
    *arrays, seconds = map(np.array, zip(*rows, strict=True))
    is_supervised = np.array([not each.uses_unlabeled for each in candidates])
    evidence, seconds = Evidence(*arrays, is_supervised, recipe.floor), seconds.mean(axis=0)
    portfolio = [candidates[j] for j in choose(evidence, seconds, recipe.budget)]
    if args.write:
        write(portfolio, args.write)

    def errors(portfolios, among=slice(None)):
        found = [error(*pair) for pair in list(zip(paths, portfolios, strict=False))[among]]
        index = pd.MultiIndex.from_tuples(tasks[among], names=["table", "labels", "seed"])
        return pd.Series(found, index)

    ours = errors([portfolio] * len(tasks))
    others = {"the whole pool": errors([candidates] * len(tasks))}
    if args.check:
        tables = np.array([task[0] for task in tasks])
        chosen = Parallel(-1)(
            delayed(choose)(evidence.of_tasks(tables != name), seconds, recipe.budget)
            for name in np.unique(tables)
        )
        without = {
            n: [candidates[j] for j in c] for n, c in zip(np.unique(tables), chosen, strict=True)
        }
        for name, each in without.items():
            write(each, args.results / "left out" / name / f"{args.portfolio}.jsonl")
        others["chosen without the table"] = errors([without[name] for name in tables])
    if args.optional:
        some, optional = slice(None, None, 4), numeric_pool.OPTIONAL
        Parallel(-1)(delayed(measure)(args, task, optional, []) for task in tasks[some])
        others["with the optional families"] = errors([portfolio + optional] * len(tasks), some)
    show("Errors", pd.DataFrame({"portfolio": ours, **others}).groupby("table").mean().round(3))
    changes = {name: compare(each, ours) for name, each in others.items()}
    show(f"{len(tasks)} tasks, against the portfolio of {len(portfolio)}", pd.DataFrame(changes).T)


if __name__ == "__main__":
    main()
