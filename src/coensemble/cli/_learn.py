"""From the options of a command to a fitted model, or to a labelling loop."""

import sys
from importlib import import_module
from typing import Any

import numpy as np
import pandas as pd

import coensemble
from coensemble._utils.errors import InputError
from coensemble._utils.spelling import listing
from coensemble.cli._input import Input
from coensemble.cli._options import Labeling, Learning


def _import_candidate(path: str) -> Any:
    module, _, name = path.partition(":")
    sys.path.append(".")
    try:
        return getattr(import_module(module), name)
    except (ImportError, AttributeError) as error:
        raise InputError(f"--candidate {path} is not MODULE:NAME of an object: {error}.") from error


def model_parameters(learning: Learning, data: Input) -> dict[str, Any]:
    """Return the parameters of the estimator that suits the target."""
    if learning.seconds <= 0:
        raise InputError(f"--time must be more than 0 seconds; got {learning.seconds:g}.")
    if data.X.shape[1] == 0:
        raise InputError(f"The table has no column besides {data.target!r} to learn from.")
    kinds = dict.fromkeys(data.coded, "category") | dict.fromkeys(learning.ignore, "ignored")
    for setting in learning.kinds:
        name, equals, kind = setting.rpartition("=")
        if not equals:
            raise InputError(f"--kind takes COLUMN=KIND, such as zip=category; got {setting!r}.")
        kinds[name] = kind.strip().lower()
    asked = {"metric": learning.metric, "recipe": learning.recipe, "networks": learning.networks}
    for_classes = {k: v for k, v in asked.items() if v not in ("accuracy", "default", False)}
    if data.labels.is_numbers and for_classes:
        raise InputError(
            "The target is read as numbers; --metric, --recipe and --networks are for classes."
        )
    return for_classes | {
        "time_limit": learning.seconds,
        "use_unlabeled": not learning.supervised_only,
        "n_trials": learning.trials,
        "extra_candidates": [_import_candidate(path) for path in learning.candidates or []] or None,
        "encoder": learning.encoder,
        "picture_folder": data.conventions.folder,
        "column_kinds": kinds,
        "group_column": learning.group,
        "time_column": learning.time_column,
        "decimal": data.conventions.decimal,
        "day_first": data.conventions.day_first,
        "checkpoint": learning.checkpoint,
        "n_jobs": learning.jobs,
        "random_state": learning.seed,
    }


def make_model(learning: Learning, data: Input) -> Any:
    if data.labels.is_numbers:
        return coensemble.AutoCoEnsembleRegressor(**model_parameters(learning, data))
    return coensemble.AutoCoEnsembleClassifier(**model_parameters(learning, data))


def check_target(data: Input, *, needs_gaps: bool) -> None:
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


def _as_series(data: Input, labeling: Labeling) -> pd.Series:
    """Return the labels so that an estimator reads them as the file meant them."""
    y = data.labels.y
    labels = pd.Series(y, name=data.target, dtype=object)
    if not data.labels.is_numbers and pd.notna(y).all() and np.any(y == -1):
        # In a file, -1 is a value; to the estimator it would mark the unlabeled rows.
        labels = labels.map(str)
    # A class that was named is no misspelling of another.
    is_declared = bool(data.classes) and labels.dropna().isin(data.classes).all()
    if (labeling.keep_case or is_declared) and not data.labels.is_numbers:
        labels = labels.map(lambda v: v.strip() if isinstance(v, str) else v).astype("category")
    return labels


def fit(model: Any, data: Input, labeling: Labeling, progress: Any, **more: Any) -> None:
    """Fit `model` to the rows that were read. `more` is passed on to its `fit`."""
    check_target(data, needs_gaps=False)
    y = data.labels.y
    if pd.isna(y).all():
        raise InputError(
            f"No row has a label in {data.target!r}. coensemble review asks you for some, and "
            "coensemble suggest lists rows to label in a spreadsheet."
        )
    model.fit(
        data.X,
        _as_series(data, labeling),
        origins=data.origins,
        classes=data.classes or None,
        progress=progress,
        n_unlabeled=int(pd.isna(y).sum()) + data.n_skipped if data.n_skipped else None,
        **more,
    )


def make_labeler(learning: Learning, data: Input, labeling: Labeling, progress: Any) -> Any:
    """Return an `ActiveLabeler` that knows the table's labels and the answers."""
    labeler = coensemble.ActiveLabeler(
        data.X,
        _as_series(data, labeling),
        classes=data.classes or None,
        task="regression" if data.labels.is_numbers else "classification",
        origins=data.origins,
        progress=progress,
        **model_parameters(learning, data),
    )
    labeler.answers = labeler.answers.in_order_of(data.answers)
    return labeler
