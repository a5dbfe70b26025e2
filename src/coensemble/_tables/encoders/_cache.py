"""The user's cache folder, and the vectors that are kept there."""

import logging
import os
import sqlite3
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
from platformdirs import user_cache_path

from coensemble._utils.typing import Array

logger = logging.getLogger(__name__)

MAX_VECTORS = 250_000


def cache_folder() -> Path:
    """Return the folder for downloaded encoders and kept vectors, which may not exist yet."""
    return Path(os.environ.get("COENSEMBLE_CACHE") or user_cache_path("coensemble", False))


class VectorCache:
    """The newest `MAX_VECTORS` vectors by key, shared by threads and processes.

    A failure, such as a full disk, is logged once, and from then on nothing is found or kept.
    """

    def __init__(self) -> None:
        self._path = cache_folder() / "vectors.sqlite"
        self._lock = Lock()
        self._database: sqlite3.Connection | None = None
        self._failed = False

    def get(self, key: bytes) -> Array | None:
        found = self._execute("SELECT vector FROM vectors WHERE key = ?", key)
        return np.frombuffer(found[0], "<f4") if found else None

    def put(self, key: bytes, vector: Array) -> None:
        self._execute("REPLACE INTO vectors VALUES (?, ?)", key, vector.astype("<f4").tobytes())
        newest = "SELECT max(rowid) FROM vectors"
        self._execute(f"DELETE FROM vectors WHERE rowid <= ({newest}) - ?", MAX_VECTORS)

    def close(self) -> None:
        if self._database:
            self._database.close()

    def _execute(self, statement: str, *values: Any) -> Any:
        with self._lock:
            if self._failed:
                return None
            try:
                if not self._database:
                    self._path.parent.mkdir(parents=True, exist_ok=True)
                    self._database = sqlite3.connect(
                        self._path, isolation_level=None, check_same_thread=False
                    )
                    self._database.executescript(
                        "PRAGMA synchronous = OFF;"  # a cache is not worth waiting for the disk
                        "CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)"
                    )
                return self._database.execute(statement, values).fetchone()
            except (sqlite3.Error, OSError) as error:
                self._failed = True
                logger.warning(
                    "The cache %s is not used (%s). It is safe to delete.", self._path, error
                )
                return None
