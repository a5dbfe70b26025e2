"""Encoded rows as named blocks of features, of which each model takes the ones it wants."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import sparse

from coensemble._engines.transforms import Transform
from coensemble._utils.typing import Matrix


@dataclass(frozen=True, eq=False)
class Features:
    """Matrices with the same rows, by name. A table has only the blocks that its columns give.

    "dense" holds numbers, dates and categories. "sparse" holds words, or a wide sparse matrix.
    """

    blocks: dict[str, Matrix]
    _joined: dict[tuple[str, ...], Matrix] = field(default_factory=dict, init=False)

    def __reduce__(self) -> tuple[Any, ...]:
        return Features, (self.blocks,)

    def __len__(self) -> int:
        return next(iter(self.blocks.values())).shape[0]

    def __getitem__(self, rows: Any) -> "Features":
        return Features({name: block[rows] for name, block in self.blocks.items()})

    def width(self, name: str) -> int:
        """Return the number of features in a block, which is 0 if there is no such block."""
        return self.blocks[name].shape[1] if name in self.blocks else 0

    def join(self, *names: str) -> Matrix:
        """Return these blocks side by side; the result is sparse if one of them is."""
        if names not in self._joined:
            parts = [self.blocks[name] for name in names if name in self.blocks]
            if len(parts) == 1:
                self._joined[names] = parts[0]
            elif any(map(sparse.issparse, parts)):
                self._joined[names] = sparse.hstack(list(map(sparse.csr_array, parts)), "csr")
            else:
                self._joined[names] = np.hstack(parts)
        return self._joined[names]


class Join(Transform):
    """The first step of every model of a table: the blocks that it takes, as one matrix."""

    names: list[str]

    def __call__(self, X: Features) -> Matrix:
        return X.join(*self.names)
