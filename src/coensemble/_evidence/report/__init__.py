"""A fit's summary in words and as a page. It reads plain data only."""

from coensemble._evidence.report._page import Part, fragment, page
from coensemble._evidence.report._sentences import (
    accuracy_sentence,
    advice_sentence,
    amount,
    checks_needed,
    figure_of,
    gain_sentence,
    percent,
    progress_sentence,
    values_sentence,
    warning_sentences,
)

__all__ = [
    "Part",
    "accuracy_sentence",
    "advice_sentence",
    "amount",
    "checks_needed",
    "figure_of",
    "fragment",
    "gain_sentence",
    "page",
    "percent",
    "progress_sentence",
    "values_sentence",
    "warning_sentences",
]
