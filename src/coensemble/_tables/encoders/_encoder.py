"""What a saved model knows about its encoder."""

from collections.abc import Callable
from typing import Literal

from coensemble._engines.transforms import Record
from coensemble._utils.errors import RunError

Modality = Literal["text", "picture"]
Announce = Callable[[str], None]
Progress = Callable[[int, int], None]

CHOOSE_ANOTHER = "Choose another with --encoder NAME or --encoder FOLDER."


class Encoder(Record):
    """The identity of a pretrained encoder.

    Attributes
    ----------
    name : str
        Its name on the Hugging Face Hub, or the absolute path of its folder.
    revision : str
        Its commit on the hub. Empty for a folder.
    checksum : str
        The SHA-256 over the files that decide the vectors.
    width : int
        The length of a vector.
    """

    name: str
    revision: str
    checksum: str
    width: int

    def check(self) -> None:
        if not all(isinstance(each, str) for each in (self.name, self.revision, self.checksum)):
            raise ValueError("An encoder's name, revision and checksum must be text.")
        if not isinstance(self.width, int) or self.width < 1:
            raise ValueError(f"{self.width!r} is not the width of an encoder.")


class EncoderUnavailable(RunError):
    """An encoder's weights are not on this machine, and cannot be downloaded now."""


def reason(error: Exception) -> str:
    """Return the first line of a library's error, to be quoted in a message."""
    return str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
