"""The verdicts, worded once for the terminal, the notebook and the report."""

from collections.abc import Sequence
from typing import Any

from coensemble._evidence._sampling import CHECKS_WANTED, MORE_ANSWERS
from coensemble._utils.spelling import listing

#: Below this share, unfamiliar rows are ordinary outliers and not worth a warning.
UNFAMILIAR_SHARE = 0.02

_METRICS = {
    "balanced_accuracy": "balanced accuracy",
    "f1_macro": "macro F1",
    "log_loss": "log loss",
    "roc_auc": "ROC AUC",
}
_AFTER_HARM = {
    "semi-supervised": "The result still uses them, because its probabilities were better.",
    "blend": "The result mixes both kinds of model, which gave the best probabilities.",
    "supervised": "So the result does without them.",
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


def figure_of(summary: dict[str, Any]) -> dict[str, Any]:
    """Return the accuracy, or for numbers the error."""
    return summary.get("accuracy") or summary["error"]


def checks_needed(summary: dict[str, Any]) -> int:
    """Return how many more rows drawn at random would give a figure; 0 if there is one."""
    if figure_of(summary)["verdict"] != "unknown":
        return 0
    return max(CHECKS_WANTED - summary.get("labels", {}).get("random", 0), 10)


def _unknown_sentence(summary: dict[str, Any]) -> str:
    if summary["warnings"]["skewed_sample"]:
        cause = "the labeled rows are not a random sample of the table"
    elif summary.get("labels", {}).get("chosen"):
        cause = "rows that were chosen for being hard say little about the rest"
    else:
        cause = "there are too few labels to tell"
    remedy = f" Label {checks_needed(summary)} random rows to find out."
    return f"The accuracy is unknown: {cause}.{remedy * bool(summary['rows']['unlabeled'])}"


def _error_sentence(error: dict[str, Any]) -> str:
    low, high = map(amount, error["interval"])
    figure = f"{amount(error['estimate'])} (RMSE; 90% interval: {low} to {high})"
    guessing = f"always naming the mean gives {amount(error['guessing'])}"
    if error["verdict"] == "no_better_than_guessing":
        return f"The model is no better than guessing: its typical error is {figure}; {guessing}."
    return f"The typical error is about {figure}; {guessing}."


def accuracy_sentence(summary: dict[str, Any]) -> str:
    if (figure := figure_of(summary))["verdict"] == "unknown":
        return _unknown_sentence(summary)
    sentence = _error_sentence(figure) if "error" in summary else _classes_sentence(summary)
    return sentence + " That is for groups that have no label." * summary.get("grouped", False)


def _classes_sentence(summary: dict[str, Any]) -> str:
    accuracy = summary["accuracy"]
    low, high = map(percent, accuracy["interval"])
    figure = f"{percent(accuracy['estimate'])} (90% interval: {low} to {high})"
    guessing = f"always naming the commonest class gives {percent(accuracy['guessing'])}"
    what = "the filled labels" if summary["rows"]["unlabeled"] else "the model"
    metric, score = _METRICS.get(summary["metric"]["name"]), summary["metric"]["score"]
    asked = f"On held-out labels the {metric} is {score:.2f}. " if metric else ""
    if accuracy["verdict"] == "no_better_than_guessing":
        return f"{asked}The model is no better than guessing: its accuracy is {figure}; {guessing}."
    sentence = f"{asked}The accuracy of {what} is about {figure}"
    if accuracy["guessing"] < accuracy["interval"][0] or (accuracy.get("auc") or 0) < 0.55:
        return f"{sentence}."
    ranking = f"the model does tell the classes apart (AUC {accuracy['auc']:.2f})"
    return f"{sentence}; {guessing}, but {ranking}."


def advice_sentence(summary: dict[str, Any]) -> str:
    """Return whether to go on with a labelling loop; empty if that is unknown."""
    progress = summary["progress"]
    if progress["gain"] is None:
        return ""
    gain = f"lower the typical error by about {amount(progress['gain'])}"
    if "accuracy" in summary:
        points = 100 * progress["gain"]
        gain = f"add about {points:.1f} points" if points >= 0.1 else "add next to nothing"
    advice = "Worth going on" if progress["advice"] == "go_on" else "A good place to stop"
    return f"{advice}: {MORE_ANSWERS} more answers would {gain}."


def progress_sentence(summary: dict[str, Any]) -> str:
    """Return where a labelling loop stands."""
    if n_checks := summary["progress"]["checks_needed"]:
        rows = "1 more random row has" if n_checks == 1 else f"{n_checks} more random rows have"
        return f"The accuracy will be known once {rows} an answer; they are among those asked."
    return f"{accuracy_sentence(summary)} {advice_sentence(summary)}".strip()


def gain_sentence(summary: dict[str, Any]) -> str:
    gain = summary["gain"]
    if gain["verdict"] == "unused":
        return "No unlabeled rows were used for learning."
    if gain["verdict"] == "unknown":
        return "What the unlabeled rows gained cannot be measured here."
    low, high = (f"{100 * bound:+.1f}" for bound in gain["interval"])
    figure = f"{100 * gain['estimate']:+.1f} points of accuracy (90% interval: {low} to {high})"
    if "error" in summary:
        most, least = (f"{-bound:+.1%}" for bound in gain["interval"])
        figure = f"{-gain['estimate']:+.1%} in error (90% interval: {least} to {most})"
    if gain["verdict"] == "hurt":
        return (
            f"Models that use the unlabeled rows did worse: {figure}. {_AFTER_HARM[gain['kept']]}"
        )
    verdict = "helped" if gain["verdict"] == "helped" else "made no clear difference"
    return f"The unlabeled rows {verdict}: {figure}."


def warning_sentences(summary: dict[str, Any], row_names: Sequence[Any] | None = None) -> list[str]:
    def rows(positions: list[int]) -> str:
        names = [i if row_names is None else row_names[i] for i in positions[:5]]
        return f"row{'s' * (len(names) > 1)} {listing(names)}"

    warnings, sentences = summary["warnings"], []
    if figure_of(summary)["verdict"] == "unknown" and "error" not in summary:
        sentences.append("Until the accuracy is known, a confidence only ranks the rows.")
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
