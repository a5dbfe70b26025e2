import pytest

from coensemble._tables.encoders import find_encoder
from coensemble._tables.encoders._cache import cache_folder


@pytest.fixture(scope="session")
def minilm():
    return find_encoder(None, "text", print)


@pytest.fixture(scope="session")
def minilm_folder(minilm):
    return cache_folder() / "encoders" / f"Xenova--all-MiniLM-L6-v2@{minilm.revision}"
