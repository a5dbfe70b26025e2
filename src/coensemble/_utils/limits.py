"""The largest inputs that are accepted. Anything larger is refused before it is loaded."""

from coensemble._utils.errors import InputError

MAX_ROWS = 20_000_000
MAX_COLUMNS = 20_000
MAX_CELLS = 400_000_000
MAX_CLASSES = 1_000
MAX_CELL_CHARACTERS = 1_000_000
MAX_LINE_CHARACTERS = 20_000_000
MAX_SAMPLE_BYTES = 500_000_000
MAX_WORKBOOK_BYTES = 500_000_000
MAX_MODEL_BYTES = 2_000_000_000


def check_limit(found: int, limit: int, what: str) -> None:
    if found > limit:
        raise InputError(f"There are too many {what}: at least {found:,}; the limit is {limit:,}.")


def sampled_rows(n_columns: int) -> int:
    """Return the most unlabeled rows of a file that are held in memory to learn from."""
    return max(4_000, min(200_000, 10_000_000 // n_columns))


def check_table_size(n_rows: int, n_columns: int, n_bytes: int) -> None:
    """Refuse a table to learn from that has too many rows, or whose sample is too large."""
    check_limit(n_rows, min(MAX_ROWS, MAX_CELLS // n_columns), f"rows of {n_columns:,} columns")
    sampled = min(n_rows, sampled_rows(n_columns))
    sample_bytes = n_bytes * sampled // max(n_rows, 1)
    # Cells no longer than a number are bounded by the limit on cells.
    if sample_bytes > max(MAX_SAMPLE_BYTES, 25 * sampled * n_columns):
        raise InputError(
            f"There are too many bytes in the rows to learn from: at least {sample_bytes:,} in "
            f"{sampled:,} rows; the limit is {MAX_SAMPLE_BYTES:,}. Remove or shorten the longest "
            "column."
        )
