import time

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from coensemble._tables.encoders import embed_texts, find_encoder
from coensemble._tables.encoders._texts import _vector

MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def test_like_meanings_are_close_and_blanks_are_zero(minilm):
    texts = ["my card is lost", "I cannot find my card", "lovely weather", " ", "broken \ud83d"]
    vectors = embed_texts(minilm, texts)
    assert (vectors.shape, vectors.dtype) == ((5, 384), np.float32)
    assert_allclose(np.linalg.norm(vectors, axis=1), [1, 1, 1, 0, 1], atol=1e-6)
    assert vectors[0] @ vectors[1] > 0.7 > 0.3 > vectors[0] @ vectors[2]
    assert embed_texts(minilm, []).shape == (0, 384)


def test_a_vector_depends_on_neither_batch_nor_threads(minilm):
    texts = [f"order {i} " + "is late " * i for i in range(30)]
    together = embed_texts(minilm, texts, 3)
    _vector.cache_clear()
    assert_array_equal(together, [embed_texts(minilm, [text])[0] for text in texts])


def test_equal_texts_are_encoded_once_and_remembered(minilm):
    _vector.cache_clear()
    steps = []
    vectors = embed_texts(minilm, ["tea", "milk", " tea "] * 9, 2, lambda *step: steps.append(step))
    assert steps == [(2, 2)]
    expected = vectors.copy()
    vectors[:] = 0
    assert_array_equal(np.tile(embed_texts(minilm, ["tea", "milk", "tea"]), (9, 1)), expected)
    assert _vector.cache_info().misses == 2


def test_a_long_text_is_read_as_far_as_128_tokens(minilm):
    texts = ["a " * 126 + "cat " * 100_000, "a " * 126 + "dog", "a " * 125 + "dog"]
    first, second, third = embed_texts(minilm, texts)
    assert_array_equal(first, second)
    assert not np.array_equal(second, third)


def test_the_deadline_stops_the_work(minilm):
    with pytest.raises(TimeoutError):
        embed_texts(minilm, ["too late"], deadline=time.monotonic() - 1)


def test_a_multilingual_encoder_matches_translations():
    pytest.importorskip("transformers")
    encoder = find_encoder(MULTILINGUAL, "text", print)
    texts = ["My card is lost", "Meine Karte ist weg", "Kartu saya hilang", "Das Wetter ist schön"]
    vectors = embed_texts(encoder, texts, 2)
    _, german, indonesian, unrelated = vectors @ vectors[0]
    assert min(german, indonesian) > 0.7 > 0.3 > unrelated
