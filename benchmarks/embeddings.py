"""A disk cache of text embeddings, so that an experiment does not wait for the encoder."""

import logging
import sqlite3
import warnings
from contextlib import closing

import numpy as np

from coensemble._tables.encoders import embed_texts
from coensemble._tables.features import _embeddings


def cache_embeddings(args):
    """From now on, embed each text once for all runs. No time is worth reporting after this."""
    args.results.mkdir(parents=True, exist_ok=True)

    def cached(encoder, texts, *settings):
        keys = [encoder.checksum[:12] + text for text in texts]
        with closing(sqlite3.connect(args.results / "embeddings.sqlite", 600)) as store:
            store.execute("create table if not exists vectors (key primary key, vector)")
            query = "select vector from vectors where key = ?"
            found = [store.execute(query, [key]).fetchone() for key in keys]
            new = [row for row, each in enumerate(found) if each is None]
            vectors = embed_texts(encoder, [texts[row] for row in new], *settings)
            for row, vector in zip(new, vectors, strict=True):
                found[row] = [vector.tobytes()]
            with store:
                rows = [(keys[row], *found[row]) for row in new]
                store.executemany("replace into vectors values (?, ?)", rows)
        return np.array([np.frombuffer(each[0], np.float32) for each in found])

    _embeddings.embed_texts = cached


def set_up(args):
    """Prepare a process for many runs: quiet, and with the cache."""
    logging.disable()
    warnings.simplefilter("ignore")
    if _embeddings.embed_texts is embed_texts:
        cache_embeddings(args)
