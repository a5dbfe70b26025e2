"""What a fit found, as plain data."""

from typing import Any

import numpy as np

from coensemble._typing import Array
from coensemble.auto._assemble import Assembly, hold_out
from coensemble.auto._metrics import METRICS
from coensemble.auto._prepare import Prepared
from coensemble.auto._search import Outcome
from coensemble.evidence import (
    HeldOut,
    class_results,
    estimate_accuracy,
    estimate_gain,
    sampling_p_value,
    suspect_labels,
)

_LISTED_ROWS = 1000
# A random sample is mistaken for a skewed one in at most this share of tables.
_FALSE_ALARMS = 0.005


def plain(value: Any) -> Any:
    """A label as a value that JSON can hold."""
    value = value.item() if isinstance(value, np.generic) else value
    return value if isinstance(value, str | int | float) else str(value)


def summarize(
    prepared: Prepared,
    outcome: Outcome,
    assembly: Assembly,
    filled_proba: Array,
    curve: tuple[Array, ...],
    metric: str,
) -> dict[str, Any]:
    problem, held = prepared.problem, assembly.held_out
    n_labeled, n_filled, n_classes = len(problem.y), len(filled_proba), problem.n_classes
    given = np.bincount(problem.y)
    filled = np.bincount(assembly.predictor.decide(filled_proba), minlength=n_classes)
    weights = outcome.final.weights[-1]
    score = None
    if len(held.y):
        weight = problem.weight[problem.scored]
        score = float(METRICS[metric].score(held.y, held.proba, held.predicted, weight))
    pairs, counts = np.unique(np.c_[held.y, held.predicted], axis=0, return_counts=True)
    return {
        "rows": {
            "labeled": n_labeled,
            "unlabeled": n_filled,
            "unlabeled_learned_from": problem.n_rows - n_labeled,
            "held_out": len(held.y),
        },
        # Good and Turing: classes with one label tell how much of the table has classes with none.
        "accuracy": estimate_accuracy(held, n_filled, unseen=(given == 1).sum() / n_labeled),
        "metric": {"name": metric, "score": score},
        "gain": _gain(prepared, outcome, metric, n_filled),
        "classes": [
            {"name": plain(name), "given": int(given[k]), "filled": int(filled[k]), **result}
            for k, (name, result) in enumerate(
                zip(problem.classes, class_results(held, given, filled_proba), strict=True)
            )
        ],
        "confusion": np.c_[pairs, counts].tolist(),
        "coverage": [
            {"min_confidence": threshold, "coverage": share, "accuracy": 1 - error}
            for threshold, share, error in np.column_stack(curve)[::5].tolist()
        ],
        "warnings": _warnings(prepared, assembly, held),
        "columns": [{"name": c.name, "kind": c.kind, "reason": c.reason} for c in prepared.columns],
        "members": [
            {
                "name": repr(outcome.finished[j].candidate),
                "weight": float(weights[j]),
                "uses_unlabeled": outcome.finished[j].candidate.uses_unlabeled,
                "loss": outcome.finished[j].loss,
            }
            for j in np.argsort(-weights, kind="stable")[: np.count_nonzero(weights)]
        ],
        "trials": [
            {
                "name": repr(trial.candidate),
                "status": trial.status,
                "reason": trial.reason,
                "loss": trial.loss,
                "seconds": trial.seconds,
            }
            for trial in outcome.trials
        ],
        "cut_short": outcome.cut_short,
    }


def _gain(prepared: Prepared, outcome: Outcome, metric: str, n_filled: int) -> dict[str, Any]:
    uses = np.array([trial.candidate.uses_unlabeled for trial in outcome.finished])
    weights = outcome.final.weights[-1]
    kept = "semi-supervised" if np.array_equal(weights, outcome.unguarded.weights[-1]) else "blend"
    gain: dict[str, Any] = {"verdict": "unknown" if uses.any() else "unused"}
    gain |= dict.fromkeys(["estimate", "interval", "accuracy_with", "accuracy_without"])
    if uses.any() and outcome.supervised is not None and prepared.problem.folds:
        # The blend was chosen on these rows, so it is the unguarded ensemble that is compared.
        both = [
            hold_out(prepared, s, METRICS[metric])[0]
            for s in (outcome.unguarded, outcome.supervised)
        ]
        gain = estimate_gain(both[0], both[1], n_filled)
    return gain | {"kept": kept if weights[uses].any() else "supervised"}


def _warnings(prepared: Prepared, assembly: Assembly, held: HeldOut) -> dict[str, Any]:
    problem, n_labeled = prepared.problem, len(prepared.problem.y)
    suspects = suspect_labels(held)
    strange = np.sort(prepared.rows[n_labeled:][assembly.is_strange])
    is_skewed = None
    if problem.n_rows > n_labeled:
        is_skewed = sampling_p_value(assembly.layout, n_labeled) < _FALSE_ALARMS
    return {
        "suspect_labels": [
            {
                "row": int(prepared.rows[problem.scored[i]]),
                "given": plain(problem.classes[held.y[i]]),
                "predicted": plain(problem.classes[held.predicted[i]]),
                "confidence": float(held.confidence[i]),
            }
            for i in suspects
        ],
        "unfamiliar_share": len(strange) / max(len(assembly.is_strange), 1),
        "unfamiliar_rows": strange[:_LISTED_ROWS].tolist(),
        "skewed_sample": is_skewed,
    }


def fallbacks(outcome: Outcome, summary: dict[str, Any], time_limit: float) -> list[str]:
    """Everything that did not go as planned, with its reason."""
    lines = []
    if outcome.cut_short:
        lines.append(
            f"The time limit of {time_limit:g} s cut the search short, after "
            f"{len(outcome.finished)} finished models; another run may differ."
        )
    lines += [
        f"{trial.candidate} was skipped. {trial.reason}"
        for trial in outcome.trials
        if trial.status == "failed"
    ]
    if summary["rows"]["held_out"] == 0:
        lines.append(
            "No label could be held out, so a fixed set of models votes with equal weights."
        )
    return lines
