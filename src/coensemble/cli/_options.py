"""The options that several commands share, grouped by what they are about."""

import csv
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from coensemble._utils.checks import check_option, check_share
from coensemble._utils.errors import InputError
from coensemble._utils.spelling import listing, name_key


@dataclass(frozen=True)
class Reading:
    table: Path
    sheet: str | None
    encoding: str | None
    decimal: str | None
    day_first: bool | None


@dataclass(frozen=True)
class Labeling:
    """What the user has said about one target."""

    target: str
    unlabeled: Path | None
    no_label: list[str]
    keep_case: bool
    task: str | None
    answers: list[Path] = field(default_factory=list)
    classes: list[str] = field(default_factory=list)
    #: The file of the review page. Its answers and its classes replace any others.
    own_answers: Path | None = None
    positive: str | None = None
    #: What stands between the tags of a cell, if the target is tags.
    tags: str | None = None
    recall: float | None = None
    #: The options that were given for several targets at once, and hold for those that they suit.
    shared: tuple[str, ...] = ()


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


def _names_in(lists: list[str]) -> list[str]:
    """Return the names in lists such as `a,b` or `a,"b, c"`."""
    names = (name.strip() for row in csv.reader(lists, skipinitialspace=True) for name in row)
    return list(dict.fromkeys(filter(None, names)))


def for_targets(
    targets: list[str], common: Labeling, **options: list[str] | None
) -> list[Labeling]:
    """Return `common` for each target, with those `options` that are for it.

    A value is for all targets, or starts with the name of one and `=`.
    """
    by_key = {name_key(name): name for name in targets}
    labelings = []
    for key, target in by_key.items():
        found: dict[str, Any] = {"shared": ()}
        for option, values in options.items():
            parts = [(*value.partition("="), value) for value in values or []]
            own = [rest for name, equals, rest, _ in parts if equals and name_key(name) == key]
            bare = [v for name, equals, _, v in parts if not equals or name_key(name) not in by_key]
            if option == "classes":
                if bare and len(by_key) > 1:
                    raise InputError(
                        f"Say which target has these classes: --classes {target}={bare[0]}"
                    )
                found[option] = _names_in([*own, *bare])
            elif len(set(own or bare)) > 1:
                raise InputError(
                    f"--{option} is given twice for {target!r}: {listing(own or bare)}."
                )
            elif own or bare:
                found[option] = (own or bare)[0]
                found["shared"] += (option,) * (not own and len(by_key) > 1)
        labelings.append(replace(common, target=target, **found))
    for each in labelings:
        check_labeling(each)
    if common.recall is not None and not options.get("positive"):
        raise InputError("--recall is the share of a class to find; name that with --positive.")
    return labelings


def check_labeling(labeling: Labeling) -> None:
    """Refuse options that contradict each other."""
    check_option(labeling.task, "--task", [None, "classification", "regression"])
    own = {k: getattr(labeling, k) for k in ("tags", "positive") if k not in labeling.shared}
    if labeling.tags == "" or any(map(str.isalnum, labeling.tags or "")):
        raise InputError(
            f'--tags takes the mark between two tags, such as ";"; got {labeling.tags!r}.'
        )
    if labeling.positive is not None and not labeling.positive.strip():
        raise InputError("--positive needs the name of a class.")
    if own.get("tags") and own.get("positive"):
        raise InputError(
            "--positive is for a target of classes, and --tags for one of tags; use one of them."
        )
    if own.get("tags") and labeling.task and "task" not in labeling.shared:
        raise InputError(
            f"--tags and --task {labeling.task} contradict each other; leave --task out."
        )
    if own.get("positive") and labeling.task == "regression":
        raise InputError("--positive is for classes, but --task is regression.")
    if labeling.recall is not None:
        check_share(labeling.recall, "--recall")
