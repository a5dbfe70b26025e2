"""The options that several commands share, grouped by what they are about."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Reading:
    table: Path
    sheet: str | None
    decimal: str | None
    day_first: bool | None


@dataclass(frozen=True)
class Labeling:
    target: str
    unlabeled: Path | None
    no_label: list[str]
    keep_case: bool


@dataclass(frozen=True)
class Learning:
    seconds: float
    seed: int
    jobs: int
    kinds: list[str]
    ignore: list[str]
    group: str | None
    time_column: str | None
    supervised_only: bool = False
    metric: str = "accuracy"
    trials: int | None = None
    candidates: list[str] | None = None


@dataclass(frozen=True)
class Filling:
    min_confidence: float | None
    max_error: float | None
    probabilities: bool
    sets: float | None

    def __post_init__(self) -> None:
        for option, share in (("--max-error", self.max_error), ("--sets", self.sets)):
            if share is not None and not 0 < share < 1:
                raise ValueError(f"{option} must be a share between 0 and 1; got {share:g}.")

    @property
    def abstains(self) -> bool:
        return self.min_confidence is not None or self.max_error is not None
