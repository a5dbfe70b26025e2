"""What a search can try: the registry of learners, their distances, and the portfolios."""

from coensemble.auto._candidates._candidate import Candidate
from coensemble.auto._candidates._distances import DISTANCES
from coensemble.auto._candidates._learners import LEARNERS, Choices
from coensemble.auto._candidates._portfolio import (
    NETWORKS,
    Portfolio,
    portfolio_for,
    quick_candidates,
)
from coensemble.auto._candidates._semi_supervised import Pool

__all__ = [
    "DISTANCES",
    "LEARNERS",
    "NETWORKS",
    "Candidate",
    "Choices",
    "Pool",
    "Portfolio",
    "portfolio_for",
    "quick_candidates",
]
