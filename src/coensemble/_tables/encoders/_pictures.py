"""Embedding picture files."""

import os
import re
from collections.abc import Sequence
from contextlib import closing
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from coensemble._tables.encoders._cache import VectorCache
from coensemble._tables.encoders._encoder import Encoder, Progress, reason
from coensemble._tables.encoders._files import digest
from coensemble._tables.encoders._find import network_of
from coensemble._tables.encoders._threads import encode_all
from coensemble._utils.errors import InputError
from coensemble._utils.typing import Array

if TYPE_CHECKING:
    from PIL.Image import Image

PICTURE_SUFFIXES = (".bmp", ".gif", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp")
# Whatever a file is called, no other decoder sees it: the one for EPS would start Ghostscript.
_FORMATS = ["BMP", "GIF", "JPEG", "PNG", "TIFF", "WEBP"]
_VERSION = b"1"  # of the way from a file to its vector; another makes the cached ones stale
_MAX_PIXELS = 80_000_000
_MAX_BYTES = 500_000_000
# Joining a URL to a folder leaves one slash of the two.
_URL = re.compile(r"\b(https?|ftp|s3|gs):[/\\]", re.IGNORECASE)


def embed_pictures(
    encoder: Encoder,
    paths: Sequence[str | Path | None],
    n_threads: int = 1,
    progress: Progress | None = None,
    deadline: float = inf,
) -> tuple[Array, dict[int, str]]:
    """Return the pictures' vectors, and by row the reason why a picture could not be used.

    The vectors are float32, (n_paths, width), and of unit length. They are zero in those rows, and
    where the path is None or blank. `progress` and `deadline` work as in `embed_texts`.
    """
    network = network_of(encoder, "picture")
    names = [os.fspath(path or "") for path in paths]
    reasons: dict[str, str] = {}

    def encode(name: str) -> Array | float:
        if not name.strip():
            return 0.0
        try:
            key = _VERSION + encoder.checksum.encode() + digest(_checked(name))
            if (vector := cache.get(key)) is not None:
                return vector
            picture = _read(name, network.side)
        except MemoryError:
            raise
        except Exception as error:  # a decoder may raise anything on a damaged file
            reasons[name] = getattr(error, "strerror", None) or reason(error)
            return 0.0
        cache.put(key, vector := network(picture))
        return vector

    with closing(VectorCache()) as cache:
        vectors = encode_all(encode, names, encoder.width, n_threads, progress, deadline)
    return vectors, {row: reasons[name] for row, name in enumerate(names) if name in reasons}


def _checked(name: str) -> Path:
    """Return a path if it is that of an ordinary file, which can be read to its end."""
    path = Path(name)
    if _URL.search(name):
        raise InputError("a URL, which is not fetched")
    if not path.is_file():
        raise InputError("not a file" if path.exists() else "no such file")
    if path.stat().st_size > _MAX_BYTES:
        raise InputError(f"larger than {_MAX_BYTES // 10**6} MB")
    return path


def _read(name: str, side: int) -> "Image":
    """Return a picture as a viewer shows it: upright, in RGB, and white where it is transparent."""
    from PIL import Image, ImageOps, UnidentifiedImageError

    too_large = InputError(f"more than {_MAX_PIXELS // 10**6} million pixels")
    try:
        with Image.open(name, formats=_FORMATS) as file:
            if file.width * file.height > _MAX_PIXELS:
                raise too_large
            file.draft(None, (2 * side, 2 * side))  # a large JPEG is decoded at a smaller scale
            picture = ImageOps.exif_transpose(file)
    except UnidentifiedImageError:
        raise InputError("not a picture in a known format") from None
    except Image.DecompressionBombError:
        raise too_large from None
    if picture.mode.startswith(("I", "F")):
        # Converting would clip grey values of more than 8 bits, and they seldom fill their range.
        grey = np.nan_to_num(np.asarray(picture, dtype=np.float32), posinf=0, neginf=0)
        grey = (grey - grey.min()) * (255 / (np.ptp(grey) or 1))
        picture = Image.fromarray(grey.round().astype(np.uint8))
    if picture.has_transparency_data:
        white = Image.new("RGBA", picture.size, "white")
        picture = Image.alpha_composite(white, picture.convert("RGBA"))
    return picture.convert("RGB")
