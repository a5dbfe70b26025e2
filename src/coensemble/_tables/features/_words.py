"""Free text as TF-IDF features of its words and of the character sequences within them."""

import re
from collections.abc import Iterable
from functools import cached_property
from itertools import chain

import numpy as np
import pandas as pd
from scipy import sparse

from coensemble._engines.transforms import Transform
from coensemble._tables.columns.cells import read_text
from coensemble._utils.linalg import squared_norms
from coensemble._utils.typing import Array, Matrix

MAX_TERMS = 40_000
# Only the start of a very long cell is read, so that one cell cannot stall the run.
MAX_CHARACTERS = 10_000


def _terms(token: str) -> list[str]:
    """Return a token's words, marked with `=`, and its sequences of two to four characters."""
    padded = f" {re.sub(r'[0-9]', '0', token)} "
    pieces = [padded[i : i + n] for n in (2, 3, 4) for i in range(len(padded) - n + 1)]
    return [f"= {word}" for word in re.findall(r"\w+", token)] + pieces


def _incidence(lists: list[list[str]], columns: Array, width: int) -> Matrix:
    """Return a row of counts for each list, whose items belong in `columns`; -1 is no column."""
    rows = np.repeat(np.arange(len(lists)), [len(each) for each in lists])
    known = columns >= 0
    ones = np.ones(known.sum(), dtype=np.float32)
    return sparse.csr_array((ones, (rows[known], columns[known])), shape=(len(lists), width))


def _flat(lists: Iterable[list[str]]) -> Array:
    return np.array(list(chain.from_iterable(lists)), dtype=object)


def _count(cells: pd.Series, vocabulary: pd.Index | None) -> tuple[Matrix, pd.Index]:
    """Count terms per cell. Each distinct token is taken apart only once."""
    tokens = [
        (text or "")[:MAX_CHARACTERS].lower().split() for text in read_text(cells).to_pylist()
    ]
    token_index, distinct = pd.factorize(_flat(tokens))
    terms = [_terms(token) for token in distinct]
    if vocabulary is None:
        vocabulary = pd.Index(sorted(set(_flat(terms))), dtype=object)
    per_token = _incidence(terms, vocabulary.get_indexer(_flat(terms)), len(vocabulary))
    return _incidence(tokens, token_index, len(distinct)) @ per_token, vocabulary


class Words(Transform):
    """Unit-length TF-IDF rows, half of whose weight is words and half character sequences."""

    terms: list[str]
    rarity: Array

    @cached_property
    def _vocabulary(self) -> tuple[pd.Index, Array]:
        is_word = np.array([term.startswith("= ") and len(term) > 2 for term in self.terms], bool)
        return pd.Index(self.terms, dtype=object), is_word

    def __call__(self, X: pd.Series) -> Matrix:
        vocabulary, is_word = self._vocabulary
        counts = _count(X, vocabulary)[0].astype(np.float64)
        counts.data = (1 + np.log(counts.data)) * self.rarity[counts.indices]
        halves = [counts[:, np.flatnonzero(half)] for half in (is_word, ~is_word)]
        lengths = [np.sqrt(2 * squared_norms(half) + 1e-12) for half in halves]
        return sparse.hstack(
            [sparse.diags_array(1 / n) @ half for n, half in zip(lengths, halves, strict=True)],
            format="csr",
        )


def fit_words(cells: pd.Series, n_terms: int = MAX_TERMS) -> Words:
    counts, vocabulary = _count(cells, None)
    frequency = np.bincount(counts.indices, minlength=len(vocabulary))
    kept = np.sort(np.argsort(-frequency, kind="stable")[:n_terms])
    # A word that came once may come again if the rows are few; a reference number will not.
    may_return = (len(cells) <= 1000) & ~vocabulary[kept].str.contains(r"^= .*\d")
    kept = kept[(frequency[kept] > 1) | may_return]
    return Words(vocabulary[kept].tolist(), 1 + np.log((1 + len(cells)) / (1 + frequency[kept])))
