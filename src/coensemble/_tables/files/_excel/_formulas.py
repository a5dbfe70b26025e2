"""The little that must be understood of formulas: which are totals, and how one is copied."""

import re
from collections.abc import Sequence

from openpyxl.utils.cell import column_index_from_string, get_column_letter

from coensemble._tables.files._excel._cells import LAST_COLUMN, LAST_ROW
from coensemble._tables.files._excel._sheet import Row

_COLUMN, _ROW = r"\$?[A-Z]{1,3}", r"\$?\d+"
# Text, sheet names and table columns come first, so that nothing in them is taken for a cell.
_REFERENCE = re.compile(
    r""""[^"]*"|'[^']*'|\[(?:'.|[^][])*\]|[\w.]+:[\w.]+!|(?<![\w.$\\])"""
    rf"({_COLUMN}{_ROW}|{_COLUMN}:{_COLUMN}|{_ROW}:{_ROW})(?![\w.(\[!])"
)
_AGGREGATE = re.compile(
    r"\+?(?:(?:ROUND|IFERROR)\()*(?:_xlfn\.)?"
    r"(?:SUM|SUBTOTAL|AGGREGATE|AVERAGE|MEDIAN|MIN|MAX|COUNTA?|STDEV[.\w]*)\((?:\d+, ?)*"
    r"(?:\$?(?P<column>[A-Z]+)(?P<start>\$?)\d+:\$?(?P=column)(?P<end>\$?)\d+|\w*\[(?P<name>[^]]+)\])"
    r"\)(?:,[^(),]*\))*",
    re.IGNORECASE,
)
_TOTAL = re.compile(r"\b((sub)?totals?|sum|(zwischen)?summe|gesamt\w*)\b", re.IGNORECASE)


def copy_formula(formula: str, down: int, right: int) -> str:
    """Return a formula as it reads when it is copied to another cell.

    openpyxl's translator misses references such as the first one in `A2:INDEX(...)`.

    >>> copy_formula('SUM(A2:INDEX($A2:B$2,2))&"A2"', 1, 1)
    'SUM(B3:INDEX($A3:C$2,2))&"A2"'
    """

    def move(match: re.Match[str]) -> str:
        if match[0].startswith("$"):
            return match[0]
        if match[0].isdigit():
            return str((int(match[0]) + down - 1) % LAST_ROW + 1)
        return get_column_letter((column_index_from_string(match[0]) + right - 1) % LAST_COLUMN + 1)

    return _REFERENCE.sub(
        lambda match: re.sub(f"{_COLUMN}|{_ROW}", move, match[1]) if match[1] else match[0], formula
    )


def _aggregates(formula: str, letter: str, name: str) -> bool:
    """Return whether a formula does nothing but sum up the column with that letter and name."""
    match = _AGGREGATE.fullmatch(formula)
    # A range such as A$1:A7 grows from row to row, to number the rows.
    if match is None or (match["start"] and not match["end"]):
        return False
    return match["name"] == name or (match["column"] or "").upper() == letter


def is_total(row: Row, names: Sequence[str]) -> bool:
    """Return whether a row's formulas sum up other rows of the columns with these `names`."""
    if not row.formulas:
        return False
    own = [
        (f, get_column_letter(c), names[c - 1]) for c, f in row.formulas.items() if c <= len(names)
    ]
    typed = [value for column, value in row.values.items() if column not in row.formulas]
    says_total = any(isinstance(value, str) and _TOTAL.search(value) for value in typed)
    if found := [each[0] for each in own if _aggregates(*each)]:
        # Beside typed numbers, an average stands in for one missing measurement.
        is_sum = any(re.search("SUM|SUBTOTAL", formula) for formula in found)
        return is_sum or says_total or all(isinstance(value, str) for value in typed)
    # A row that is called a total may do more with its column, as in B10+B20 or SUM(B2:B9)*1.2.
    return says_total and any(
        re.search(rf"(?<![\w!$])\$?{letter}(\$?)\d+[:+,]\$?{letter}\1\d", formula)
        for formula, letter, _ in own
    )
