"""`coensemble demo`."""

import pandas as pd
import typer
from sklearn.datasets import load_digits

from coensemble import AutoCoEnsembleClassifier
from coensemble._evidence.report import accuracy_sentence
from coensemble.cli._terminal import progress_bar
from coensemble.model_selection import hide_labels


def run(seed: int) -> None:
    X, truth = load_digits(return_X_y=True)
    y = hide_labels(truth, 0.1, random_state=seed)
    hidden = pd.isna(y)
    typer.echo(
        f"Handwritten digits: {len(y):,} rows, 10 classes. "
        f"Hiding {hidden.sum():,} labels and keeping {(~hidden).sum():,}."
    )
    for use_unlabeled, name in ((False, "without"), (True, "with")):
        model = AutoCoEnsembleClassifier(use_unlabeled=use_unlabeled, random_state=seed)
        with progress_bar() as progress:
            model.fit(X, y, progress=progress)
        right = (model.transduction_ == truth)[hidden]
        typer.echo(
            f"True accuracy {name} the unlabeled rows: {right.mean():.1%} "
            f"({(~right).sum():,} wrong, {model.summary_['timings']['total']:.0f} s)"
        )
    typer.echo(f"Without the hidden labels, you would be told: {accuracy_sentence(model.summary_)}")
    typer.echo("Now try your own table: coensemble label TABLE.csv --target COLUMN")
