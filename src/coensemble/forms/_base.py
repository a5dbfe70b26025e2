"""What a form is, and the two ways to combine forms."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, fields
from typing import Any, dataclass_transform

from coensemble._linalg import total
from coensemble._typing import Array


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
class Plain:
    """An immutable record of plain data. Subclasses declare their fields as a dataclass does."""

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, eq=False, repr=False)(cls)

    def __getstate__(self) -> dict[str, Any]:
        """The fields, without what has been worked out from them and cached."""
        return {each.name: getattr(self, each.name) for each in fields(self)}  # type: ignore[arg-type]

    def check(self) -> None:
        """Raise `ValueError` if these fields, read from a file, would be unsafe to use."""


class Form(Plain, ABC):
    """A fitted function of rows."""

    @abstractmethod
    def __call__(self, X: Any) -> Any: ...


class Chain(Form):
    """Forms applied one after another."""

    steps: list[Form]

    def __call__(self, X: Any) -> Any:
        for step in self.steps:
            X = step(X)
        return X


class Average(Form):
    """A weighted sum of forms."""

    parts: list[Form]
    weights: Array

    def __call__(self, X: Any) -> Array:
        return total(
            weight * part(X) for weight, part in zip(self.weights, self.parts, strict=True)
        )
