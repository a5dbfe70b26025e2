"""What every fit found, as plain data."""

from collections.abc import Callable
from typing import Any

import numpy as np

from coensemble._evidence import sampling_p_value
from coensemble.auto._assemble import Assembly
from coensemble.auto._search import Outcome
from coensemble.auto._selection import Selection

_LISTED_ROWS = 1000
# A random sample is mistaken for a skewed one in at most this share of tables.
_FALSE_ALARMS = 0.005


def summarize(assembly: Assembly, n_unlabeled: int) -> dict[str, Any]:
    """The part of the summary that is the same for classes and for numbers."""
    prepared, outcome = assembly.prepared, assembly.outcome
    problem, weights = prepared.problem, outcome.final.weights[-1]
    return {
        "rows": {
            "labeled": len(problem.y),
            "unlabeled": n_unlabeled,
            "unlabeled_learned_from": problem.n_rows - len(problem.y),
            "held_out": len(problem.scored),
        },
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
                "batch": trial.batch,
            }
            for trial in outcome.trials
        ],
        "cut_short": outcome.cut_short,
        "interrupted": outcome.interrupted,
    }


def gain_of(
    outcome: Outcome, estimate: Callable[[Selection, Selection], dict[str, Any]], measure: str
) -> dict[str, Any]:
    """What the unlabeled rows gained in some `measure`, and which model was kept."""
    uses = np.array([trial.candidate.uses_unlabeled for trial in outcome.finished])
    weights = outcome.final.weights[-1]
    kept = "semi-supervised" if np.array_equal(weights, outcome.unguarded.weights[-1]) else "blend"
    gain: dict[str, Any] = {"verdict": "unknown" if uses.any() else "unused"}
    gain |= dict.fromkeys(["estimate", "interval", f"{measure}_with", f"{measure}_without"])
    if uses.any() and outcome.supervised is not None and len(outcome.final.outputs):
        # The blend was chosen on these rows, so it is the unguarded ensemble that is compared.
        gain = estimate(outcome.unguarded, outcome.supervised)
    return gain | {"kept": kept if weights[uses].any() else "supervised"}


def warnings_of(assembly: Assembly, suspects: dict[int, dict[str, Any]]) -> dict[str, Any]:
    """`suspects` describes the doubtful labels, by their position among the scored rows."""
    rows, problem = assembly.prepared.rows, assembly.prepared.problem
    n_labeled, is_skewed = len(problem.y), None
    outliers = np.sort(rows[n_labeled:][assembly.is_outlier])
    if problem.n_rows > n_labeled:
        is_skewed = sampling_p_value(assembly.layout, n_labeled) < _FALSE_ALARMS
    return {
        "suspect_labels": [
            {"row": int(rows[problem.scored[i]]), **found} for i, found in suspects.items()
        ],
        "unfamiliar_share": len(outliers) / max(len(assembly.is_outlier), 1),
        "unfamiliar_rows": outliers[:_LISTED_ROWS].tolist(),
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
    if outcome.interrupted:
        lines.append(
            f"The search was interrupted; the model is the best of the {len(outcome.finished)} "
            "that had finished."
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
