"""The verdicts, worded once for the terminal, the notebook and the report."""

from collections.abc import Sequence
from typing import Any

from coensemble._utils.spelling import listing

#: Below this share, unfamiliar rows are ordinary outliers and not worth a warning.
UNFAMILIAR_SHARE = 0.02

_KEPT = {
    "semi-supervised": "Kept the model that uses them.",
    "blend": "Kept a blend of the models with and without them.",
    "supervised": "Kept the model that does without them.",
}


def percent(share: float | None) -> str:
    """A share in per cent that is never rounded up to certainty."""
    if share is None:
        return "\u2013"
    return f"{min(share, 0.999):.1%}" if 0.985 <= share < 1 else f"{share:.0%}"


def amount(value: float) -> str:
    """A number with three significant digits, but all those before the decimal point."""
    return f"{value:,.0f}" if 100 <= abs(value) < 1e15 else f"{value:.3g}"


def values_sentence(summary: dict[str, Any]) -> str:
    return " ".join(
        f"The {name} numbers run from {amount(found['min'])} to {amount(found['max'])}, with a "
        f"mean of {amount(found['mean'])}."
        for name, found in summary["values"].items()
        if found
    )


def _error_sentence(summary: dict[str, Any]) -> str:
    error = summary["error"]
    if error["verdict"] == "unknown":
        return "There are too few labels to tell how accurate the result is."
    low, high = map(amount, error["interval"])
    figure = f"{amount(error['estimate'])} (RMSE; 90% interval: {low} to {high})"
    guessing = f"always naming the mean gives {amount(error['guessing'])}"
    if error["verdict"] == "no_better_than_guessing":
        return f"The model is no better than guessing: its typical error is {figure}; {guessing}."
    return f"The typical error is estimated at {figure}; {guessing}."


def accuracy_sentence(summary: dict[str, Any]) -> str:
    if "error" in summary:
        return _error_sentence(summary)
    accuracy = summary["accuracy"]
    if accuracy["estimate"] is None:
        return "No accuracy can be estimated: label at least two rows of each class."
    low, high = map(percent, accuracy["interval"])
    if accuracy["verdict"] == "unknown":
        return (
            f"There are too few labels to tell how accurate the result is: anything from {low} "
            f"to {high} is plausible."
        )
    figure = f"{percent(accuracy['estimate'])} (90% interval: {low} to {high})"
    if accuracy["verdict"] == "no_better_than_guessing":
        return (
            f"The model is no better than guessing: its estimated accuracy is {figure}, and always "
            f"naming the commonest class gives {percent(accuracy['guessing'])}."
        )
    what = "the filled labels" if summary["rows"]["unlabeled"] else "the model"
    return f"The estimated accuracy of {what} is {figure}."


def gain_sentence(summary: dict[str, Any]) -> str:
    gain = summary["gain"]
    if gain["verdict"] == "unused":
        return "No unlabeled rows were used for learning."
    if gain["verdict"] == "unknown":
        return "What the unlabeled rows gained cannot be measured here."
    low, high = (f"{100 * bound:+.1f}" for bound in gain["interval"])
    verdict = {"helped": "helped", "hurt": "hurt", "unclear": "made no clear difference"}
    figure = f"{100 * gain['estimate']:+.1f} points of accuracy (90% interval: {low} to {high})"
    if "error" in summary:
        most, least = (f"{-bound:+.1%}" for bound in gain["interval"])
        figure = f"{-gain['estimate']:+.1%} in error (90% interval: {least} to {most})"
    return f"The unlabeled rows {verdict[gain['verdict']]}: {figure}. {_KEPT[gain['kept']]}"


def warning_sentences(summary: dict[str, Any], row_names: Sequence[Any] | None = None) -> list[str]:
    def rows(positions: list[int]) -> str:
        names = [i if row_names is None else row_names[i] for i in positions[:5]]
        return f"row{'s' * (len(names) > 1)} {listing(names)}"

    warnings, sentences = summary["warnings"], []
    if warnings["skewed_sample"]:
        sentences.append(
            "The labeled rows are not a random sample of the table, so the estimates are "
            "unreliable. Label some rows picked at random."
        )
    if warnings["unfamiliar_share"] >= UNFAMILIAR_SHARE:
        such_as = f", such as {rows(warnings['unfamiliar_rows'])}" * bool(
            warnings["unfamiliar_rows"]
        )
        upshot = "They may be a class that nobody labeled, and have low confidence."
        sentences.append(
            f"{percent(warnings['unfamiliar_share'])} of the unlabeled rows are unlike any labeled "
            f"row{such_as}. {'They have wide intervals.' if 'error' in summary else upshot}"
        )
    if suspects := [each["row"] for each in warnings["suspect_labels"]]:
        count = f"{len(suspects):,} given labels look" if suspects[1:] else "1 given label looks"
        sentences.append(f"{count} doubtful; check {rows(suspects)}. Nothing was changed.")
    return sentences
