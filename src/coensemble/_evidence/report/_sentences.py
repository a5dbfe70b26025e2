"""The verdicts, worded once for the terminal, the notebook and the report."""

from collections.abc import Callable, Sequence
from typing import Any

from coensemble._evidence._estimates import ENOUGH_LABELS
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
    """Return the accuracy, the error of numbers, or the F1 of tags."""
    return summary.get("accuracy") or summary.get("f1") or summary["error"]


def headline(summary: dict[str, Any]) -> str:
    """Return the main figure in a word or two; empty if there is none."""
    if (estimate := figure_of(summary)["estimate"]) is None:
        return ""
    if positive := summary.get("positive"):
        return f"{percent(positive['recall']['estimate'])} found" if positive["recall"] else ""
    if "error" in summary:
        return f"± {amount(estimate)}"
    return f"F1 {percent(estimate)}" if "f1" in summary else f"{percent(estimate)} right"


def checks_needed(summary: dict[str, Any]) -> int:
    """Return how many more rows drawn at random would give a figure; 0 if there is one."""
    if figure_of(summary)["verdict"] != "unknown":
        return 0
    return max(CHECKS_WANTED - summary.get("labels", {}).get("random", 0), 10)


def _unknown_sentence(summary: dict[str, Any]) -> str:
    if _only_positives_sentence(summary):
        cause = "no row has been checked at random"
    elif summary["warnings"]["skewed_sample"]:
        cause = "the labeled rows are not a random sample of the table"
    elif summary.get("labels", {}).get("chosen"):
        cause = "rows that were chosen for being hard say little about the rest"
    else:
        cause = "there are too few labels to tell"
    what = "Precision and recall are" if "positive" in summary else "The accuracy is"
    remedy = f" Label {checks_needed(summary)} random rows to find out."
    return f"{what} unknown: {cause}.{remedy * bool(summary['rows']['unlabeled'])}"


def _error_sentence(error: dict[str, Any]) -> str:
    low, high = map(amount, error["interval"])
    figure = f"{amount(error['estimate'])} (RMSE; 90% interval: {low} to {high})"
    guessing = f"always naming the mean gives {amount(error['guessing'])}"
    if error["verdict"] == "no_better_than_guessing":
        return f"The model is no better than guessing: its typical error is {figure}; {guessing}."
    return f"The typical error is about {figure}; {guessing}."


def _about(figure: dict[str, Any], spell: Callable[[Any], str] = "{:,.0f}".format) -> str:
    return f"about {spell(figure['estimate'])} ({' to '.join(map(spell, figure['interval']))})"


def _only_positives_sentence(summary: dict[str, Any]) -> str:
    positive = summary.get("positive")
    if not positive or not 0 < positive["given"] == summary["rows"]["labeled"]:
        return ""
    sentence = f"Only {positive['name']!r} has labels, so every {positive['other']!r} is a guess. "
    if (count := positive["if_typical"]) is None:
        return sentence
    share = percent(count["estimate"] / summary["rows"]["unlabeled"])
    return (
        f"{sentence}If the labeled rows are typical of their class, it has {_about(count)} more "
        f"rows, or {share} of the rest; whether they are typical cannot be seen. "
    )


def _positive_sentence(positive: dict[str, Any]) -> str:
    name, precision = repr(positive["name"]), positive["precision"]
    missed = f"{_about(positive['missed'])} are still unfound. Ranges are 90% intervals."
    if precision is None:
        return f"No row is likely enough to be {name}; {missed}"
    return (
        f"The precision of {name} is {_about(precision, percent)} and its recall "
        f"{_about(positive['recall'], percent)}. Beside the {positive['filled']:,} rows that got "
        f"this label, {missed}"
    )


def _tags_sentence(f1: dict[str, Any]) -> str:
    low, high = map(percent, f1["interval"])
    figure = f"micro F1 of about {percent(f1['estimate'])} (90% interval: {low} to {high})"
    guessing = f"giving every row the same tags reaches {percent(f1['guessing'])}"
    if f1["verdict"] == "no_better_than_guessing":
        return f"The model is no better than guessing: it has a {figure}; {guessing}."
    return f"The tags have a {figure}; {guessing}."


def _search_sentence(summary: dict[str, Any]) -> str:
    """Return how much of a positive class the answers have found, and whether to go on."""
    positive, progress = summary["positive"], summary["progress"]
    if progress["found"] is None:
        return (
            f"The recall shows after {ENOUGH_LABELS} chosen rows, once one is {positive['name']!r}."
        )
    aim = f"your target of {percent(progress['recall'])}"
    advice = (
        f"That has probably reached {aim}."
        if progress["advice"] == "stop"
        else f"Go on to be sure of {aim}."
    )
    return (
        f"The {positive['given']:,} rows labeled {positive['name']!r} are "
        f"{_about(progress['found'], percent)} of all; {_about(progress['unfound'])} are unfound. "
        f"{advice}"
    )


def accuracy_sentence(summary: dict[str, Any]) -> str:
    figure, positive = figure_of(summary), summary.get("positive", {})
    if figure["verdict"] == "unknown":
        return _only_positives_sentence(summary) + _unknown_sentence(summary)
    if positive.get("recall"):
        sentence = _positive_sentence(positive)
    elif "f1" in summary:
        sentence = _tags_sentence(figure)
    else:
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
    if "recall" in progress:
        return _search_sentence(summary)
    if progress["gain"] is None:
        return ""
    gain = f"lower the typical error by about {amount(progress['gain'])}"
    if "error" not in summary:
        points = 100 * progress["gain"]
        gain = f"add about {points:.1f} points" if points >= 0.1 else "add next to nothing"
    advice = "Worth going on" if progress["advice"] == "go_on" else "A good place to stop"
    return f"{advice}: {MORE_ANSWERS} more answers would {gain}."


def progress_sentence(summary: dict[str, Any]) -> str:
    """Return where a labelling loop stands."""
    if n_checks := summary["progress"]["checks_needed"]:
        rows = "1 more random row has" if n_checks == 1 else f"{n_checks} more random rows have"
        return f"The accuracy will be known once {rows} an answer; they are among those asked."
    if "positive" in summary:
        return advice_sentence(summary)
    return f"{accuracy_sentence(summary)} {advice_sentence(summary)}".strip()


def gain_sentence(summary: dict[str, Any]) -> str:
    gain = summary["gain"]
    if gain["verdict"] == "unused":
        return "No unlabeled rows were used for learning."
    if gain["verdict"] == "unknown":
        return "What the unlabeled rows gained cannot be measured here."
    low, high = (f"{100 * bound:+.1f}" for bound in gain["interval"])
    measure = "F1" if "f1" in summary else "accuracy"
    figure = f"{100 * gain['estimate']:+.1f} points of {measure} (90% interval: {low} to {high})"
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
