"""The files of an encoder that decide its vectors."""

import hashlib
import json
from collections.abc import Collection
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from coensemble._tables.encoders._encoder import Modality
from coensemble._utils.errors import InputError

CONFIG = "config.json"
TOKENIZER = "tokenizer.json"
POOLING = "1_Pooling/config.json"
SENTENCE_CONFIG = "sentence_bert_config.json"
PREPROCESSOR = "preprocessor_config.json"
SAFETENSORS = "model.safetensors"

# In order of preference, which is the same on every machine so that a saved model can travel.
_WEIGHTS = {
    "text": [
        "onnx/model_quantized.onnx",
        "model_quantized.onnx",
        "onnx/model.onnx",
        "model.onnx",
        SAFETENSORS,
    ],
    "picture": [SAFETENSORS],
}
_REQUIRED = {"text": [CONFIG, TOKENIZER], "picture": [CONFIG, PREPROCESSOR]}
_OPTIONAL = {"text": [POOLING, SENTENCE_CONFIG], "picture": []}
_EXTRAS = {
    "text": ("encoders", ["torch", "transformers"]),
    "picture": ("pictures", ["torch", "transformers", "PIL"]),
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
        total = hashlib.sha256()
        for name in self.names:
            with open(self.folder / name, "rb") as file:
                total.update(hashlib.file_digest(file, "sha256").digest())
        return total.hexdigest()


def variants(name: str, present: Collection[str], modality: Modality) -> list[list[str]]:
    """Return the files needed for each form of the weights that is present, the preferred first."""
    weights = [each for each in _WEIGHTS[modality] if each in present]
    missing = [each for each in _REQUIRED[modality] if each not in present]
    if not weights:
        missing.append("model.onnx or " * (modality == "text") + SAFETENSORS)
    if missing:
        raise InputError(
            f"{name} cannot be used as a {modality} encoder: it has no {' and no '.join(missing)}. "
            "Choose another with --encoder NAME or --encoder FOLDER."
        )
    shared = _REQUIRED[modality] + _OPTIONAL[modality]
    # A large ONNX model keeps its numbers in a second file.
    return [[n for n in (each, f"{each}_data", *shared) if n in present] for each in weights]


def in_folder(folder: Path, modality: Modality) -> list[Files]:
    """Return each form of the encoder in a folder, the preferred first."""
    known = _WEIGHTS[modality] + _REQUIRED[modality] + _OPTIONAL[modality]
    known += [f"{each}_data" for each in _WEIGHTS[modality]]
    present = [name for name in known if (folder / name).is_file()]
    return [Files(folder, names) for names in variants(str(folder), present, modality)]


def require_extra(modality: Modality) -> None:
    """Raise `ImportError` unless the packages that run safetensors weights are installed."""
    extra, modules = _EXTRAS[modality]
    if not all(find_spec(module) for module in modules):
        who = "Pictures need" if modality == "picture" else "A text encoder without ONNX needs"
        raise ImportError(f"{who} more packages: pip install 'coensemble[{extra}]'")
