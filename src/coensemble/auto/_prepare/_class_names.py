"""The names of the classes as evidence: each is one more labeled text."""

import re

import pandas as pd

from coensemble._engines.transforms import Scale
from coensemble._tables.features import Features, TableEncoder
from coensemble.auto._targets import Target
from coensemble.auto._workspace import Memo


def as_words(name: object) -> str:
    """Return a name such as `card_arrival` or `PlayMusic` as words; empty if it is a mere code."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name) if isinstance(name, str) else ""
    words = re.findall(r"[^\W\d_]+", spaced.lower())
    return " ".join(words) if any(len(word) > 2 or not word.isascii() for word in words) else ""


def name_rows(
    encoder: TableEncoder | Scale, target: Target, memo: Memo
) -> tuple[Features, Target] | None:
    """Return a row for each class whose name is words of its own, and those rows' labels."""
    if not isinstance(encoder, TableEncoder) or (named := target.named) is None:
        return None
    texts = [column.name for column in encoder.columns if column.kind == "text"]
    names = pd.Series([as_words(name) for name in named[0]], dtype=object)
    names = names[(names != "") & ~names.duplicated(keep=False)]
    if not texts or len(names) < target.n_outputs / 2:
        return None
    rows = pd.DataFrame({c.name: names if c.name in texts else None for c in encoder.columns})
    features = memo(("names", *names), lambda: encoder(rows))
    return features, named[1].take(names.index.to_numpy())
