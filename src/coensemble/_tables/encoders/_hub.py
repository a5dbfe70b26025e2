"""Downloading an encoder from the Hugging Face Hub into the cache folder."""

from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from threading import Thread
from typing import Any
from urllib.parse import quote

from coensemble._tables.encoders._cache import cache_folder
from coensemble._tables.encoders._encoder import (
    CHOOSE_ANOTHER,
    Announce,
    EncoderUnavailable,
    Modality,
    reason,
)
from coensemble._tables.encoders._files import Files, in_folder, require_extra, variants
from coensemble._utils.errors import InputError

_ANSWER_SECONDS = 3.0
# The client's own header lists the installed packages.
_HEADERS = {"user-agent": "coensemble"}


def fetch(
    name: str, revision: str | None, modality: Modality, announce: Announce
) -> tuple[Files, str]:
    """Return an encoder's files and their commit. The hub is asked only if they are not here."""
    here = _folder(name, revision or "")
    for folder in [here] if revision else sorted(here.parent.glob(f"{here.name}*")):
        with suppress(InputError):  # the download was interrupted
            return in_folder(folder, modality)[0], folder.name.partition("@")[2]

    from huggingface_hub import hf_hub_download

    commit, sizes = _ask(name, revision)
    files = Files(_folder(name, commit), variants(name, sizes.__contains__, modality)[0])
    require_extra(modality, files.weights.name)
    megabytes = sum(sizes[each] for each in files.names) / 1e6
    announce(f"Downloading the {modality} encoder {name} ({megabytes:.0f} MB), once.")
    try:
        # The weights come last, so a folder that has them is complete.
        for each in reversed(files.names):
            hf_hub_download(name, each, revision=commit, local_dir=files.folder, headers=_HEADERS)
    except Exception as error:  # the kinds depend on the HTTP library that the client uses
        raise _unavailable(name, error) from error
    return files, commit


def _folder(name: str, commit: str) -> Path:
    # Both may come from a model file, and must not lead out of the cache.
    parts = (quote(each.replace("/", "--"), safe="") for each in (name, commit))
    return cache_folder() / "encoders" / "@".join(parts)


def _ask(name: str, revision: str | None) -> tuple[str, dict[str, int]]:
    """Return the commit that a revision stands for, and the size of each of its files."""
    from huggingface_hub import HfApi
    from huggingface_hub.errors import HFValidationError, RepositoryNotFoundError

    answer: Future[Any] = Future()

    def ask() -> None:
        try:
            api = HfApi(headers=_HEADERS)
            answer.set_result(api.model_info(name, revision=revision, files_metadata=True))
        except Exception as error:
            answer.set_exception(error)

    # The client's timeout does not cover looking up a host. A daemon cannot delay the exit.
    Thread(target=ask, daemon=True).start()
    try:
        info = answer.result(_ANSWER_SECONDS)
        return info.sha, {each.rfilename: each.size or 0 for each in info.siblings}
    except Exception as error:
        # An encoder whose revision is known did exist, so its absence is no mistake of the user's.
        if isinstance(error, HFValidationError | RepositoryNotFoundError) and not revision:
            raise InputError(
                f"The encoder {name!r} is neither a folder nor a model that you can read on the "
                f"Hugging Face Hub. {CHOOSE_ANOTHER}"
            ) from error
        raise _unavailable(name, error) from error


def _unavailable(name: str, error: Exception) -> EncoderUnavailable:
    why = "the hub does not answer" if isinstance(error, TimeoutError) else reason(error)
    return EncoderUnavailable(
        f"The encoder {name} could not be downloaded ({why}). "
        "Try again later, or give a copy of it with --encoder FOLDER."
    )
