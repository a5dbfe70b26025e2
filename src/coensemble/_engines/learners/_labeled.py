"""What a supervised learner is given."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from coensemble._utils.linalg import at_most, one_hot
from coensemble._utils.typing import Array, Matrix


@dataclass(frozen=True, eq=False)
class Labeled:
    """Training rows with classes `0 .. n_classes - 1`, their weights, and a seed.

    `sources`, if known, says which column of the table each feature came from. In regression,
    `values` is the column of numbers to predict, and for tags it has a column for each. `y` then
    only slices them into groups, which the learned distances use as sliced inverse regression does.
    """

    X: Matrix
    y: Array
    weight: Array
    n_classes: int
    seed: int
    sources: Array | None = None
    values: Array | None = None

    def __len__(self) -> int:
        return len(self.y)

    @cached_property
    def indicators(self) -> Array:
        return one_hot(self.y, self.n_classes)

    @property
    def targets(self) -> Array:
        """What least squares aims at."""
        return self.indicators if self.values is None else self.values

    @cached_property
    def mean_target(self) -> Array:
        return self.weight @ self.targets / self.weight.sum()

    @cached_property
    def shares(self) -> Array:
        return np.bincount(self.y, self.weight, self.n_classes) / self.weight.sum()

    @cached_property
    def class_means(self) -> Array:
        mass = self.indicators * self.weight[:, None]
        return (mass.T @ self.X) / np.maximum(mass.sum(axis=0), 1e-12)[:, None]

    def sample(self, limit: int) -> "Labeled":
        """About `limit` random rows, and at least one of each class."""
        first = np.unique(self.y, return_index=True)[1]
        return self.take(np.union1d(at_most(len(self), limit, self.seed), first))

    def take(self, rows: Array) -> "Labeled":
        values = None if self.values is None else self.values[rows]
        return replace(
            self, X=self.X[rows], y=self.y[rows], weight=self.weight[rows], values=values
        )
