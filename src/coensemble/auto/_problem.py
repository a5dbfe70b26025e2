"""The data of one search, as every worker sees it."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from coensemble._engines.transforms import Chain, Softmax, Transform
from coensemble._utils.linalg import one_hot, squared_norms
from coensemble._utils.typing import Array, Matrix, Table
from coensemble.auto import _views
from coensemble.auto._calibration import fit_inverse_temperature, typical_margin

#: For cross-fitting, the unlabeled rows fall into this many parts.
N_PARTS = 3
_MEMO_ENTRIES = 40
_MEMO_BYTES = 400_000_000


@dataclass(frozen=True, eq=False)
class View:
    """A way to prepare features, and what it makes of the rows that it was learned from."""

    transform: Transform
    X: Matrix
    sources: Array | None


@dataclass(eq=False)
class Problem:
    """Encoded rows, of which the first `len(y)` are labeled and the rest are in random order.

    `table` has the same rows as the user gave them, if a candidate needs that. `sources` names
    the table column of each dense feature; any further features are sparse. `parts` puts each
    unlabeled row into one of `N_PARTS`, duplicates into the same. `emphasis` is the weight of
    each labeled row in the losses. In regression, `values` is the column of standardised numbers,
    and the classes are ranges of them.
    """

    X: Matrix
    table: Table
    sources: Array
    y: Array
    classes: Array
    sample_weight: Array | None
    emphasis: Array
    folds: list[tuple[Array, Array]]
    parts: Array
    seed: int
    values: Array | None = None
    _memo: dict[Any, Any] = field(default_factory=dict)

    def __getstate__(self) -> dict[str, Any]:
        """What has been worked out is left behind; it is larger than the data."""
        return {each.name: getattr(self, each.name) for each in fields(self)} | {"_memo": {}}

    @property
    def n_rows(self) -> int:
        return self.X.shape[0]

    @property
    def n_classes(self) -> int:
        return len(self.classes)

    @property
    def n_outputs(self) -> int:
        return self.n_classes if self.values is None else 1

    def errors(self, outputs: Array, among: Any = slice(None)) -> Array:
        """The gaps between the truth and the `outputs` of the scored rows, or some `among` them."""
        rows = self.scored[among]
        truth = one_hot(self.y[rows], self.n_classes) if self.values is None else self.values[rows]
        return outputs - truth

    def losses(self, outputs: Array) -> Array:
        """The squared errors of the first scored rows; for classes, that is the Brier score."""
        return squared_norms(self.errors(outputs, slice(len(outputs))))

    def calibrate(self, scores: Array) -> Transform:
        """The map to outputs that suits these scores of the first scored rows."""
        if self.values is not None:
            return Chain([])
        rows = self.scored[: len(scores)]
        if len(rows) == 0:
            return Softmax(1.5 / typical_margin(scores))
        return Softmax(fit_inverse_temperature(scores, self.y[rows], self.emphasis[rows]))

    @cached_property
    def weight(self) -> Array:
        if self.sample_weight is None:
            return np.ones(self.n_rows)
        # The learners' settings are meant for weights around 1.
        return self.sample_weight / self.sample_weight[: len(self.y)].mean()

    @cached_property
    def scored(self) -> Array:
        """The held-out rows of all folds, in the order of every out-of-fold array."""
        return np.concatenate([np.zeros(0, dtype=int), *(test for _, test in self.folds)])

    @cached_property
    def fold_of_scored(self) -> Array:
        return np.repeat(np.arange(len(self.folds)), [len(test) for _, test in self.folds])

    def memo(self, key: Any, compute: Callable[[], Any]) -> Any:
        """Remember recent results; which ones are still there changes only the time."""
        # Each step is atomic, since the threads of a Dask worker share one problem.
        result = self._memo.pop(key, None)
        self._memo[key] = result = compute() if result is None else result
        n_bytes = 0
        for age, (older, value) in enumerate(reversed(list(self._memo.items()))):
            n_bytes += getattr(getattr(value, "X", None), "nbytes", 0)
            if age >= _MEMO_ENTRIES or (age > 1 and n_bytes > _MEMO_BYTES):
                self._memo.pop(older, None)
        return result

    def view(self, scaling: str, reduce: int | None, whiten: float, all_rows: bool) -> View:
        """Features of all rows, or of the labeled ones with nothing learned from the others."""
        key = (scaling, reduce, whiten, all_rows)
        return self.memo(key, lambda: self._build_view(*key))

    def _build_view(self, scaling: str, reduce: int | None, whiten: float, all_rows: bool) -> View:
        keeps_columns = False
        if reduce is not None:
            base = self.view(scaling, None, 0.0, all_rows)
            step = _views.principal(base.X, reduce, whiten)
        elif scaling in _views.SCALINGS:
            base = self.view("dense", None, 0.0, all_rows)
            step = _views.SCALINGS[scaling](base.X)
            keeps_columns = scaling in ("standard", "ranges", "ranks", "rows", "correlated")
        else:
            return self._base_view(scaling, self.X if all_rows else self.X[: len(self.y)])
        return View(
            Chain([base.transform, step]), step(base.X), base.sources if keeps_columns else None
        )

    def _base_view(self, scaling: str, X: Matrix) -> View:
        n_dense = len(self.sources)
        if scaling == "sparse":
            step = _views.keep_sparse(X, n_dense)
            return View(step, step(X), None)
        if not sparse.issparse(X):
            return View(Chain([]), X, self.sources)
        step = _views.condense(X, n_dense)
        X = step(X)
        return View(step, X, np.r_[self.sources, -1 - np.arange(X.shape[1] - n_dense)])
