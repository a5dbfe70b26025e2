"""Where randomness comes from."""

from typing import Any

import numpy as np


def draw_seed(rng: np.random.RandomState) -> int:
    return int(rng.randint(np.iinfo(np.int32).max))


def make_rng(random_state: Any) -> np.random.RandomState:
    """Like `check_random_state`, except that None leaves NumPy's global state alone."""
    if isinstance(random_state, np.random.RandomState):
        return random_state
    return np.random.RandomState(random_state)
