"""The options that several commands share, grouped by what they are about."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Reading:
    table: Path
    sheet: str | None
    encoding: str | None
    decimal: str | None
    day_first: bool | None


@dataclass(frozen=True)
class Labeling:
    target: str
    unlabeled: Path | None
    no_label: list[str]
    keep_case: bool
    task: str | None
    answers: list[Path] = field(default_factory=list)
    classes: list[str] = field(default_factory=list)
    #: The file of the review page. Its answers and its classes replace any others.
    own_answers: Path | None = None


@dataclass(frozen=True)
class Learning:
    seconds: float
    seed: int
    jobs: int
    kinds: list[str]
    ignore: list[str]
    group: str | None
    time_column: str | None
    encoder: str | None = None
    supervised_only: bool = False
    metric: str = "accuracy"
    trials: int | None = None
    candidates: list[str] | None = None
    checkpoint: Path | None = None
    recipe: str = "default"
    networks: bool = False
