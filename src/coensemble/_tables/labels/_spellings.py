"""Which labels are spellings of one class."""

import re
from collections import defaultdict
from itertools import zip_longest

from coensemble._utils.spelling import case_matters, fold, without_full_stop
from coensemble._utils.typing import Array

# Shorter words, such as Iran and Iraq, are too often one letter apart by right.
_SHORTEST_MISSPELLED = 5


def merge_spellings(values: Array, counts: Array, notes: list[str]) -> Array:
    """Replace each of the distinct `values` by the commonest spelling of its class."""
    if values.dtype.kind not in "OU":
        return values
    groups = defaultdict(list)
    keep_case = case_matters(values)
    for i, value in enumerate(values):
        groups[fold(without_full_stop(value), keep_case=keep_case)].append(i)
    merged = values.copy()
    for group in (group for group in groups.values() if len(group) > 1):
        best = min(
            group, key=lambda i: (values[i] != str(values[i]).strip(), -counts[i], values[i])
        )
        merged[group] = values[best]
        spellings = ", ".join(sorted(repr(str(value)) for value in values[group]))
        notes.append(f"The labels {spellings} were read as one class, {str(values[best])!r}.")
    for typo, meant in _find_typos({key: counts[group].sum() for key, group in groups.items()}):
        typed, name = merged[groups[typo][0]], merged[groups[meant][0]]
        merged[groups[typo]] = name
        notes.append(
            f"For the label {str(typed)!r}, did you mean {str(name)!r}? It stays as typed, and was "
            "learned as that. If it is a class of its own, add --keep-case (in Python, make y "
            "categorical)."
        )
    return merged


def _find_typos(counts: dict[str, int]) -> list[tuple[str, str]]:
    """Return pairs of a rare label and a much commoner one that is one keystroke away."""
    common = sorted((name for name in counts if counts[name] > 1), key=lambda name: -counts[name])
    typos: dict[str, str] = {}
    for rare in (name for name in counts if counts[name] <= 3):
        enough = 2 if counts[rare] == 1 else 10 * counts[rare]
        for name in common[:1000]:
            if counts[name] >= enough and name[:1] == rare[:1] and _is_slip(rare, name):
                typos.setdefault(rare, name)
    return [(rare, name) for rare, name in typos.items() if name not in typos]


def _is_slip(typed: str, meant: str) -> bool:
    """Whether one letter inside one long word was added, lost, changed or swapped with the next."""
    words = [re.findall(r"[^\W\d_]+|.", text) for text in (typed, meant)]
    if len(words[0]) != len(words[1]):
        return False
    differing = [pair for pair in zip(*words, strict=True) if pair[0] != pair[1]]
    if len(differing) != 1 or len(differing[0][1]) < _SHORTEST_MISSPELLED:
        return False
    start = next(i for i, (a, b) in enumerate(zip_longest(*differing[0])) if a != b)
    a, b = (word[start:] for word in differing[0])
    is_one_edit = a[1:] in (b, b[1:]) or a == b[1:] or a == b[1::-1] + b[2:]
    # A last letter that differs, as in "groupA" and "groupB", counts the classes.
    return start > 0 and is_one_edit and not len(a) == len(b) == 1
