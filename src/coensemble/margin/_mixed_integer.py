"""Bennett and Demiriz's transductive SVM, as a mixed-integer program."""

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp

from coensemble._utils.errors import RunError
from coensemble._utils.linalg import at_most
from coensemble._utils.typing import Array
from coensemble.margin._base import Rows
from coensemble.margin._switching import plausible_share

#: The time is exponential in the unlabeled rows, so only this many are used.
MAX_ROWS = 50
_MAX_NODES = 200
# No score is expected to be larger than this.
_BIG = 100.0


def fit_mixed_integer(rows: Rows, given: Array, cost: float, seed: int) -> tuple[Array, bool]:
    """Return the weights of least L1 norm plus hinge loss, then the bias; and if that is proven.

    The unknowns are the weights' positive and negative parts, the bias, a slack for each labeled
    row and two for each other one, and those rows' classes.
    """
    used = at_most(len(rows.unlabeled_weight), MAX_ROWS, seed)
    n_given, n_free, width = len(given), len(used), rows.features.shape[1]
    picked = np.r_[np.arange(n_given), n_given + used, n_given + used]
    sides = np.r_[given, np.ones(n_free), -np.ones(n_free)][:, None]
    margins = sparse.csr_array(sparse.diags_array(sides[:, 0]) @ rows.features[picked])
    switches = _BIG * np.vstack([np.zeros((n_given, n_free)), -np.eye(n_free), np.eye(n_free)])
    system = sparse.hstack([margins, -margins, sides, sparse.eye_array(len(sides)), switches])
    weight = np.full(n_free, rows.unlabeled_weight.sum() / n_free)
    prices = np.r_[
        np.ones(2 * width), 0, cost * np.r_[rows.weight, weight, weight], np.zeros(n_free)
    ]
    is_class, (share, slack) = (
        np.arange(len(prices)) >= len(prices) - n_free,
        plausible_share(rows, given),
    )
    lowest = np.where(np.arange(len(prices)) == 2 * width, -np.inf, 0)
    result = milp(
        prices,
        integrality=is_class,
        bounds=Bounds(lowest, np.where(is_class, 1, np.inf)),
        constraints=[
            LinearConstraint(
                system, np.r_[np.ones(n_given), np.full(n_free, 1 - _BIG), np.ones(n_free)]
            ),
            LinearConstraint(
                is_class[None] * 1.0,
                np.floor((share - slack) * n_free),
                np.ceil((share + slack) * n_free),
            ),
        ],
        options={"node_limit": _MAX_NODES},
    )
    if result.x is None:
        raise RunError(f"The mixed-integer program was not solved: {result.message}")
    return np.r_[
        result.x[:width] - result.x[width : 2 * width], result.x[2 * width]
    ], result.success
