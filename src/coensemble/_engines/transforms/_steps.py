"""Transforms that prepare features or reshape scores."""

import numpy as np
from scipy import sparse

from coensemble._engines.transforms._base import Transform
from coensemble._utils.linalg import softmax, squared_norms
from coensemble._utils.typing import Array, Matrix


class Scale(Transform):
    """`(X - center) * factor`, growing only logarithmically beyond `limit` if there is one."""

    center: Array
    factor: Array
    limit: float | None = None

    def __call__(self, X: Matrix) -> Matrix:
        if sparse.issparse(X):
            # Centring would fill the matrix in, and distances do not need it.
            return sparse.csr_array(X @ sparse.diags_array(self.factor))
        scaled = (X - self.center) * self.factor
        if self.limit is not None:
            beyond = np.abs(scaled) > self.limit
            far = scaled[beyond]
            scaled[beyond] = np.sign(far) * (self.limit + np.log1p(np.abs(far) - self.limit))
        return scaled


class Quantiles(Transform):
    """Each column mapped piecewise linearly from its `knots` to their `values`."""

    knots: Array
    values: Array

    def __call__(self, X: Array) -> Array:
        columns = zip(X.T, self.knots, self.values, strict=True)
        return np.column_stack([np.interp(x, knots, values) for x, knots, values in columns])


class UnitRows(Transform):
    """Each row divided by its length."""

    def __call__(self, X: Array) -> Array:
        return X / np.sqrt(squared_norms(X) + 1e-18)[:, None]


class Select(Transform):
    """Some of the columns."""

    columns: Array

    def __call__(self, X: Array) -> Array:
        return X[:, self.columns]


class Condense(Transform):
    """The first `n_dense` columns of a sparse matrix, then other `columns` projected on `axes`."""

    n_dense: int
    columns: Array
    axes: Array

    def __call__(self, X: Matrix) -> Array:
        return np.hstack([X[:, : self.n_dense].toarray(), X[:, self.columns] @ self.axes])


class Levels(Transform):
    """For each pair of a column and a value, whether the row has that value."""

    columns: Array
    values: Array
    kept: Array

    def __call__(self, X: Array) -> Array:
        return np.hstack([X[:, self.kept], np.abs(X[:, self.columns] - self.values) < 1e-5])


class Products(Transform):
    """The columns, followed by the products of pairs of them."""

    left: Array
    right: Array

    def __call__(self, X: Array) -> Array:
        return np.hstack([X, X[:, self.left] * X[:, self.right] / 2])


class Rectify(Transform):
    """Negative numbers replaced by zero."""

    def __call__(self, X: Array) -> Array:
        return np.maximum(X, 0)


class Log(Transform):
    """Probabilities as scores; `floor` keeps a zero from vetoing its class."""

    floor: float

    def __call__(self, X: Array) -> Array:
        return np.log(np.maximum(X, 0) + self.floor)


class Exp(Transform):
    """The exponential function, which grows no further beyond `limit`."""

    limit: float

    def __call__(self, X: Array) -> Array:
        return np.exp(np.minimum(X, self.limit))


class Sigmoid(Transform):
    """Each score as a probability of its own."""

    def __call__(self, X: Array) -> Array:
        return (1 + np.tanh(X / 2)) / 2


class Present(Transform):
    """1 wherever a sparse matrix has a value."""

    def __call__(self, X: Matrix) -> Matrix:
        return sparse.csr_array((np.ones(len(X.data)), X.indices, X.indptr), X.shape)


class Softmax(Transform):
    """Scores as probabilities."""

    inverse_temperature: float = 1.0

    def __call__(self, X: Array) -> Array:
        return softmax(self.inverse_temperature * X)
