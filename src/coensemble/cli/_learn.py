"""From the options of a command to a fitted model, or to a labelling loop."""

import sys
from importlib import import_module
from time import monotonic
from typing import Any

import numpy as np
import pandas as pd

import coensemble
from coensemble._engines.executors import count_workers
from coensemble._tables.labels import find_positive
from coensemble._utils.errors import InputError
from coensemble._utils.spelling import listing
from coensemble.auto._multi_output import ESTIMATORS, AutoCoEnsembleMultiOutput
from coensemble.auto._prepare import encode_for_all
from coensemble.auto._resources import Resources
from coensemble.auto._search import Clock
from coensemble.cli._input import Input
from coensemble.cli._options import Learning
from coensemble.labeling._merging import like_labels


def _import_candidate(path: str) -> Any:
    module, _, name = path.partition(":")
    sys.path.append(".")
    try:
        return getattr(import_module(module), name)
    except (ImportError, AttributeError) as error:
        raise InputError(f"--candidate {path} is not MODULE:NAME of an object: {error}.") from error


def model_parameters(learning: Learning, data: Input, *, is_alone: bool = True) -> dict[str, Any]:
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
    labeling = data.labeling
    if data.labels.task != "classification":
        if for_classes and is_alone:
            kind = "tags" if labeling.tags else "numbers"
            raise InputError(
                f"The target is read as {kind}; --metric, --recipe and --networks are for classes."
            )
        own = {"separator": labeling.tags, "keep_case": labeling.keep_case} if labeling.tags else {}
    elif labeling.positive is not None and for_classes.keys() & {"metric", "recipe"}:
        raise InputError(
            "--positive sets the aim, so --metric and --recipe cannot be used with it."
        )
    else:
        own = for_classes | ({} if labeling.positive is None else {"positive": labeling.positive})
    return own | {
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


def make_models(learning: Learning, inputs: list[Input]) -> list[Any]:
    """Return an estimator for each target. Options for classes hold for the targets of classes."""
    has_classes = any(data.labels.task == "classification" for data in inputs)
    return [
        ESTIMATORS[data.labels.task](**model_parameters(learning, data, is_alone=not has_classes))
        for data in inputs
    ]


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


def _as_series(data: Input) -> pd.Series:
    """Return the labels so that an estimator reads them as the file meant them."""
    y = data.labels.y
    labels = pd.Series(y, name=data.target, dtype=object)
    if data.labels.task != "classification":
        return labels
    if pd.notna(y).all() and np.any(y == -1):
        # In a file, -1 is a value; to the estimator it would mark the unlabeled rows.
        labels = labels.map(str)
    # A class that was named is no misspelling of another.
    is_declared = bool(data.classes) and labels.dropna().isin(data.classes).all()
    if data.labeling.keep_case or is_declared:
        labels = labels.map(lambda v: v.strip() if isinstance(v, str) else v).astype("category")
    return labels


def _fit_arguments(data: Input) -> dict[str, Any]:
    check_target(data, needs_gaps=False)
    y = data.labels.y
    if pd.isna(y).all():
        raise InputError(
            f"No row has a label in {data.target!r}. coensemble review asks you for some, and "
            "coensemble suggest lists rows to label in a spreadsheet."
        )
    n_unlabeled = int(pd.isna(y).sum()) + data.n_skipped if data.n_skipped else None
    return {"origins": data.origins, "classes": data.classes or None, "n_unlabeled": n_unlabeled}


def fit(
    models: list[Any], inputs: list[Input], progress: Any, client: Any
) -> tuple[Any, list[Any]]:
    """Fit a model to each input. Return what holds them all, and each one."""
    X, arguments = inputs[0].X, {data.target: _fit_arguments(data) for data in inputs}
    y = {data.target: _as_series(data) for data in inputs}
    if len(inputs) == 1:
        [name] = y
        return models[0].fit(
            X, y[name], progress=progress, client=client, **arguments[name]
        ), models
    by_target = {k: {name: arguments[name][k] for name in y} for k in arguments[inputs[0].target]}
    whole = AutoCoEnsembleMultiOutput(dict(zip(y, models, strict=True)))
    whole.fit(X, y, progress=progress, client=client, is_drawn=inputs[0].is_drawn, **by_target)
    return whole, list(whole.estimators_.values())


def make_labelers(
    learning: Learning, inputs: list[Input], progress: Any, **params: Any
) -> list[Any]:
    """Return an `ActiveLabeler` for each target, which knows the table's labels and the answers."""
    tables: list[Any] = [None]
    if len(inputs) > 1:
        model, labeled = (
            make_models(learning, inputs)[0],
            [np.flatnonzero(pd.notna(d.labels.y)) for d in inputs],
        )
        resources = Resources(
            Clock(monotonic(), learning.seconds), count_workers(learning.jobs), progress
        )
        how = (model.table_options(), learning.seed, resources)
        tables = encode_for_all(inputs[0].X, labeled, *how, inputs[0].is_drawn, all_rows=False)
    return [
        _make_labeler(learning, *pair, progress, **params)
        for pair in zip(inputs, tables, strict=True)
    ]


def _make_labeler(learning: Learning, data: Input, table: Any, progress: Any, **params: Any) -> Any:
    positive, classes = data.labeling.positive, data.classes
    if positive is not None:
        # Answers may all be of other classes so far.
        seen = [*classes, *pd.Series(data.labels.y).dropna().unique()]
        classes = [
            *classes,
            *like_labels([positive], seen) * (find_positive(positive, seen) is None),
        ]
        if data.n_skipped:
            data.notes.append(
                f"The search, and its recall, cover a sample of {len(data.X):,} rows."
            )
    labeler = coensemble.ActiveLabeler(
        data.X,
        _as_series(data),
        classes=classes or None,
        task=data.labels.task,
        recall=data.labeling.recall or 0.9,
        origins=data.origins,
        encoded=table,
        progress=progress,
        **model_parameters(learning, data),
        **params,
    )
    labeler.answers = labeler.answers.in_order_of(data.answers)
    return labeler
