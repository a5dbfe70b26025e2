"""Finding an encoder's weights, and remembering them for the rest of the process."""

import logging
from pathlib import Path
from threading import Lock
from typing import Any

from coensemble._tables.encoders._encoder import (
    CHOOSE_ANOTHER,
    Announce,
    Encoder,
    EncoderUnavailable,
    Modality,
    reason,
)
from coensemble._tables.encoders._files import SAFETENSORS, Files, in_folder, require_extra
from coensemble._tables.encoders._hub import fetch
from coensemble._tables.encoders._networks import PictureNetwork, TextNetwork
from coensemble._utils.errors import InputError

logger = logging.getLogger("coensemble.encoders")

_DEFAULTS = {"text": "Xenova/all-MiniLM-L6-v2", "picture": "facebook/dinov2-small"}
_REVISIONS = {
    _DEFAULTS["text"]: "751bff37182d3f1213fa05d7196b954e230abad9",
    _DEFAULTS["picture"]: "ed25f3a31f01632728cabb09d1542f84ab7b0056",
}
# Loaded networks by checksum. They hold the weights, so later changes on disk cannot reach them.
_loaded: dict[str, Any] = {}
_lock = Lock()


def find_encoder(choice: str | None, modality: Modality, announce: Announce) -> Encoder:
    """Return the encoder with a name on the hub or in a folder; for None, the default one.

    `announce` is given one line before a download. Raises `EncoderUnavailable` if the download
    fails, `InputError` if `choice` is no usable encoder, and `RunError` if an extra is missing.
    """
    if modality == "picture":
        require_extra(modality, SAFETENSORS)
    if choice and (folder := Path(choice).expanduser()).is_dir():
        name, revision, files = str(folder.absolute()), "", in_folder(folder, modality)[0]
    else:
        name = _DEFAULTS[modality] if choice is None else choice
        files, revision = fetch(name, _REVISIONS.get(name), modality, announce)
    checksum = files.checksum()
    return Encoder(name, revision, checksum, _load(files, checksum, modality).width)


def require_encoder(
    encoder: Encoder, modality: Modality, folder: str | None, announce: Announce
) -> None:
    """Find exactly the weights that a model was fitted with: in `folder`, or where they came from.

    Raises `EncoderUnavailable` if they are missing, and `InputError` if what is found differs.
    """
    if folder is None and encoder.checksum in _loaded:
        return
    if folder is None and encoder.revision:
        found = [fetch(encoder.name, encoder.revision, modality, announce)[0]]
    else:
        path = Path(encoder.name if folder is None else folder).expanduser()
        if not path.is_dir():
            raise (EncoderUnavailable if folder is None else InputError)(
                f"The model needs the {modality} encoder {encoder.name}, but there is no folder "
                f"{path}. Give a copy of it with --encoder FOLDER."
            )
        found = in_folder(path, modality)
    files = next((each for each in found if each.checksum() == encoder.checksum), None)
    if files is None:
        revision = f"revision {encoder.revision}, " if encoder.revision else ""
        raise InputError(
            f"The model was fitted with the {modality} encoder {encoder.name} ({revision}checksum "
            f"{encoder.checksum[:12]}), but the files in {found[0].folder} differ from it. "
            "Give a copy of that encoder with --encoder FOLDER."
        )
    _load(files, encoder.checksum, modality)


def network_of(encoder: Encoder, modality: Modality) -> Any:
    """Return an encoder's loaded network, finding its weights first if need be."""
    require_encoder(encoder, modality, None, logger.warning)
    return _loaded[encoder.checksum]


def _load(files: Files, checksum: str, modality: Modality) -> Any:
    """Return the network in these files, which is loaded only once."""
    require_extra(modality, files.weights.name)
    with _lock:
        if checksum not in _loaded:
            try:
                _loaded[checksum] = (TextNetwork if modality == "text" else PictureNetwork)(files)
            except (ImportError, MemoryError):
                raise
            except Exception as error:  # onnxruntime and tokenizers raise nothing narrower
                raise InputError(
                    f"The files in {files.folder} cannot be run as a {modality} encoder "
                    f"({reason(error)}). {CHOOSE_ANOTHER}"
                ) from error
        return _loaded[checksum]
