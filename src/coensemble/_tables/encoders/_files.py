"""The files of an encoder that decide its vectors."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from coensemble._tables.encoders._encoder import CHOOSE_ANOTHER, Modality
from coensemble._utils.errors import InputError, RunError

CONFIG = "config.json"
TOKENIZER = "tokenizer.json"
POOLING = "1_Pooling/config.json"
SENTENCE_CONFIG = "sentence_bert_config.json"
PREPROCESSOR = "preprocessor_config.json"
SAFETENSORS = "model.safetensors"

# In order of preference, which is the same on every machine so that a saved model can travel.
_WEIGHTS = {
    "text": ["onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx", SAFETENSORS],
    "picture": [SAFETENSORS],
}
_REQUIRED = {"text": [CONFIG, TOKENIZER], "picture": [CONFIG, PREPROCESSOR]}
_OPTIONAL = {"text": [POOLING, SENTENCE_CONFIG], "picture": []}
_EXTRAS = {
    "text": ("A text encoder without ONNX needs", "encoders", ["torch", "transformers"]),
    "picture": ("Pictures need", "pictures", ["torch", "transformers", "PIL"]),
}


@dataclass(frozen=True)
class Files:
    """An encoder on disk: its folder, and the names of its files there, the weights first."""

    folder: Path
    names: list[str]

    @property
    def weights(self) -> Path:
        return self.folder / self.names[0]

    def settings(self, name: str) -> dict[str, Any]:
        """Return the content of a JSON file, or nothing if the encoder has no such file."""
        return json.loads((self.folder / name).read_bytes()) if name in self.names else {}

    def checksum(self) -> str:
        """Return the SHA-256 over the files' contents."""
        digests = (digest(self.folder / name) for name in self.names)
        return hashlib.sha256(b"".join(digests)).hexdigest()


def digest(path: Path) -> bytes:
    """Return the SHA-256 of a file's content."""
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def variants(name: str, has: Callable[[str], bool], modality: Modality) -> list[list[str]]:
    """Return the files needed for each form of the weights that is there, the preferred first."""
    weights = list(filter(has, _WEIGHTS[modality]))
    missing = [each for each in _REQUIRED[modality] if not has(each)]
    if not weights:
        missing.append(" or ".join(_WEIGHTS[modality][-2:]))
    if missing:
        raise InputError(
            f"{name} is no {modality} encoder: it has no {' and no '.join(missing)}. "
            + CHOOSE_ANOTHER
        )
    settings = _REQUIRED[modality] + _OPTIONAL[modality]
    # A large ONNX model keeps its numbers in a second file.
    return [list(filter(has, [each, f"{each}_data", *settings])) for each in weights]


def in_folder(folder: Path, modality: Modality) -> list[Files]:
    """Return each form of the encoder in a folder, the preferred first."""
    found = variants(str(folder), lambda name: (folder / name).is_file(), modality)
    return [Files(folder, names) for names in found]


def require_extra(modality: Modality, weights: str) -> None:
    """Raise `RunError` unless the packages that run a file of weights are installed."""
    who, extra, modules = _EXTRAS[modality]
    if weights == SAFETENSORS and not all(map(find_spec, modules)):
        raise RunError(f"{who} more packages: pip install 'coensemble[{extra}]'")
