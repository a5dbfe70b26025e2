"""From the outcome of a search to a predictor, the filled rows, and their summary."""

from coensemble.auto._result._explain import Overview
from coensemble.auto._result._result import Result, make_result

__all__ = ["Overview", "Result", "make_result"]
