"""Sort keys. One 64-bit word holds a row's rank in a feature, its class and its weight.

Sorting the words of a node orders its rows, and the scan for the best split that follows reads
nothing else from memory.
"""

import numpy as np

from coensemble._utils.compile import inner
from coensemble._utils.typing import Array

WEIGHT_BITS = 26
RANK_SHIFT = 37
WEIGHT_MASK = (1 << WEIGHT_BITS) - 1
CLASS_MASK = (1 << (RANK_SHIFT - WEIGHT_BITS)) - 1
MAX_DIGIT_BITS = 11
_FEW_ROWS = 24


def pack(y: Array, weight: Array) -> tuple[Array, float]:
    """Return the class and weight bits of each row's key, and the unit of those weights.

    The unit is a power of two, so whole weights stay exact.
    """
    unit = 2.0 ** (np.frexp(weight.max())[1] - WEIGHT_BITS + 1)
    whole = np.maximum(np.rint(weight / unit), 1).astype(np.int64)
    return (y.astype(np.int64) << WEIGHT_BITS) | whole, unit


@inner
def sort_keys(keys: Array, spare: Array, counts: Array, n: int, low: int, high: int) -> bool:
    """Sort the first `n` keys, whose ranks run from `low` to `high`; True if into `spare`."""
    if n <= _FEW_ROWS:
        # Counting the smaller keys has no branch to mispredict, which beats a real sort here.
        for i in range(n):
            key, place = keys[i], 0
            for j in range(i):
                place += keys[j] <= key
            for j in range(i + 1, n):
                place += keys[j] < key
            spare[np.uint64(place)] = key
        return True
    bits, widest = 1, 4
    while (high - low) >> bits:
        bits += 1
    while widest < MAX_DIGIT_BITS and n >> (widest - 1):
        widest += 1
    passes = (bits + widest - 1) // widest
    width = (bits + passes - 1) // passes
    mask, base = (1 << width) - 1, low << RANK_SHIFT
    for step in range(passes):
        _radix_pass(
            spare if step % 2 else keys,
            keys if step % 2 else spare,
            counts,
            n,
            base,
            RANK_SHIFT + step * width,
            mask,
        )
    return passes % 2 == 1


@inner
def _radix_pass(
    source: Array, target: Array, counts: Array, n: int, base: int, shift: int, mask: int
) -> None:
    for digit in range(mask + 1):
        counts[digit] = 0
    for i in range(n):
        counts[np.uint64(((source[i] - base) >> shift) & mask)] += 1
    total = 0
    for digit in range(mask + 1):
        size = counts[digit]
        counts[digit] = total
        total += size
    for i in range(n):
        slot = np.uint64(((source[i] - base) >> shift) & mask)
        target[counts[slot]] = source[i]
        counts[slot] += 1
