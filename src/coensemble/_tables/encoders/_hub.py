"""Getting an encoder from the Hugging Face Hub, or from its cache on this machine."""

import json
import os
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from pathlib import Path
from threading import Thread
from typing import Any

from coensemble._tables.encoders._encoder import Announce, EncoderUnavailable, Modality
from coensemble._tables.encoders._files import (
    CONFIG,
    PREPROCESSOR,
    SAFETENSORS,
    TOKENIZER,
    Files,
    require_extra,
    variants,
)
from coensemble._utils.errors import InputError

DEFAULTS = {"text": "Xenova/all-MiniLM-L6-v2", "picture": "facebook/dinov2-small"}
_PINNED = {
    DEFAULTS["text"]: (
        "751bff37182d3f1213fa05d7196b954e230abad9",
        ["onnx/model_quantized.onnx", CONFIG, TOKENIZER],
    ),
    DEFAULTS["picture"]: (
        "ed25f3a31f01632728cabb09d1542f84ab7b0056",
        [SAFETENSORS, CONFIG, PREPROCESSOR],
    ),
}
_ANSWER_SECONDS = 3.0
# Once the hub has answered there is a network, and a slow one deserves patience.
_STALL_SECONDS = 30.0
# The client's own header lists the installed packages.
_HEADERS = {"user-agent": "coensemble"}


def fetch(
    name: str, revision: str | None, modality: Modality, announce: Announce
) -> tuple[Files, str]:
    """Return an encoder's files and their commit. Only what the cache lacks is downloaded."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub.utils import validate_repo_id

    try:
        validate_repo_id(name)
    except ValueError:
        raise InputError(_unknown(name)) from None
    if revision is None and name in _PINNED:
        revision = _PINNED[name][0]
    if listing := _recall(name, revision):
        commit, present = listing
        if files := _cached(name, commit, variants(name, present, modality)[0]):
            return files, commit

    commit, sizes = _ask(name, revision)
    names = variants(name, sizes, modality)[0]
    if names[0] == SAFETENSORS:
        require_extra(modality)
    files = _cached(name, commit, names)
    if files is None:
        megabytes = sum(sizes[each] for each in names) / 1e6
        announce(f"Downloading the {modality} encoder {name} ({megabytes:.0f} MB), once.")
        files = _download(name, commit, names)
    with suppress(OSError):
        for asked in {revision, commit}:
            _listing_file(name, asked).write_text(json.dumps([commit, names]), encoding="utf-8")
    return files, commit


def _listing_file(name: str, revision: str | None) -> Path:
    """Return where the list of an encoder's files is kept.

    The hub's cache cannot say whether a file, such as the one that declares the pooling, is
    absent from the repository or was never downloaded.
    """
    from huggingface_hub import cached_assets_path

    return cached_assets_path("coensemble", name) / f"{revision or 'main'}.json"


def _recall(name: str, revision: str | None) -> tuple[str, list[str]] | None:
    """Return an encoder's commit and the names of its files, if they are known without asking."""
    if name in _PINNED and revision == _PINNED[name][0]:
        return _PINNED[name]
    try:
        commit, names = json.loads(_listing_file(name, revision).read_bytes())
    except (OSError, ValueError):
        return None
    return commit, names


def _cached(name: str, commit: str, names: list[str]) -> Files | None:
    """Return these files if the cache has them all."""
    from huggingface_hub import try_to_load_from_cache

    paths = {each: try_to_load_from_cache(name, each, revision=commit) for each in names}
    if not all(isinstance(path, str) for path in paths.values()):
        return None
    return Files(Path(str(paths[CONFIG])).parent, names)


def _ask(name: str, revision: str | None) -> tuple[str, dict[str, int]]:
    """Return the commit that a revision stands for, and the size of each of its files."""
    from huggingface_hub import HfApi
    from huggingface_hub.errors import RepositoryNotFoundError

    def ask(_: Callable[[], None]) -> Any:
        api = HfApi(headers=_HEADERS)
        return api.model_info(name, revision=revision, files_metadata=True, timeout=_ANSWER_SECONDS)

    try:
        info = _watch(ask, _ANSWER_SECONDS)
        return info.sha, {each.rfilename: each.size or 0 for each in info.siblings}
    except Exception as error:  # the kinds depend on the HTTP library that the client uses
        # A known encoder that seems not to exist is a proxy's doing, and no mistake of the user's.
        if isinstance(error, RepositoryNotFoundError) and revision is None:
            raise InputError(_unknown(name)) from error
        raise _unavailable(name, error) from error


def _download(name: str, commit: str, names: list[str]) -> Files:
    """Download files into the cache, with a progress bar for each."""
    from huggingface_hub import hf_hub_download
    from huggingface_hub.utils import tqdm

    def download(alive: Callable[[], None]) -> Files:
        class Bar(tqdm):
            def update(self, n: float | None = 1) -> Any:
                alive()
                return super().update(n)

        paths = {
            each: hf_hub_download(name, each, revision=commit, headers=_HEADERS, tqdm_class=Bar)
            for each in names
        }
        return Files(Path(paths[CONFIG]).parent, names)

    try:
        return _watch(download, _STALL_SECONDS)
    except Exception as error:
        raise _unavailable(name, error) from error


def _watch(work: Callable[[Callable[[], None]], Any], seconds: float) -> Any:
    """Return `work(alive)`, or raise `TimeoutError` once it has not called `alive` for `seconds`.

    The client's own timeouts yield to environment variables, are multiplied by retries, and do not
    cover looking up a host. The thread is a daemon, so that one left hanging cannot delay the exit.
    """
    outcome: Future[Any] = Future()
    last_sign = time.monotonic()

    def alive() -> None:
        nonlocal last_sign
        last_sign = time.monotonic()

    def run() -> None:
        try:
            outcome.set_result(work(alive))
        except Exception as error:
            outcome.set_exception(error)

    Thread(target=run, daemon=True).start()
    while not wait([outcome], timeout=0.1).done:
        if time.monotonic() - last_sign > seconds:
            raise TimeoutError(f"no answer for {seconds:g} s")
    return outcome.result()


def _unknown(name: str) -> str:
    return (
        f"The encoder {name!r} is neither a folder nor a model that you can read on the "
        "Hugging Face Hub. Check the spelling of --encoder NAME or --encoder FOLDER."
    )


def _unavailable(name: str, error: Exception) -> EncoderUnavailable:
    reason = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
    return EncoderUnavailable(
        f"The encoder {name} could not be downloaded ({reason}). "
        "Try again with a network, or give a copy of it with --encoder FOLDER."
    )
