"""A loaded text encoder: its tokenizer, weights and pooling."""

from collections.abc import Callable

import numpy as np

from coensemble._tables.encoders._files import POOLING, SENTENCE_CONFIG, TOKENIZER, Files
from coensemble._tables.encoders._runtimes import onnx_tokens, torch_model, torch_threads_restored
from coensemble._utils.typing import Array

MAX_TOKENS = 128

# By the names that sentence-transformers gives them, in the order in which it joins them.
_POOLINGS: dict[str, Callable[[Array], Array]] = {
    "cls": lambda states: states[0],
    "max": lambda states: states.max(axis=0),
    "mean": lambda states: states.mean(axis=0),
    "weightedmean": lambda states: np.average(states, 0, weights=np.arange(len(states)) + 1),
    "lasttoken": lambda states: states[-1],
}


class TextNetwork:
    """A function from one text to its vector."""

    def __init__(self, files: Files) -> None:
        from tokenizers import Tokenizer

        settings = files.settings(SENTENCE_CONFIG)
        self._lower = settings.get("do_lower_case", False)
        self._tokenizer = Tokenizer.from_file(str(files.folder / TOKENIZER))
        self._tokenizer.no_padding()
        limit = settings.get("max_seq_length") or MAX_TOKENS
        self._tokenizer.enable_truncation(min(limit, MAX_TOKENS))
        self._poolings = _poolings(files)
        if files.weights.suffix == ".onnx":
            self._states = onnx_tokens(files)
        else:
            model = torch_model(files)
            self._states = lambda ids: model(ids).last_hidden_state.numpy()
        with torch_threads_restored():
            (self.width,) = self("text").shape

    def __call__(self, text: str) -> Array:
        ids = self._tokenizer.encode(text.lower() if self._lower else text).ids
        states = self._states(np.array([ids], dtype=np.int64))[0]
        return np.concatenate([pool(states) for pool in self._poolings])


def _poolings(files: Files) -> list[Callable[[Array], Array]]:
    """Return the ways of pooling the tokens that an encoder declares; by default, their mean."""
    settings = files.settings(POOLING)
    # Older files have a flag for each way, such as `pooling_mode_cls_token`.
    flags = {key.split("_")[2] for key, on in settings.items() if "_mode_" in key and on}
    declared = settings.get("pooling_mode") or [name for name in _POOLINGS if name in flags]
    return [_POOLINGS[name] for name in np.atleast_1d(declared or "mean")]
