"""Embedding texts."""

import sys
from collections.abc import Sequence
from math import inf
from threading import Lock

import numpy as np
from cachetools import LRUCache

from coensemble._tables.encoders._encoder import Encoder, Progress
from coensemble._tables.encoders._find import network_of
from coensemble._tables.encoders._spread import spread, unit
from coensemble._tables.encoders._text_network import MAX_TOKENS
from coensemble._utils.typing import Array

# Enough to fill the tokens in any language, so that the rest need not be tokenized.
_MAX_CHARACTERS = 10 * MAX_TOKENS
_MEMO_BYTES = 200_000_000
_ENTRY_BYTES = 450  # what Python spends on an entry, beside its text and its numbers

_memo: LRUCache[tuple[str, str], tuple[Array, int]] = LRUCache(_MEMO_BYTES, lambda entry: entry[1])
_lock = Lock()


def embed_texts(
    encoder: Encoder,
    texts: Sequence[str],
    n_threads: int = 1,
    progress: Progress | None = None,
    deadline: float = inf,
) -> Array:
    """Return the texts' vectors: float32, (n_texts, width), of unit length, or zero for a blank.

    A vector depends only on its text, bit for bit, and a long text is read as far as its first 128
    tokens. `progress(done, total)` counts the distinct texts that were not encoded before.
    Raises `TimeoutError` once `time.monotonic()` passes `deadline`; the work done is kept.
    """
    network = network_of(encoder, "text")
    vectors = np.zeros((len(texts), encoder.width), dtype=np.float32)
    first_rows: dict[str, int] = {}
    sources = [first_rows.setdefault(_cut(text), row) for row, text in enumerate(texts)]
    first_rows.pop("", None)

    new = []
    with _lock:
        for text, row in first_rows.items():
            if entry := _memo.get((encoder.checksum, text)):
                vectors[row] = entry[0]
            else:
                new.append(text)

    def encode(text: str) -> None:
        vectors[first_rows[text]] = vector = unit(network(text))
        size = vector.nbytes + sys.getsizeof(text) + _ENTRY_BYTES
        with _lock:
            _memo[encoder.checksum, text] = vector, size

    spread(encode, new, n_threads, progress, deadline)
    # Row by row, because indexing with all the sources would hold the array twice.
    for row, source in enumerate(sources):
        if source != row:
            vectors[row] = vectors[source]
    return vectors


def _cut(text: str) -> str:
    """Return the start of a text, without the lone surrogates that a tokenizer refuses."""
    start = text.strip()[:_MAX_CHARACTERS]
    return start if start.isascii() else start.encode(errors="replace").decode()
