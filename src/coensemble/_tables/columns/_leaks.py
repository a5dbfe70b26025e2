"""Columns that tell which rows have a label, and so must not be learned from."""

import re

import numpy as np
import pandas as pd

from coensemble._tables.columns import cells as _cells
from coensemble._tables.columns import dates
from coensemble._utils.spelling import name_key

_SOURCES = {"given", "predicted", "abstained"}


def added_columns(target: str, names: list[str]) -> list[str]:
    """Return those of `names` that an output has beside its `target`."""
    endings = "source|confidence|set|low|high|runner up|similar|guess|p .+"
    added = re.compile(f"{re.escape(name_key(target))} ({endings})")
    return [name for name in names if added.fullmatch(name_key(name))]


def find_earlier_outputs(sample: pd.DataFrame) -> set[str]:
    """Return the columns that an earlier run added beside another target."""
    found: set[str] = set()
    for name in sample:
        target, _, ending = name.rpartition("_")
        if target not in sample or ending not in ("source", "confidence"):
            continue
        if ending == "source":
            is_ours = set(_cells.read_text(sample[name]).to_pylist()) <= _SOURCES
        else:
            confidence = _cells.read_numbers(sample[name])
            is_ours = bool(((confidence > 0) & (confidence <= 1)).all())
        if is_ours:
            found |= set(added_columns(target, list(sample)))
    return found


def follows_labeling(sample: pd.Series, n_labeled: int) -> bool:
    """Whether the unlabeled rows all have a gap or a default where the labeled ones do not."""
    typed = _cells.is_typed_number(sample) or dates.is_typed_date(sample)
    codes = pd.factorize(sample if typed else _cells.read_text(sample).to_pandas())[0] + 1
    labeled, unlabeled = codes[:n_labeled], codes[n_labeled:]
    if len(unlabeled) < 5 or n_labeled == 0:
        return False
    usual = np.bincount(unlabeled).argmax()
    share = np.mean(labeled != usual)
    expected = share * len(unlabeled)
    if np.sum(unlabeled != usual) > 0.02 * expected:
        return False
    # Labelling by class makes a rare class's marker common among the labeled rows too.
    if usual != 0:
        return share > 0.9 and expected >= 10
    return share > 0.9 or min(expected, share * n_labeled) >= 5
