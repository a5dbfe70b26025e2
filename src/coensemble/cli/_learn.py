"""Fitting a model to a table, as `label` and `suggest` both do."""

import sys
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np
import pandas as pd

import coensemble
from coensemble._utils.errors import InputError
from coensemble._utils.spelling import listing
from coensemble.cli._input import Input
from coensemble.cli._options import Labeling, Learning
from coensemble.cli._terminal import progress_bar


def _import_candidate(path: str) -> Any:
    module, _, name = path.partition(":")
    sys.path.append(".")
    try:
        return getattr(import_module(module), name)
    except (ImportError, AttributeError) as error:
        raise InputError(f"--candidate {path} is not MODULE:NAME of an object: {error}.") from error


def make_model(learning: Learning, data: Input) -> Any:
    numbers = data.labels.is_numbers
    if learning.seconds <= 0:
        raise InputError(f"--time must be more than 0 seconds; got {learning.seconds:g}.")
    kinds = dict.fromkeys(data.coded, "category") | dict.fromkeys(learning.ignore, "ignored")
    for setting in learning.kinds:
        name, equals, kind = setting.rpartition("=")
        if not equals:
            raise InputError(f"--kind takes COLUMN=KIND, such as zip=category; got {setting!r}.")
        kinds[name] = kind.strip().lower()
    for_classes: dict[str, Any] = {
        "metric": learning.metric,
        "recipe": learning.recipe,
        "networks": learning.networks,
    }
    if numbers and list(for_classes.values()) != ["accuracy", "default", False]:
        raise InputError(
            "The target is read as numbers; --metric, --recipe and --networks are for classes."
        )
    make: Any = coensemble.AutoCoEnsembleRegressor
    if not numbers:
        make = partial(coensemble.AutoCoEnsembleClassifier, **for_classes)
    return make(
        time_limit=learning.seconds,
        use_unlabeled=not learning.supervised_only,
        n_trials=learning.trials,
        extra_candidates=[_import_candidate(path) for path in learning.candidates or []] or None,
        encoder=learning.encoder,
        picture_folder=data.conventions.folder,
        column_kinds=kinds,
        group_column=learning.group,
        time_column=learning.time_column,
        decimal=data.conventions.decimal,
        day_first=data.conventions.day_first,
        checkpoint=learning.checkpoint,
        n_jobs=learning.jobs,
        random_state=learning.seed,
    )


def _check_target(data: Input, *, needs_gaps: bool) -> None:
    counts = pd.Series(data.labels.y).value_counts()
    if counts.sum() < len(data.labels.y):
        return
    commonest = counts.index[0]
    is_marker = str(commonest).strip() in ("-1", "-1.0") and counts.iloc[0] > 0.5 * len(
        data.labels.y
    )
    if needs_gaps or is_marker:
        raise InputError(
            f"The column {data.target!r} has no empty cell. If {listing([commonest])} means that a "
            f"row has no label, add --no-label={listing([commonest])}."
        )


def fit(
    model: Any, data: Input, labeling: Labeling, *, needs_gaps: bool, client: Any = None
) -> None:
    """Fit `model` to the rows that were read."""
    _check_target(data, needs_gaps=needs_gaps)
    X, y = data.X, data.labels.y
    if X.shape[1] == 0:
        raise InputError(f"The table has no column besides {data.target!r} to learn from.")
    labels = pd.Series(y, name=data.target, dtype=object)
    if not data.labels.is_numbers and pd.notna(y).all() and np.any(y == -1):
        # In a file, -1 is a value; to the estimator it would mark the unlabeled rows.
        labels = labels.map(str)
    if labeling.keep_case and not data.labels.is_numbers:
        labels = labels.map(lambda v: v.strip() if isinstance(v, str) else v).astype("category")
    with progress_bar() as progress:
        n_unlabeled = int(pd.isna(y).sum()) + data.n_skipped if data.n_skipped else None
        model.fit(X, labels, progress=progress, client=client, n_unlabeled=n_unlabeled)
