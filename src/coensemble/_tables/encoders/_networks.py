"""Loaded encoders: functions from one text or picture to its unit vector.

Saved models depend on every step here, and an encoder's checksum does not cover them.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from coensemble._tables.encoders._files import (
    CONFIG,
    POOLING,
    PREPROCESSOR,
    SENTENCE_CONFIG,
    TOKENIZER,
    Files,
)
from coensemble._tables.encoders._runtimes import onnx_model, torch_model, torch_threads_restored
from coensemble._utils.typing import Array

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_TOKENS = 128
# DINOv2 takes any multiple of 14 pixels, and is much quicker with this than with its usual 224.
_DINOV2_PIXELS = 168

# By the names that sentence-transformers gives them, in the order in which it joins them.
_POOLINGS: dict[str, Callable[[Array], Array]] = {
    "cls": lambda states: states[0],
    "max": lambda states: states.max(axis=0),
    "mean": lambda states: states.mean(axis=0),
    "weightedmean": lambda states: np.average(states, 0, weights=np.arange(len(states)) + 1),
    "lasttoken": lambda states: states[-1],
}


class TextNetwork:
    """A text encoder's tokenizer, weights and pooling."""

    def __init__(self, files: Files) -> None:
        from tokenizers import Tokenizer

        settings = files.settings(SENTENCE_CONFIG)
        self._lower = settings.get("do_lower_case", False)
        self._tokenizer = Tokenizer.from_file(str(files.folder / TOKENIZER))
        self._tokenizer.no_padding()
        limit = settings.get("max_seq_length") or MAX_TOKENS
        self._tokenizer.enable_truncation(min(limit, MAX_TOKENS))
        self._poolings = _poolings(files)
        self._model = (onnx_model if files.weights.suffix == ".onnx" else torch_model)(files)
        with torch_threads_restored():
            (self.width,) = self("text").shape

    def __call__(self, text: str) -> Array:
        ids = self._tokenizer.encode(text.lower() if self._lower else text).ids
        states = self._model(np.array([ids], dtype=np.int64))
        return _unit(np.concatenate([pool(states) for pool in self._poolings]))


class PictureNetwork:
    """A picture encoder's scaling and weights."""

    def __init__(self, files: Files) -> None:
        from PIL import Image

        config, settings = files.settings(CONFIG), files.settings(PREPROCESSOR)
        is_dinov2 = config["model_type"].startswith("dinov2")
        self.side = _DINOV2_PIXELS if is_dinov2 else config.get("image_size", 224)
        self._mean, self._std = (np.float32(settings[key]) for key in ("image_mean", "image_std"))
        self._model = torch_model(files)
        with torch_threads_restored():
            (self.width,) = self(Image.new("RGB", (1, 1))).shape

    def __call__(self, picture: "Image") -> Array:
        from PIL import ImageOps

        # The central crop that such encoders are evaluated on: 224 pixels of 256.
        square = ImageOps.fit(picture, (self.side, self.side), bleed=1 / 16)
        pixels = np.asarray(square, dtype=np.float32) / 255
        states = self._model(((pixels - self._mean) / self._std).transpose(2, 0, 1)[None])
        # A transformer sums a picture up in its first token; a convolutional network gives maps.
        return _unit(states[0] if states.ndim == 2 else states.mean(axis=(1, 2)))


def _poolings(files: Files) -> list[Callable[[Array], Array]]:
    """Return the ways of pooling the tokens that an encoder declares; by default, their mean."""
    settings = files.settings(POOLING)
    # Older files have a flag for each way, such as `pooling_mode_cls_token`.
    flags = {key.split("_")[2] for key, on in settings.items() if "_mode_" in key and on}
    declared = settings.get("pooling_mode") or [name for name in _POOLINGS if name in flags]
    return [_POOLINGS[name] for name in np.atleast_1d(declared or "mean")]


def _unit(vector: Array) -> Array:
    length = np.sqrt(np.square(vector, dtype=np.float64).sum())
    return (vector / (length or 1.0)).astype(np.float32)
