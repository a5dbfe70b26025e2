"""Fitting a user's scikit-learn classifier as a part of one of ours."""

from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from coensemble._typing import Array, Table


def draw_seed(rng: np.random.RandomState) -> int:
    return int(rng.randint(np.iinfo(np.int32).max))


def make_rng(random_state: Any) -> np.random.RandomState:
    """Like `check_random_state`, except that None leaves NumPy's global state alone."""
    if isinstance(random_state, np.random.RandomState):
        return random_state
    return np.random.RandomState(random_state)


def seeded_clone(estimator: Any, rng: np.random.RandomState) -> Any:
    """An unfitted copy in which every `random_state` that was left open, however deep, is set."""
    copy = clone(estimator)
    unset = [
        name
        for name, value in sorted(copy.get_params().items())
        if name.rpartition("__")[2] == "random_state" and value is None
    ]
    return copy.set_params(**{name: draw_seed(rng) for name in unset})


def _weight_parameters(estimator: Any) -> list[str]:
    """The arguments of `fit` through which weights reach the estimator and its earlier steps."""
    if isinstance(estimator, Pipeline):
        steps = [(name, step) for name, step in estimator.steps if hasattr(step, "fit")]
        if not _weight_parameters(steps[-1][1]):
            return []
        return [f"{name}__{inner}" for name, step in steps for inner in _weight_parameters(step)]
    return ["sample_weight"] if has_fit_parameter(estimator, "sample_weight") else []


def fit_clone(estimator: Any, X: Table, y: Array, sample_weight: Array | None) -> Any:
    if sample_weight is None:
        return clone(estimator).fit(X, y)
    names = _weight_parameters(estimator)
    if not names:
        raise ValueError(f"sample_weight was given, but {estimator!r} does not take it.")
    return clone(estimator).fit(X, y, **dict.fromkeys(names, sample_weight))
