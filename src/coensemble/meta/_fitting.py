"""Fitting a user's scikit-learn classifier as a part of one of ours."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any

import numpy as np
from sklearn import config_context, get_config
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from coensemble._utils.errors import InputError
from coensemble._utils.seeds import draw_seed
from coensemble._utils.typing import Array, Table
from coensemble.base import SemiSupervisedEstimator, take


def _open_seeds(estimator: Any) -> list[str]:
    return [
        name
        for name, value in sorted(estimator.get_params().items())
        if name.rpartition("__")[2] == "random_state" and value is None
    ]


def seeded_clone(estimator: Any, rng: np.random.RandomState) -> Any:
    """Return an unfitted copy in which every nested `random_state` that is None is set."""
    return clone(estimator).set_params(**{name: draw_seed(rng) for name in _open_seeds(estimator)})


def _requests_weights(estimator: Any) -> bool:
    """Return whether metadata routing is on and the user has routed weights to `estimator`."""
    if not get_config()["enable_metadata_routing"]:
        return False
    try:
        return bool(get_routing_for_object(estimator).consumes("fit", ["sample_weight"]))
    except NotImplementedError:
        # AdaBoost, for one, takes weights but has no routing.
        return False


def _weight_parameters(estimator: Any) -> list[str]:
    """Return the arguments of `fit` through which weights reach the estimator and its steps."""
    if isinstance(estimator, OnView):
        return ["sample_weight"] if _weight_parameters(estimator.estimator) else []
    if _requests_weights(estimator) or has_fit_parameter(estimator, "sample_weight"):
        return ["sample_weight"]
    if isinstance(estimator, Pipeline):
        steps = [(name, step) for name, step in estimator.steps if hasattr(step, "fit")]
        if _weight_parameters(steps[-1][1]):
            return [f"{name}__{each}" for name, step in steps for each in _weight_parameters(step)]
    return []


def _fit_weighted(estimator: Any, X: Table, y: Array, weights: dict[str, Array]) -> Any:
    """Fit with weights: routed as the user asked, or else passed to every step that takes them."""
    if isinstance(estimator, OnView | SemiSupervisedEstimator) or _requests_weights(estimator):
        return estimator.fit(X, y, **weights)
    # Routing refuses weights that nobody requested. The setting is local to the thread.
    with config_context(enable_metadata_routing=False):
        return estimator.fit(X, y, **weights)


def fit_clone(estimator: Any, X: Table, y: Array, sample_weight: Array | None) -> Any:
    """Fit and return a copy of `estimator`, which must take weights if there are any."""
    if sample_weight is None:
        return clone(estimator).fit(X, y)
    names = _weight_parameters(estimator)
    if not names:
        raise InputError(f"sample_weight was given, but {estimator!r} does not take it.")
    return _fit_weighted(clone(estimator), X, y, dict.fromkeys(names, sample_weight))


def probabilities(member: Any, X: Table) -> Array:
    # A stack only shows whether it has this method once it is fitted.
    if not hasattr(member, "predict_proba"):
        raise InputError(
            f"{member!r} has no predict_proba, which this method needs. "
            "Wrap it in sklearn.calibration.CalibratedClassifierCV."
        )
    return member.predict_proba(X)


class WeightedFitter:
    """Fits many copies of one learner, each with a fresh seed and with weights.

    What scikit-learn would find out anew for each copy is found out once. A learner that takes no
    weights is given a sample that is drawn by them.
    """

    def __init__(self, learner: Any, rng: np.random.RandomState):
        self._learner, self._rng = clone(learner), rng
        self._seed_names = _open_seeds(learner)
        self.weight_names = _weight_parameters(learner)

    def fit(self, X: Table, rows: Array, y: Array, weight: Array) -> Any:
        member = deepcopy(self._learner)
        for name in self._seed_names:
            if name == "random_state":
                member.random_state = draw_seed(self._rng)
            else:
                member.set_params(**{name: draw_seed(self._rng)})
        if self.weight_names:
            return _fit_weighted(member, take(X, rows), y, dict.fromkeys(self.weight_names, weight))
        drawn = bootstrap_with_every_class(y, self._rng, weight / weight.sum())
        return member.fit(take(X, rows[drawn]), y[drawn])


def bootstrap_with_every_class(
    y: Array, rng: np.random.RandomState, chance: Array | None = None
) -> Array:
    """Draw `len(y)` rows with replacement, and add one row of each class that they miss."""
    drawn = rng.choice(len(y), len(y), p=chance)
    first_of_class = np.unique(y, return_index=True)[1]
    return np.concatenate([drawn, first_of_class[~np.isin(y[first_of_class], y[drawn])]])


class OnView(ClassifierMixin, BaseEstimator):
    """A classifier that sees only `view(X)`."""

    def __init__(self, estimator: Any, view: Callable[[Table], Table]):
        self.estimator = estimator
        self.view = view

    def fit(self, X: Table, y: Array, sample_weight: Array | None = None) -> "OnView":
        self.estimator_ = fit_clone(self.estimator, self.view(X), y, sample_weight)
        self.classes_ = self.estimator_.classes_
        return self

    def predict(self, X: Table) -> Array:
        return self.estimator_.predict(self.view(X))

    def predict_proba(self, X: Table) -> Array:
        return probabilities(self.estimator_, self.view(X))
