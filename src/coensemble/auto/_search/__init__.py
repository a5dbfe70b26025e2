"""The search: a plan of candidates, their cross-validation, selection, and co-ensembling."""

from coensemble.auto._search._plan import Plan, make_plan
from coensemble.auto._search._problem import Problem
from coensemble.auto._search._runner import Clock, Progress, Runner, ignore_progress
from coensemble.auto._search._search import Outcome, search
from coensemble.auto._search._selection import Selection

__all__ = [
    "Clock",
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
