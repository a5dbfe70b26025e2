"""Rendering the report."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from coensemble._evidence.report._sentences import (
    UNFAMILIAR_SHARE,
    accuracy_sentence,
    amount,
    checks_needed,
    figure_of,
    gain_sentence,
    headline,
    percent,
    values_sentence,
    warning_sentences,
)

# Okabe and Ito's colours, which people with colour blindness can tell apart, and four more.
_COLORS = [
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#8c6d31"),
    *("#6a3d9a", "#a6b800", "#17202a", "#b2182b"),
]
_OTHER_COLOR = "#aab2bd"
_RANGE_COLORS = ["#440154", "#3b528b", "#21918c", "#5ec962", "#d8b800"]


@dataclass(frozen=True)
class Part:
    """What a report shows of one target: its summary, a map, the main columns, rows to label."""

    summary: dict[str, Any]
    target: Any
    row_names: Sequence[Any] | None
    points: list[list[Any]]
    importances: list[dict[str, Any]]
    suggestions: list[int]
    #: The main cells of a row, by its position.
    contents: Callable[[int], dict[str, Any]]


@cache
def _templates() -> Any:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader("coensemble._evidence.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["percent"] = percent
    environment.filters["amount"] = amount
    environment.filters["number"] = "{:,}".format
    environment.filters["short"] = lambda text, n=60: _shorten(text, n)
    return environment


def _shorten(value: Any, n: int) -> str:
    text = ", ".join(map(str, value)) or "no tag" if isinstance(value, list) else str(value)
    return text if len(text) <= n else f"{text[: n - 1]}…"


def _verdict(summary: dict[str, Any], row_names: Sequence[Any] | None) -> dict[str, Any]:
    return {
        "summary": summary,
        "accuracy": accuracy_sentence(summary),
        "figure": figure_of(summary),
        "checks_needed": checks_needed(summary),
        "gain": gain_sentence(summary),
        "is_numbers": "error" in summary,
        "headline": headline(summary),
        "values": values_sentence(summary) if "error" in summary else "",
        "warnings": warning_sentences(summary, row_names),
    }


def fragment(summary: dict[str, Any]) -> str:
    """The verdict and the classes, as HTML for a notebook."""
    return _templates().get_template("notebook.html").render(_verdict(summary, None))


def _about_classes(summary: dict[str, Any]) -> dict[str, Any]:
    classes = summary["classes"]
    commonest = sorted(
        range(len(classes)), key=lambda k: -classes[k]["given"] - classes[k]["filled"]
    )
    totals = [0] * len(classes)
    for truth, _, count in summary.get("confusion", []):
        totals[truth] += count
    mistakes = [each for each in summary.get("confusion", []) if each[0] != each[1]]
    return {
        "colors": dict(zip(commonest, _COLORS, strict=False)),
        "by_size": [classes[k] for k in commonest],
        "mistakes": sorted(mistakes, key=lambda each: -each[2]),
        "totals": totals,
    }


def _render(part: Part) -> str:
    summary, names = part.summary, part.row_names
    ranges = {"colors": dict(enumerate(_RANGE_COLORS))}
    return (
        _templates()
        .get_template("target.html")
        .render(
            _verdict(summary, names) | (ranges if "error" in summary else _about_classes(summary)),
            details=part,
            target=part.target,
            row=lambda position: position if names is None else names[position],
            unfamiliar_share=UNFAMILIAR_SHARE,
            other_color=_OTHER_COLOR,
        )
    )


def page(parts: list[Part]) -> str:
    """Return one page with the report of each target."""
    targets = [part.target for part in parts if part.target is not None]
    return (
        _templates().get_template("report.html").render(targets=targets, parts=map(_render, parts))
    )
