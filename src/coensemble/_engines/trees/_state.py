"""The named tuples that the tree-growing kernels pass to each other."""

from typing import NamedTuple

from coensemble._utils.typing import Array


class Ranked(NamedTuple):
    """Per feature: each row's rank, the distinct values, their number, and whether it has gaps.

    A missing value has the rank `n_values`.
    """

    ranks: Array
    values: Array
    n_values: Array
    has_gaps: Array


class Limits(NamedTuple):
    max_features: int
    max_depth: int
    min_split: int
    min_leaf: int
    random_cuts: bool


class Work(NamedTuple):
    """One tree's rows and their packed labels, which are reordered in place, and scratch space.

    The caller allocates all of it, which keeps compilation short.
    """

    rows: Array
    labels: Array
    random: Array
    features: Array
    totals: Array
    left: Array
    keys: Array
    spare: Array
    counts: Array
    densities: Array


class Density(NamedTuple):
    """All rows by feature, with their `mass`; `rows` is reordered in place like `Work.rows`."""

    columns: Array
    mass: Array
    odds: float
    bandwidth: float
    rows: Array
    scratch: Array
    grids: Array


class Span(NamedTuple):
    """A node's stretch of `Work.rows` and of `Density.rows`, its weight, and if density counts."""

    start: int
    end: int
    dense_start: int
    dense_end: int
    weight: float
    uses_density: bool


class Cut(NamedTuple):
    """A split between the ranks `below` and `above`, which are equal if the feature is constant."""

    score: float
    below: int
    above: int
    missing_left: bool
