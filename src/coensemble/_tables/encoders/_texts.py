"""Embedding texts."""

from collections.abc import Sequence
from functools import lru_cache, partial
from math import inf

from coensemble._tables.encoders._encoder import Encoder, Progress
from coensemble._tables.encoders._find import network_of
from coensemble._tables.encoders._networks import MAX_TOKENS, TextNetwork
from coensemble._tables.encoders._threads import encode_all
from coensemble._utils.typing import Array

# Enough to fill the tokens in any language, so that the rest need not be tokenized.
_MAX_CHARACTERS = 10 * MAX_TOKENS


def embed_texts(
    encoder: Encoder,
    texts: Sequence[str],
    n_threads: int = 1,
    progress: Progress | None = None,
    deadline: float = inf,
) -> Array:
    """Return the texts' vectors: float32, (n_texts, width), of unit length, or zero for a blank.

    A vector depends only on its text, bit for bit, and a long text is read as far as its first 128
    tokens. `progress(done, total)` counts distinct texts, and is called on this thread.
    Raises `TimeoutError` once `time.monotonic()` passes `deadline`; the work done is remembered.
    """
    encode = partial(_vector, network_of(encoder, "text"))
    return encode_all(encode, list(map(_cut, texts)), encoder.width, n_threads, progress, deadline)


@lru_cache(100_000)
def _vector(network: TextNetwork, text: str) -> Array | float:
    return network(text) if text else 0.0


def _cut(text: str) -> str:
    """Return the start of a text, without the lone surrogates that a tokenizer refuses."""
    start = text.strip()[:_MAX_CHARACTERS]
    return start if start.isascii() else start.encode(errors="replace").decode()
