"""The summary of a loop that has no model yet."""

from collections import Counter
from typing import Any

from coensemble._evidence import ORIGINS, no_estimate, no_positives
from coensemble.auto._prepare import EncodedTable
from coensemble.labeling._answers import Answers


def summary_without_model(answers: Answers, table: EncodedTable) -> dict[str, Any]:
    """Return every entry of a model's summary, with nothing estimated."""
    labeled = answers.labeled.values()
    origins, given = Counter(each.origin for each in labeled), answers.counts
    summary: dict[str, Any] = {"task": "regression", "error": no_estimate(), "held_out": []}
    summary["values"] = {"given": None, "filled": None}
    if not answers.is_numbers:
        unknown = dict.fromkeys(["share", "share_interval", "recall", "precision"])
        classes = answers.classes.tolist()
        summary = {
            "task": "classification",
            "accuracy": no_estimate(),
            "classes": [{"name": k, "given": given[k], "filled": 0, **unknown} for k in classes],
            "metric": {"name": "accuracy", "score": None},
            "confusion": [],
            "coverage": [],
        }
    if answers.is_tags:
        summary = {"task": "tags", "f1": no_estimate(), "classes": summary["classes"]}
    if answers.positive is not None:
        summary["positive"] = no_positives(answers.positive, given[answers.positive])
    return summary | {
        "rows": {
            "labeled": len(labeled),
            "unlabeled": table.X.shape[0] - len(labeled),
            "unlabeled_learned_from": 0,
            "held_out": 0,
        },
        "labels": {origin: origins[origin] for origin in ORIGINS} | {"representative": 0},
        "gain": {"verdict": "unknown", "estimate": None, "interval": None, "kept": "supervised"},
        "warnings": {
            "suspect_labels": [],
            "unfamiliar_share": 0.0,
            "unfamiliar_rows": [],
            "skewed_sample": None,
        },
        "columns": table.describe_columns(),
        "encoders": table.encoder_names,
        "fallbacks": table.fallbacks,
        "timings": {},
        **{name: [] for name in ("members", "trials", "skipped", "notes")},
        **dict.fromkeys(["cut_short", "interrupted", "distilled", "grouped"], False),
    }
