"""From the user's table to the problem that the search solves."""

from coensemble.auto._prepare._prepare import Prepared, encode_training_set, prepare
from coensemble.auto._prepare._several import encode_for_all
from coensemble.auto._prepare._table import EncodedTable, TableOptions, encode_rows

__all__ = [
    "EncodedTable",
    "Prepared",
    "TableOptions",
    "encode_for_all",
    "encode_rows",
    "encode_training_set",
    "prepare",
]
