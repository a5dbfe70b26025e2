"""The command on a million short texts, and on twenty text columns under a short time limit."""

import json
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import coensemble
from benchmarks.common import command, make_parser, show, watch


def label(folder, table, *options):
    table.to_csv(folder / "t.csv", index=False)
    words = ("label", folder / "t.csv", "-t", "target", "--json", folder / "s.json", *options)
    seconds, megabytes, _ = watch(lambda: command(*words))
    summary = json.loads((folder / "s.json").read_text())
    learning = summary["timings"]["preparing"] + summary["timings"]["searching"]
    found = {"seconds": seconds, "MB": megabytes, "encoding and search, s": learning}
    return found | {"stated error": 1 - summary["accuracy"]["estimate"]}


def many_rows(args, folder):
    """Variations of 8,000 texts of banking77. The other 2,000 show what the student keeps."""
    rng = np.random.default_rng(0)
    source = pd.read_parquet(args.data / "everyday/text/banking77.parquet").sample(
        frac=1, random_state=0
    )
    name, new, n_labeled = source.columns[0], source[8000:], 385
    table = source.iloc[np.r_[:8000, rng.integers(8000, size=args.rows - 8000)]].copy()
    references = pd.Series(rng.permutation(args.rows), table.index).astype(str)
    table[name], truth = table[name] + " #" + references, table.target.to_numpy()
    table["target"] = np.where(np.arange(args.rows) < n_labeled, truth, None)
    found = label(folder, table, "--save", folder / "model")
    filled = pd.read_csv(folder / "t.labeled.csv").target
    found["error"] = np.mean((filled != truth)[n_labeled:])
    model = coensemble.load(folder / "model")
    found["error on new texts"] = 1 - model.score(new, new.target)
    model.predictor_ = replace(model.predictor_, distilled=None)
    found["the same, all embedded"] = 1 - model.score(new, new.target)
    words = coensemble.AutoCoEnsembleClassifier(encoder="none")
    words.fit(table[[name]][:8000], table.target[:8000])
    return found | {"the same, words only": 1 - words.score(new, new.target)}


def many_columns(args, folder):
    """10 MB of random words in 5,000 rows, of which 500 are labeled, with `--time 10`."""
    rng, letters = np.random.default_rng(0), [*"abcdefghijklmnopqrstuvwxyz"]
    words = np.array(["".join(rng.choice(letters, rng.integers(3, 9))) for _ in range(20_000)])
    table = pd.DataFrame({n: map(" ".join, rng.choice(words, (5000, 15))) for n in letters[:20]})
    truth = rng.choice(["alpha", "beta", "gamma", "delta"], 5000)
    table["a"] += " " + truth
    return label(
        folder, table.assign(target=np.where(table.index < 500, truth, None)), "--time", 10
    )


def main():
    parts = {part.__name__: part for part in (many_rows, many_columns)}
    parser = make_parser(__doc__)
    parser.add_argument("part", choices=list(parts))
    parser.add_argument("--rows", type=int, default=1_000_000)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        show(args.part, pd.Series(parts[args.part](args, Path(folder))).round(3))


if __name__ == "__main__":
    main()
