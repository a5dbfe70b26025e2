"""The last lines of a command: what is doubtful, and what to do next."""

import shlex
from collections import Counter
from collections.abc import Sequence
from typing import Any

from coensemble._evidence.report import checks_needed, figure_of, warning_sentences
from coensemble._model.filling import UNSURE
from coensemble.cli._options import Labeling, Reading


def doubts_line(summary: dict[str, Any], counts: Counter[Any], row_numbers: Sequence[Any]) -> str:
    sentences = warning_sentences(summary, row_numbers)
    if (n := counts["unsure"]) and not checks_needed(summary):
        rows = "1 filled row has" if n == 1 else f"{n:,} filled rows have"
        sentences.insert(0, f"{rows} a confidence below {UNSURE:g}.")
    return " ".join(sentences)


def command_line(verb: str, reading: Reading, labeling: Labeling, *more: Any) -> str:
    """Return a command for the same table, target and answers, as it would be typed."""
    words = ["coensemble", verb, reading.table, "--target", labeling.target]
    options = {"--unlabeled": labeling.unlabeled, "--sheet": reading.sheet, "--task": labeling.task}
    options |= {"--encoding": reading.encoding, "--decimal": reading.decimal}
    words += [word for pair in options.items() if pair[1] for word in pair]
    words += [f"--no-label={text}" for text in labeling.no_label]
    if reading.day_first is not None:
        words.append("--day-first" if reading.day_first else "--month-first")
    words += [word for path in labeling.answers for word in ("--answers", path)]
    return shlex.join(map(str, [*words, *more]))


def next_step(summary: dict[str, Any], reading: Reading, labeling: Labeling) -> str:
    if summary["rows"]["unlabeled"] == 0:
        return "Every row has a label. If some value means 'none', name it with --no-label."
    if n_checks := checks_needed(summary):
        name = f"checks-{len(labeling.answers) + 1}.csv"
        command = command_line("suggest", reading, labeling, "--random", "-n", n_checks, "-o", name)
        return f"Next: {command}, then fill that in and add --answers {name} here."
    if figure_of(summary)["verdict"] == "no_better_than_guessing":
        return "Next: check that the table's columns can tell its labels; more labels may not help."
    verb = "review" if labeling.unlabeled is None and reading.table.exists() else "suggest"
    return f"Next, for fewer errors: {command_line(verb, reading, labeling)}"
