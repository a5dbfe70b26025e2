"""Encoded rows as named blocks of features, of which each model takes the ones it wants."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Self

import joblib
import numpy as np
from scipy import sparse

from coensemble._engines.transforms import Transform
from coensemble._utils.linalg import stack_rows
from coensemble._utils.typing import Matrix


@dataclass(frozen=True, eq=False)
class Features:
    """Matrices with the same rows, by name. A table has only the blocks that its columns give.

    "dense" holds numbers, dates and categories. "sparse" holds words, or a wide sparse matrix.
    "embedding" holds the vectors of texts and pictures.
    """

    blocks: dict[str, Matrix]
    _results: dict[Any, Matrix] = field(default_factory=dict, init=False)

    def __reduce__(self) -> tuple[Any, ...]:
        return Features, (self.blocks,)

    def __len__(self) -> int:
        return next(iter(self.blocks.values())).shape[0]

    def __getitem__(self, rows: Any) -> "Features":
        return Features({name: block[rows] for name, block in self.blocks.items()})

    def followed_by(self, *others: "Features") -> "Features":
        """Return these rows and the `others` together."""
        return Features(
            {k: stack_rows(*(each.blocks[k] for each in (self, *others))) for k in self.blocks}
        )

    def width(self, name: str) -> int:
        """Return the number of features in a block, which is 0 if there is no such block."""
        return self.blocks[name].shape[1] if name in self.blocks else 0

    def once(self, key: Any, compute: Callable[[], Matrix]) -> Matrix:
        """Return the result of `compute`, which is kept under `key` as long as these rows are."""
        if key not in self._results:
            self._results[key] = compute()
        return self._results[key]

    def join(self, *names: str) -> Matrix:
        """Return these blocks side by side; the result is sparse if one of them is."""
        parts = [self.blocks[name] for name in names if name in self.blocks]
        if len(parts) == 1:
            return parts[0]
        if any(map(sparse.issparse, parts)):
            return self.once(
                names, lambda: sparse.hstack(list(map(sparse.csr_array, parts)), "csr")
            )
        return np.hstack(parts)


class Join(Transform):
    """The first step of every model of a table: the blocks that it takes, as one matrix."""

    names: list[str]

    def __call__(self, X: Features) -> Matrix:
        return X.join(*self.names)


class Shared(Transform):
    """A costly first step that several models have in common, and that is computed only once."""

    transform: Transform
    #: A hash of the transform, by which equal ones from different processes are recognised.
    key: str

    @classmethod
    def of(cls, transform: Transform) -> Self:
        return cls(transform, joblib.hash(transform))

    def __call__(self, X: Features) -> Matrix:
        return X.once(self.key, lambda: self.transform(X))
