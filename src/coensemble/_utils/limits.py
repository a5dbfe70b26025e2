"""The largest inputs that are accepted. Anything larger is refused before it is loaded."""

from coensemble._utils.errors import InputError

MAX_ROWS = 20_000_000
MAX_COLUMNS = 20_000
MAX_CELLS = 400_000_000
MAX_CLASSES = 1_000
MAX_CELL_CHARACTERS = 1_000_000
MAX_LINE_CHARACTERS = 20_000_000
MAX_WORKBOOK_BYTES = 500_000_000
MAX_MODEL_BYTES = 2_000_000_000


def check_limit(found: int, limit: int, what: str) -> None:
    if found > limit:
        raise InputError(f"There are too many {what}: at least {found:,}; the limit is {limit:,}.")
