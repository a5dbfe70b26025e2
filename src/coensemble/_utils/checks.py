"""Checks of parameters."""

from collections.abc import Collection
from numbers import Real
from typing import Any

from coensemble._utils.errors import InputError


def check_option(value: Any, name: str, options: Collection[Any]) -> None:
    if value not in list(options):
        raise InputError(f"{name} must be one of {', '.join(map(repr, options))}; got {value!r}.")


def check_positive(estimator: Any, *names: str, kind: Any = Real) -> None:
    for name in names:
        if not (isinstance(value := getattr(estimator, name), kind) and value > 0):
            what = "a number" if kind is Real else "a whole number"
            raise InputError(f"{name} must be {what} above 0; got {value!r}.")


def check_not_negative(estimator: Any, *names: str) -> None:
    for name in names:
        if not (isinstance(value := getattr(estimator, name), Real) and not value < 0):
            raise InputError(f"{name} must be a number of at least 0; got {value!r}.")


def check_share(share: float, name: str) -> None:
    if not 0 < share < 1:
        raise InputError(f"{name} must be between 0 and 1; got {share}.")
