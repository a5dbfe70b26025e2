"""When two pieces of text mean the same label, category or column."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any

from coensemble._utils.errors import InputError

#: What a spreadsheet shows for a formula that failed, in lower case.
SPREADSHEET_ERRORS = frozenset(
    {"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#spill!", "#calc!"}
)
_INVISIBLE = dict.fromkeys([0, 0x200B, 0xFEFF])


def _tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).translate(_INVISIBLE).split())


def without_full_stop(text: str) -> str:
    return re.sub(r"(?<=\w\w)\.\s*$", "", text)


def fold(value: Any, *, keep_case: bool = False) -> Any:
    """What the spellings of one value have in common.

    Only the everyday cases are folded: a value such as `hId` is cased on purpose.
    """
    if not isinstance(value, str):
        return value
    text = re.sub(r"^(-?\d+)\.0$", r"\1", _tidy(value))
    everyday = text in (text.upper(), text.capitalize(), text.title())
    return text.lower() if everyday and not keep_case else text


def case_matters(values: Iterable[str]) -> bool:
    """Whether case is what tells the values apart, as in genotypes (AA, Aa, aa) or an alphabet."""
    spellings = Counter(fold(value) for value in {_tidy(value) for value in values})
    return len(spellings) == 1 or sum(n > 1 and len(key) == 1 for key, n in spellings.items()) > 10


def name_key(name: Any) -> str:
    return re.sub(r"[\s_]+", " ", _tidy(str(name))).strip().casefold()


def find_name(wanted: Any, names: list[str]) -> str | None:
    """The column called `wanted`, exactly or else apart from case and spacing."""
    if str(wanted) in names:
        return str(wanted)
    key = name_key(wanted)
    matches = [name for name in names if name_key(name) == key]
    if len(matches) > 1:
        raise InputError(f"{wanted!r} could be any of the columns {matches}; spell it exactly.")
    return matches[0] if matches else None


def require_name(wanted: Any, names: list[str], what: str = "column") -> str:
    found = find_name(wanted, names)
    if found is not None:
        return found
    by_key = {name_key(name): name for name in names}
    close = get_close_matches(name_key(wanted), by_key, n=1)
    hint = f"Did you mean {by_key[close[0]]!r}?" if close else f"The {what}s are {listing(names)}."
    raise InputError(f"There is no {what} {str(wanted)!r}. {hint}")


def listing(items: Iterable[Any], limit: int = 8) -> str:
    """A few items on one line, with control characters made visible."""
    texts = [repr(str(item)[:60])[1:-1] for item in items]
    more = f" and {len(texts) - limit:,} more" if len(texts) > limit else ""
    return ", ".join(texts[:limit]) + more
