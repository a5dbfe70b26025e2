"""The lines that sum up a fit: how the table was read, what is doubtful, and what to do next."""

import shlex
from collections import Counter
from collections.abc import Sequence
from typing import Any

from coensemble._evidence.report import checks_needed, figure_of, values_sentence, warning_sentences
from coensemble._model.filling import UNSURE
from coensemble._utils.spelling import listing
from coensemble.cli._options import Labeling, Reading


def doubts_line(summary: dict[str, Any], counts: Counter[Any], row_numbers: Sequence[Any]) -> str:
    sentences = warning_sentences(summary, row_numbers)
    if (n := counts["unsure"]) and not checks_needed(summary):
        rows = "1 filled row has" if n == 1 else f"{n:,} filled rows have"
        sentences.insert(0, f"{rows} a confidence below {UNSURE:g}.")
    return " ".join(sentences)


def command_line(verb: str, reading: Reading, labelings: list[Labeling], *more: Any) -> str:
    """Return a command for the same table, targets and answers, as it would be typed."""
    words, first = ["coensemble", verb, reading.table], labelings[0]
    for each in labelings:
        own = {"--task": each.task, "--positive": each.positive, "--tags": each.tags}
        prefix = f"{each.target}=" if labelings[1:] else ""
        words += ["--target", each.target]
        words += [w for k, v in own.items() if v is not None for w in (k, f"{prefix}{v}")]
    options = {"--unlabeled": first.unlabeled, "--sheet": reading.sheet}
    options |= {"--encoding": reading.encoding, "--decimal": reading.decimal}
    words += [word for pair in options.items() if pair[1] for word in pair]
    words += [f"--no-label={text}" for text in first.no_label]
    if reading.day_first is not None:
        words.append("--day-first" if reading.day_first else "--month-first")
    words += [word for path in first.answers for word in ("--answers", path)]
    return shlex.join(map(str, [*words, *more]))


def next_step(targets: list[tuple[dict[str, Any], Labeling]], reading: Reading) -> str:
    """Return what to do next, from each target's summary."""
    targets, every = (
        [each for each in targets if each[0]["rows"]["unlabeled"]],
        [each for _, each in targets],
    )
    if not targets:
        return "Every row has a label. If some value means 'none', name it with --no-label."
    if n_checks := max(checks_needed(summary) for summary, _ in targets):
        name = f"checks-{len(every[0].answers) + 1}.csv"
        command = command_line("suggest", reading, every, "--random", "-n", n_checks, "-o", name)
        return f"Next: {command}, then fill that in and add --answers {name} here."
    if all(figure_of(summary)["verdict"] == "no_better_than_guessing" for summary, _ in targets):
        return "Next: check that the table's columns can tell its labels; more labels may not help."
    has_page = every[0].unlabeled is None and reading.table.exists() and len(every) == 1
    verb = "review" if has_page else "suggest"
    return f"Next, for fewer errors: {command_line(verb, reading, every)}"


def column_lines(summary: dict[str, Any]) -> list[str]:
    groups: dict[str, list[str]] = {}
    for column in summary["columns"]:
        reason = f" ({column['reason']})" if column["reason"] else ""
        groups.setdefault(column["kind"] + reason, []).append(column["name"])
    for name, encoder in summary["encoders"].items():
        groups.setdefault(f"embedded by {encoder}", []).append(name)
    return ["Columns:", *(f"  {kind}: {listing(names)}" for kind, names in groups.items())]


def target_line(summary: dict[str, Any]) -> str:
    if summary["task"] == "regression":
        return values_sentence(summary)

    def share(each: dict[str, Any]) -> str:
        if each["share"] is None:
            return str(each["name"])[:40]
        bounds = each["share_interval"]
        interval = f" ({100 * bounds[0]:.0f}-{100 * bounds[1]:.0f}%)" if bounds else ""
        return f"{str(each['name'])[:40]}: {each['share']:.0%}{interval}"

    classes = sorted(summary["classes"], key=lambda each: -(each["share"] or 0))
    kind = "tags" if summary["task"] == "tags" else "classes"
    order = "" if classes[0]["share"] is None else ", by share of the table"
    return f"{len(classes):,} {kind}{order}: {listing(map(share, classes), 10)}"
