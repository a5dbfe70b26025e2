"""What the user wants written."""

from collections.abc import Collection
from dataclasses import dataclass

from coensemble._utils.errors import InputError

_KINDS = {"classification": "classes", "regression": "numbers", "tags": "tags"}


@dataclass(frozen=True)
class Filling:
    """What the user wants in the new cells."""

    min_confidence: float | None = None
    max_error: float | None = None
    probabilities: bool = False
    sets: float | None = None
    interval: float | None = None
    explain: bool = False

    def __post_init__(self) -> None:
        shares = {"--max-error": self.max_error, "--sets": self.sets, "--interval": self.interval}
        for option, share in shares.items():
            if share is not None and not 0 < share < 1:
                raise InputError(f"{option} must be a share between 0 and 1; got {share:g}.")

    @property
    def abstains(self) -> bool:
        return self.min_confidence is not None or self.max_error is not None

    def check_for(self, tasks: Collection[str]) -> None:
        """Refuse an option that none of the targets, which have these `tasks`, can take."""
        kinds = " and ".join(dict.fromkeys(map(_KINDS.__getitem__, tasks)))
        if set(tasks) == {"regression"} and (self.abstains or self.probabilities or self.sets):
            raise InputError(
                "The target is read as numbers, and --min-confidence, --max-error, --sets and "
                "--probabilities are for classes. Use --interval instead."
            )
        if self.sets is not None and "classification" not in tasks:
            raise InputError(f"The target is read as {kinds}, and --sets is for classes.")
        if self.interval is not None and "regression" not in tasks:
            raise InputError(f"The target is read as {kinds}, and --interval is for numbers.")
