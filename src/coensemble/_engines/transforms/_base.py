"""What a transform is, and the ways to combine transforms."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, fields
from typing import Any, dataclass_transform

import numpy as np

from coensemble._utils.linalg import total
from coensemble._utils.typing import Array


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
class Record:
    """An immutable record of plain data. Subclasses declare their fields as a dataclass does."""

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, eq=False, repr=False)(cls)

    def __getstate__(self) -> dict[str, Any]:
        """The fields, without what has been worked out from them and cached."""
        return {each.name: getattr(self, each.name) for each in fields(self)}  # type: ignore[arg-type]

    def check(self) -> None:
        """Raise `ValueError` if these fields, read from a file, would be unsafe to use."""


class Transform(Record, ABC):
    """A fitted function of rows."""

    @abstractmethod
    def __call__(self, X: Any) -> Any: ...


class Chain(Transform):
    """Transforms applied one after another."""

    steps: list[Transform]

    def __call__(self, X: Any) -> Any:
        for step in self.steps:
            X = step(X)
        return X


class Average(Transform):
    """A weighted sum of transforms."""

    parts: list[Transform]
    weights: Array

    def __call__(self, X: Any) -> Array:
        return total(
            weight * part(X) for weight, part in zip(self.weights, self.parts, strict=True)
        )


class Stack(Transform):
    """The results of several transforms, side by side."""

    parts: list[Transform]

    def __call__(self, X: Any) -> Array:
        return np.hstack([part(X) for part in self.parts])
