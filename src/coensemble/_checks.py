"""Checks of parameters that `sklearn.utils.check_scalar` does not cover."""

from collections.abc import Collection
from typing import Any


def check_option(value: Any, name: str, options: Collection[Any]) -> None:
    if value not in list(options):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, options))}; got {value!r}.")
