"""Type names shared by every layer."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
#: A two-dimensional NumPy array or SciPy sparse array.
Matrix: TypeAlias = Any
#: A matrix, or a pandas or polars frame.
Table: TypeAlias = Any
#: None, an integer or a `numpy.random.RandomState`.
Seed: TypeAlias = Any
