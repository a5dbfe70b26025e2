"""Comparing estimators on a user's own data."""

from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import wilcoxon
from sklearn.base import clone
from sklearn.utils.parallel import Parallel, delayed

from coensemble._tables.labels import read_labels
from coensemble._utils.checks import check_option
from coensemble._utils.errors import InputError
from coensemble._utils.typing import Array, Table
from coensemble.base import SemiSupervisedClassifier, logger, take
from coensemble.model_selection._hide import hide_labels


def paired_test(errors: Array, baseline: Array) -> dict[str, float]:
    """Return the wins, ties and losses of paired errors, and Wilcoxon's signed-rank p-value."""
    gap = np.round(np.asarray(errors) - np.asarray(baseline), 12)
    counts = {"win": gap < 0, "tie": gap == 0, "loss": gap > 0}
    p_value = float(wilcoxon(gap).pvalue) if gap.any() else 1.0
    return {name: int(rows.sum()) for name, rows in counts.items()} | {"p_value": p_value}


def _is_semi_supervised(estimator: Any) -> bool:
    last = estimator.steps[-1][1] if hasattr(estimator, "steps") else estimator
    return isinstance(last, SemiSupervisedClassifier) or type(last).__module__.startswith(
        "sklearn.semi_supervised"
    )


def _error(estimator: Any, X: Table, y: Array, fraction: float, seed: int, semi: bool) -> float:
    """Return the error on hidden labels; `y` holds class numbers, and -1 for its own gaps."""
    known = np.flatnonzero(y >= 0)
    per_class = int(fraction) if fraction >= 1 else None
    is_hidden = pd.isna(hide_labels(y[known], fraction, per_class=per_class, random_state=seed))
    hidden, kept = known[is_hidden], known[~is_hidden]
    if len(kept) == 0 or len(hidden) == 0:
        raise InputError(f"A fraction of {fraction} of {len(known)} labels keeps none or all.")
    if len(np.unique(y[kept])) == 1:
        logger.warning("Seed %d keeps labels of one class, so that class is predicted.", seed)
        return float(np.mean(y[hidden] != y[kept[0]]))
    model = clone(estimator)
    if model.get_params().get("random_state", 0) is None:
        model.set_params(random_state=seed)
    if semi and _is_semi_supervised(model):
        model.fit(X, np.where(np.isin(np.arange(len(y)), kept), y, -1))
    else:
        model.fit(take(X, kept), y[kept])
    is_ours = semi and isinstance(model, SemiSupervisedClassifier)
    guesses = model.transduction_[hidden] if is_ours else model.predict(take(X, hidden))
    return float(np.mean(guesses != y[hidden]))


def compare(
    estimators: Mapping[str, Any] | Sequence[Any],
    X: Table,
    y: Any,
    *,
    fractions: Iterable[float] = (0.1,),
    seeds: Iterable[int] = range(10),
    baseline: str | None = None,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Hide labels, let each estimator fill them in, and test it against a baseline.

    Parameters
    ----------
    estimators : dict of name to estimator, or list of estimators
        Semi-supervised ones see all rows; any other classifier sees the labeled ones.
    X, y : array-like
        The data. Rows that have no label in `y` stay unlabeled and are never scored.
    fractions : iterable of float, default=(0.1,)
        Shares of the labels to keep; a whole number is the count to keep of each class.
    seeds : iterable of int, default=range(10)
        One split each, the same for every estimator. They share rows, so read the p-value as
        saying whether a difference holds on this table, and not on others.
    baseline : str, default=None
        The name of the estimator to test against. None tests each one against itself, fitted
        on the labeled rows alone.
    n_jobs : int, default=None
        Fits at once; -1 uses every core.

    Returns
    -------
    DataFrame
        A row per `estimator` and `fraction`: the mean `error` and its standard deviation
        `error_std`, the `baseline_error`, the seeds that are a `win`, `tie` or `loss`, and the
        `p_value` of Wilcoxon's test. `plot_comparison` draws it.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> from coensemble import LabelSpreadingClassifier
    >>> X, y = make_moons(500, noise=0.05, random_state=0)
    >>> result = compare([LabelSpreadingClassifier(alpha=0.99)], X, y, fractions=[0.03])
    >>> result[["win", "tie", "loss"]].to_numpy().tolist()
    [[10, 0, 0]]
    """
    if not isinstance(estimators, Mapping):
        estimators = {" ".join(repr(each).split()): each for each in estimators}
    check_option(baseline, "baseline", [None, *estimators])
    labels, fractions, seeds = read_labels(y), list(fractions), list(seeds)
    if not all(0 < f < 1 or (isinstance(f, Integral) and f >= 1) for f in fractions):
        raise InputError(f"fractions must be between 0 and 1, or whole numbers; got {fractions}.")
    codes = np.full(labels.n_rows, -1)
    codes[labels.rows] = labels.codes
    X = X if hasattr(X, "shape") else np.asarray(X)
    modes = [True] if baseline else [True, False]
    runs = [(name, f, semi) for name in estimators for f in fractions for semi in modes]
    found = Parallel(n_jobs, max_nbytes=None)(
        delayed(_error)(estimators[name], X, codes, fraction, seed, semi)
        for name, fraction, semi in runs
        for seed in seeds
    )
    errors = dict(zip(runs, np.reshape(found, (len(runs), -1)), strict=True))
    rows = []
    for name, fraction, _ in (run for run in runs if run[2]):
        own = errors[name, fraction, True]
        other = errors[(baseline, fraction, True) if baseline else (name, fraction, False)]
        means = {"error": own.mean(), "error_std": own.std(), "baseline_error": other.mean()}
        rows.append({"estimator": name, "fraction": fraction} | means | paired_test(own, other))
    return pd.DataFrame(rows).set_index(["estimator", "fraction"])


def plot_comparison(result: pd.DataFrame, ax: Any = None) -> Any:
    """Draw the errors of `compare` against the share of labels, with the baselines dashed.

    It needs matplotlib, which the extra `plot` installs, and returns the axes.
    """
    if ax is None:
        try:
            from matplotlib import pyplot
        except ImportError as error:
            raise ImportError("Plots need matplotlib: pip install matplotlib") from error
        ax = pyplot.subplots()[1]
    for name, rows in result.reset_index().groupby("estimator", sort=False):
        bars = ax.errorbar(rows.fraction, rows.error, rows.error_std, marker="o", label=name)
        ax.plot(rows.fraction, rows.baseline_error, "x--", color=bars[0].get_color(), alpha=0.6)
    ax.set(xlabel="Share of labels kept", ylabel="Error on the hidden labels")
    ax.legend(title="Dashed: baseline")
    return ax
