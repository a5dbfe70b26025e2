"""The model file: a zip archive of a JSON manifest and plain arrays.

The names and fields of the records below are the file format, which docs/model-file.md
describes. Changing one needs a new `FORMAT` and a migration of the manifests of the old one.
"""

import hashlib
import io
import json
import zipfile
import zlib
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from coensemble import __version__
from coensemble._engines import transforms
from coensemble._engines.transforms import Record
from coensemble._model.migrations import migrate
from coensemble._model.predictor import (
    Distilled,
    Ensemble,
    ErrorRates,
    Member,
    NumberPredictor,
    PositivePredictor,
    Predictor,
    TagPredictor,
)
from coensemble._model.profile import Profile, Relations
from coensemble._tables import columns, encoders, features
from coensemble._utils.atomic import write_atomically
from coensemble._utils.errors import InputError
from coensemble._utils.limits import MAX_MODEL_BYTES, check_limit
from coensemble._utils.typing import Array

FORMAT = 4
_MANIFEST = "manifest.json"
_MAX_MANIFEST_BYTES = 100_000_000


class SavedModel(Record):
    """A predictor, the names of its target and input columns, and how it came about."""

    predictor: Ensemble
    target: str | None
    n_features: int
    feature_names: Array | None
    settings: dict[str, Any]
    summary: dict[str, Any]


_EXPORTED = [
    getattr(module, name)
    for module in (transforms, columns, encoders, features)
    for name in module.__all__
]
_RECORDS = {
    record.__name__: record
    for record in [
        SavedModel,
        Predictor,
        NumberPredictor,
        PositivePredictor,
        TagPredictor,
        Member,
        Distilled,
        ErrorRates,
        Profile,
        Relations,
        *_EXPORTED,
    ]
    if isinstance(record, type) and issubclass(record, Record)
}


def _pack(value: Any, arrays: dict[str, bytes]) -> Any:
    """`value` as JSON data. Arrays go to `arrays` under their hash, so equal ones are kept once."""
    if isinstance(value, Record):
        content = {each.name: _pack(getattr(value, each.name), arrays) for each in fields(value)}  # type: ignore[arg-type]
        return {"record": type(value).__name__, "fields": content}
    if sparse.issparse(value):
        parts = [value.data, value.indices, value.indptr, list(value.shape)]
        return {"sparse": _pack(parts, arrays)}
    if isinstance(value, np.ndarray) and value.dtype == object:
        if not all(isinstance(item, str) for item in value):
            raise InputError(f"A model file cannot store labels such as {value[0]!r}; use text.")
        return {"texts": value.tolist()}
    if isinstance(value, np.ndarray):
        buffer = io.BytesIO()
        np.save(buffer, value, allow_pickle=False)
        name = f"arrays/{hashlib.sha256(buffer.getvalue()).hexdigest()[:24]}.npy"
        arrays[name] = buffer.getvalue()
        return {"array": name}
    if isinstance(value, dict):
        return {"dict": {key: _pack(item, arrays) for key, item in value.items()}}
    if isinstance(value, list):
        return [_pack(item, arrays) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def _unpack(data: Any, arrays: dict[str, Array]) -> Any:
    match data:
        case {"record": name, "fields": content}:
            record = _RECORDS[name](**{k: _unpack(item, arrays) for k, item in content.items()})
            record.check()
            return record
        case {"sparse": parts}:
            *content, shape = _unpack(parts, arrays)
            matrix = sparse.csr_array(tuple(content), shape=tuple(shape))
            matrix.check_format()
            return matrix
        case {"texts": texts}:
            return np.array(texts, dtype=object)
        case {"array": name}:
            return arrays[name]
        case {"dict": content}:
            return {key: _unpack(item, arrays) for key, item in content.items()}
        case list():
            return [_unpack(item, arrays) for item in data]
    return data


def write(models: list[SavedModel], path: Path) -> None:
    """Store the models of a table's targets, which have the same encoder."""
    arrays: dict[str, bytes] = {}
    manifest = {"format": FORMAT, "coensemble": __version__, "model": _pack(models, arrays)}
    check_limit(sum(map(len, arrays.values())), MAX_MODEL_BYTES, "bytes in the model")
    with write_atomically(path) as out, zipfile.ZipFile(out, "w") as archive:
        for name, content in {_MANIFEST: json.dumps(manifest).encode(), **arrays}.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, 1)


class _Refusal(InputError):
    """A file that is sound as far as it was read, but that this version will not open."""


def _read_archive(archive: zipfile.ZipFile, path: Path) -> list[SavedModel]:
    size = sum(entry.file_size for entry in archive.infolist())
    if size > MAX_MODEL_BYTES or archive.getinfo(_MANIFEST).file_size > _MAX_MANIFEST_BYTES:
        raise _Refusal(f"{path} would unpack to {size:,} bytes, which is too large for a model.")
    manifest = json.loads(archive.read(_MANIFEST))
    if manifest["format"] > FORMAT:
        raise _Refusal(
            f"{path} has format {manifest['format']}, from a newer coensemble; this one reads "
            f"up to format {FORMAT}. Upgrade coensemble."
        )
    arrays = {
        name: np.load(io.BytesIO(archive.read(name)), allow_pickle=False)
        for name in archive.namelist()
        if name != _MANIFEST
    }
    first, *others = _unpack(migrate(manifest["model"], manifest["format"]), arrays)
    return [_checked(model) for model in (first, *others)]


def _checked(model: SavedModel) -> SavedModel:
    """Pass one empty row through the whole model, which shows that its parts fit each other."""
    predictor = model.predictor
    blank = sparse.csr_array((1, model.n_features))
    if isinstance(predictor.encoder, features.TableEncoder):
        blank = pd.DataFrame({column.name: [np.nan] for column in predictor.encoder.columns})
    outputs = predictor.outputs(blank)
    predictor.guesses(outputs)
    if isinstance(predictor, NumberPredictor):
        predictor.intervals(outputs, 0.9)
    return model


def read(path: Path) -> list[SavedModel]:
    if not path.exists():
        raise FileNotFoundError(f"There is no model file {path}.")
    with open(path, "rb") as file:
        if file.read(2) != b"PK" and file.tell() == 2:
            raise InputError(f"{path} is not a coensemble model file.")
        try:
            with zipfile.ZipFile(file) as archive:
                return _read_archive(archive, path)
        except _Refusal:
            raise
        except (
            zipfile.BadZipFile,
            zlib.error,
            OSError,
            EOFError,
            MemoryError,
            RuntimeError,
            LookupError,
            AttributeError,
            TypeError,
            ValueError,
        ) as error:
            raise InputError(f"{path} is damaged or cut short, and cannot be loaded.") from error
