"""The search: a plan of candidates, their cross-validation, selection, and co-ensembling."""

from coensemble.auto._search._fitting import Fitter
from coensemble.auto._search._plan import Plan, make_plan
from coensemble.auto._search._problem import N_PARTS, Problem
from coensemble.auto._search._runner import Clock, Progress, Runner, ignore_progress
from coensemble.auto._search._search import Outcome, search
from coensemble.auto._search._selection import Selection
from coensemble.auto._search._trial import TAUGHT_ROWS

__all__ = [
    "N_PARTS",
    "TAUGHT_ROWS",
    "Clock",
    "Fitter",
    "Outcome",
    "Plan",
    "Problem",
    "Progress",
    "Runner",
    "Selection",
    "ignore_progress",
    "make_plan",
    "search",
]
