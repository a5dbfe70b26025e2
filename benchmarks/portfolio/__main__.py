"""Choose the starting candidates greedily by error per second, and check that choice."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from benchmarks.common import compare, load_table, make_parser, show, table_names
from benchmarks.portfolio.pool import OPTIONAL, POOL, STUDENTS
from benchmarks.portfolio.tasks import measure
from benchmarks.problems import GENERATED
from coensemble._utils.linalg import one_hot
from coensemble.auto._search._selection import greedy

CANDIDATES = POOL + STUDENTS
IS_SUPERVISED = np.array([not each.uses_unlabeled for each in CANDIDATES])
IS_STUDENT = np.array([each.taught is not None for each in CANDIDATES])
MAX_CLASSES = 50
#: The seconds that the portfolio may take on an average task.
BUDGET = 4.6
# A candidate's own time leaves out its part in selection, and in teaching.
OVERHEAD = 0.03
# The supervised search is the baseline and the fallback, so it has to stay strong too.
SUPERVISED_WEIGHT = 0.5


@dataclass
class Evidence:
    """For each task, the products of the candidates' errors on held-out and on hidden rows."""

    held_out: np.ndarray
    hidden: np.ndarray
    n_labels: np.ndarray

    def weights(self, chosen, allowed):
        """Each task's ensemble of each row of `chosen`, among the `allowed` candidates."""
        products = self.held_out[:, chosen[:, :, None], chosen[:, None, :]]
        return greedy(products, self.n_labels[:, None], allowed[chosen])

    def losses(self, chosen):
        """For each task and each row of `chosen`, the log Brier score on the hidden rows."""
        products, total = self.hidden[:, chosen[:, :, None], chosen[:, None, :]], 0
        for allowed, share in ((IS_SUPERVISED | True, 1), (IS_SUPERVISED, SUPERVISED_WEIGHT)):
            weights = self.weights(chosen, allowed).astype(np.float32)
            scores = ((products @ weights[..., None])[..., 0] * weights).sum(axis=-1)
            total += share * np.log(scores + 0.01)
        return total


def read(path, candidates):
    found = pd.read_pickle(path)
    held, hidden, seconds = (
        np.array([found[repr(c)][i] for c in candidates], "f4") for i in range(3)
    )
    return held, found["y"], hidden, found["truth"], seconds


def products_of(proba, y):
    errors = (proba - one_hot(y, proba.shape[2], y >= 0).astype("f4")).reshape(len(proba), -1)
    return errors @ errors.T / len(y)


def choose(evidence, seconds):
    """Add the candidate with the most gain per second, until the budget is spent."""
    starts = np.flatnonzero(IS_SUPERVISED & (seconds < 2 * OVERHEAD))
    means = evidence.losses(starts[:, None]).mean(axis=0)
    chosen, loss = [starts[means.argmin()]], means.min()
    gains = np.full(len(seconds), np.inf)
    while seconds[chosen].sum() < BUDGET:
        gains[chosen] = -np.inf
        # Gains mostly shrink as the portfolio grows, so only the best ones so far are renewed.
        n_renewed = len(seconds) - len(chosen) if len(chosen) % 12 == 1 else 12
        options = np.argsort(-gains / seconds, kind="stable")[:n_renewed]
        trials = np.c_[np.tile(chosen, (len(options), 1)), options]
        gains[options] = loss - evidence.losses(trials).mean(axis=0)
        best = options[(gains[options] / seconds[options]).argmax()]
        chosen.append(best)
        loss -= gains[best]
    return np.array(chosen)


def error(path, candidates):
    held, y, hidden, truth, _ = read(path, candidates)
    weights = greedy(products_of(held, y), len(y), np.ones(len(held), dtype=bool))
    return np.mean(np.tensordot(weights, hidden, 1).argmax(axis=1) != truth)


def as_data(candidate):
    fields = {
        name: value for name, value in vars(candidate).items() if value and name != "settings"
    }
    return fields | candidate.settings


def main():
    parser = make_parser(__doc__, seeds=[7, 8, 9], suites=["extra", "multiclass", "binary"])
    parser.add_argument("--write", type=Path, help="where to write the portfolio")
    parser.add_argument("--check", action="store_true", help="leave each table out in turn")
    parser.add_argument("--optional", action="store_true", help="measure the other families")
    args = parser.parse_args()
    sizes = {name: len(set(load_table(args, name)[1])) for name in table_names(args)}
    tasks = [
        (name, labels, seed)
        for name in [*(name for name in sizes if sizes[name] < MAX_CLASSES), *GENERATED]
        for labels in ([0.1] if sizes.get(name) == 2 else [0.1, 5])
        for seed in args.seeds
    ]
    paths = Parallel(-1)(delayed(measure)(args, task, POOL, STUDENTS) for task in tasks)
    rows = [
        (products_of(held, y), products_of(hidden, truth), len(y), seconds)
        for held, y, hidden, truth, seconds in (read(path, CANDIDATES) for path in paths)
    ]
    *arrays, seconds = map(np.array, zip(*rows, strict=True))
    seconds, tables = np.median(seconds, axis=0) + OVERHEAD, np.array([task[0] for task in tasks])
    portfolio = [CANDIDATES[j] for j in choose(Evidence(*arrays), seconds)]
    if args.write:
        args.write.write_text("".join(json.dumps(as_data(each)) + "\n" for each in portfolio))

    def errors(portfolios, among=slice(None)):
        found = [error(*pair) for pair in list(zip(paths, portfolios, strict=False))[among]]
        return pd.Series(
            found, pd.MultiIndex.from_tuples(tasks[among], names=["table", "l", "seed"])
        )

    # The floor keeps a table with next to no errors from deciding the mean.
    ours = errors([portfolio] * len(tasks)) + 0.005
    others = {"the whole pool": errors([CANDIDATES] * len(tasks))}
    if args.check:
        names = np.unique(tables)
        chosen = Parallel(-1)(
            delayed(choose)(Evidence(*(each[tables != name] for each in arrays)), seconds)
            for name in names
        )
        without = {n: [CANDIDATES[j] for j in c] for n, c in zip(names, chosen, strict=True)}
        others["chosen without the table"] = errors([without[name] for name in tables])
    if args.optional:
        some = slice(None, None, 4)
        Parallel(-1)(delayed(measure)(args, task, OPTIONAL, []) for task in tasks[some])
        others["with the optional families"] = errors([portfolio + OPTIONAL] * len(tasks), some)
    changes = {name: compare(each + 0.005, ours) for name, each in others.items()}
    show(f"{len(tasks)} tasks, against the portfolio of {len(portfolio)}", pd.DataFrame(changes).T)


if __name__ == "__main__":
    main()
