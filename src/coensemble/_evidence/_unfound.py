"""How many rows of a class a search has yet to find, from how its finds have thinned out.

When the likeliest rows are asked about first, the rate of finds falls roughly as a power of the
number of answers (Stevenson and Bin-Hezam, 2023). The model's own probabilities will not do: the
rows that it chose are positive more often than others of the same held-out score.
"""

from typing import Any

import numpy as np

from coensemble._utils.linalg import softmax
from coensemble._utils.typing import Array

# The power's prior is log-normal with this median and this standard deviation.
_USUAL_POWER, _SPREAD = 1.2, 0.6
_POWERS = np.geomspace(0.1, 12, 60)
_DRAWS, _LAST_FINDS = 4000, 3


def estimate_unfound(is_find: Array, n_left: int, n_found: int) -> dict[str, Any]:
    """Return the number of `unfound` rows among those left, and the share that is `found`.

    `is_find` has the answers about chosen rows, oldest first. Only the later half counts, since
    the rate rises while the model learns the class; or more, as far back as the last few finds.
    """
    n, rng = len(is_find), np.random.default_rng(0)
    start = np.flatnonzero(is_find)[-_LAST_FINDS:].min(initial=n // 2)
    ranks, finds = np.arange(start + 1, n + 1) / n, is_find[start:]
    ends = np.geomspace(n + 0.5, n + n_left + 0.5, 200)
    seen = (ranks ** -_POWERS[:, None]).sum(axis=1)
    ahead = (np.sqrt(ends[1:] * ends[:-1]) / n) ** -_POWERS[:, None] @ np.diff(ends)
    logs = -_POWERS * np.log(ranks[finds]).sum() - finds.sum() * np.log(seen)
    chance = softmax(logs - (np.log(_POWERS / _USUAL_POWER) / _SPREAD) ** 2 / 2)
    rates = rng.gamma(finds.sum() + 0.5, size=_DRAWS) * rng.choice(ahead / seen, _DRAWS, p=chance)
    middle, most = np.quantile(np.minimum(rng.poisson(rates), n_left), [0.5, 0.95]).round().tolist()
    # A class that stands apart runs out all at once, so none may be left however the finds went.
    return {
        "unfound": {"estimate": middle, "interval": [0.0, most]},
        "found": {
            "estimate": n_found / (n_found + middle),
            "interval": [n_found / (n_found + most), 1.0],
        },
    }
