"""Free text as TF-IDF features of its words and of the character sequences within them."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np
import pandas as pd
from scipy import sparse

from coensemble._engines.transforms import Transform
from coensemble._tables.columns.cells import read_text
from coensemble._utils.typing import Array, Matrix

MAX_TERMS = 40_000
#: Only the start of a very long cell is read, so that one cell cannot stall the run.
MAX_CHARACTERS = 10_000
_WORD, _WORD_MARK = re.compile(r"\w+"), "= "
_ZEROS = str.maketrans("123456789", "0" * 9)
_LENGTHS = (2, 3, 4)
# A sequence of characters is looked up as the digits of a number in this odd base, modulo 2 ** 64.
_BASE = np.uint64(0x9E3779B97F4A7C15)


def _codes(text: str) -> Array:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32).astype(np.uint64)


def _keys(codes: Array, starts: Array, lengths: Array) -> Array:
    """Return a number for each of these sequences of characters."""
    keys = np.zeros(len(starts), np.uint64)
    for offset in range(max(_LENGTHS)):
        keys = keys * _BASE + np.where(
            offset < lengths, codes.take(starts + offset, mode="clip"), 0
        )
    return keys


def _owners(lists: list[list[str]] | list[str]) -> Array:
    """Return, for each item of these lists in turn, the position of its list."""
    return np.repeat(np.arange(len(lists)), np.fromiter(map(len, lists), int, len(lists)))


def _counts(rows: Array, columns: Array, shape: tuple[int, int]) -> Matrix:
    """Count the pairs of a row and a column; -1 is no column."""
    known = columns >= 0
    places = (rows[known].astype(np.int32), columns[known].astype(np.int32))
    return sparse.csr_array((np.ones(known.sum(), np.float32), places), shape)


@dataclass(frozen=True, eq=False)
class _Tokens:
    """The cells split at spaces. Each distinct token is taken apart only once.

    A token's sequences are those of two to four characters, with a space at both ends of the token
    and each digit as 0. They are given by their `starts` and `lengths` in `text`.
    """

    per_cell: Matrix
    words: Array
    token_of_word: Array
    text: str
    starts: Array
    lengths: Array
    token_of_sequence: Array

    @classmethod
    def of(cls, cells: pd.Series) -> "_Tokens":
        texts = read_text(cells).fill_null("").to_pylist()
        tokens = [text[:MAX_CHARACTERS].lower().split() for text in texts]
        index, distinct = pd.factorize(np.fromiter(chain.from_iterable(tokens), object))
        per_cell = _counts(_owners(tokens), index, (len(tokens), len(distinct)))
        words, padded = list(map(_WORD.findall, distinct)), [f" {token} " for token in distinct]
        owner = _owners(padded)
        starts = [np.flatnonzero(owner[: 1 - n] == owner[n - 1 :]) for n in _LENGTHS]
        lengths, first = np.repeat(_LENGTHS, list(map(len, starts))), np.concatenate(starts)
        flat, text = np.fromiter(chain.from_iterable(words), object), "".join(padded)
        return cls(
            per_cell, flat, _owners(words), text.translate(_ZEROS), first, lengths, owner[first]
        )

    @cached_property
    def keys(self) -> Array:
        return _keys(_codes(self.text + " "), self.starts, self.lengths)

    def count(self, words: pd.Index, keys: pd.Index) -> tuple[Matrix, Matrix]:
        """Return how often each cell has each of these words, and each of these sequences."""
        n_tokens = self.per_cell.shape[1]
        by_word = _counts(self.token_of_word, words.get_indexer(self.words), (n_tokens, len(words)))
        by_key = _counts(self.token_of_sequence, keys.get_indexer(self.keys), (n_tokens, len(keys)))
        return self.per_cell @ by_word, self.per_cell @ by_key


class Words(Transform):
    """Unit-length TF-IDF rows, half of whose weight is words and half character sequences.

    Among the `terms`, words start with "= ". Their features come first.
    """

    terms: list[str]
    rarity: Array

    @cached_property
    def _vocabulary(self) -> tuple[pd.Index, pd.Index, Array]:
        """The words, the keys of the sequences, and which terms are words."""
        terms = np.array(self.terms, dtype=object)
        is_word = np.array([term.startswith(_WORD_MARK) and len(term) > 2 for term in terms], bool)
        lengths = np.fromiter(map(len, terms[~is_word]), int)
        keys = _keys(_codes("".join(terms[~is_word]) + " "), np.cumsum(lengths) - lengths, lengths)
        return pd.Index([term[2:] for term in terms[is_word]], object), pd.Index(keys), is_word

    def __call__(self, X: pd.Series) -> Matrix:
        words, keys, is_word = self._vocabulary
        halves = [half.astype(np.float64) for half in _Tokens.of(X).count(words, keys)]
        for half, rarity in zip(halves, (self.rarity[is_word], self.rarity[~is_word]), strict=True):
            half.data = (1 + np.log(half.data)) * rarity[half.indices]
            rows = np.repeat(np.arange(len(X)), np.diff(half.indptr))
            half.data /= np.sqrt(2 * np.bincount(rows, half.data**2) + 1e-12)[rows]
        return sparse.hstack(halves, format="csr")


def fit_words(cells: pd.Series, n_terms: int = MAX_TERMS) -> Words:
    """Keep the `n_terms` words and sequences that are in the most cells."""
    tokens = _Tokens.of(cells)
    words, (keys, first) = pd.unique(tokens.words), np.unique(tokens.keys, return_index=True)
    counts = tokens.count(pd.Index(words, object), pd.Index(keys))
    frequency = np.concatenate(
        [np.bincount(each.indices, minlength=each.shape[1]) for each in counts]
    )
    common = np.sort(np.argsort(-frequency, kind="stable")[:n_terms])
    common = common[frequency[common] > (len(cells) > 1000)].tolist()

    def spell(term: int) -> str:
        if term < len(words):
            return _WORD_MARK + words[term]
        start, length = (each[first[term - len(words)]] for each in (tokens.starts, tokens.lengths))
        return tokens.text[start : start + length]

    # A word that came once may come again if the rows are few; a reference number will not.
    kept = [
        i for i in common if i >= len(words) or frequency[i] > 1 or not re.search(r"\d", words[i])
    ]
    return Words(list(map(spell, kept)), 1 + np.log((1 + len(cells)) / (1 + frequency[kept])))
