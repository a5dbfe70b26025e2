"""From the user's table to the problem that the search solves."""

from coensemble.auto._prepare._prepare import Prepared, TableOptions, prepare

__all__ = ["Prepared", "TableOptions", "prepare"]
