"""What every fit found, as plain data."""

from typing import Any

import numpy as np

from coensemble._evidence import sampling_p_value
from coensemble._utils.typing import Array
from coensemble.auto._prepare import Prepared
from coensemble.auto._search import Outcome, Problem

_LISTED_ROWS = 1000
# A random sample is mistaken for a skewed one in at most this share of tables.
_FALSE_ALARMS = 0.005


def describe_search(prepared: Prepared, outcome: Outcome, n_unlabeled: int) -> dict[str, Any]:
    """Return the rows and columns that were used, the candidates tried, and the members chosen."""
    problem, weights = prepared.problem, outcome.final.weights[-1]
    return {
        "rows": {
            "labeled": len(problem.target),
            "unlabeled": n_unlabeled,
            "unlabeled_learned_from": len(problem.unlabeled),
            "held_out": len(problem.held_out),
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


def describe_gain(problem: Problem, outcome: Outcome, n_unlabeled: int) -> dict[str, Any]:
    """Return what the unlabeled rows gained, and which ensemble was kept."""
    measure = problem.target.measure
    uses = np.array([trial.candidate.uses_unlabeled for trial in outcome.finished])
    weights = outcome.final.weights[-1]
    kept = "semi-supervised" if np.array_equal(weights, outcome.unguarded.weights[-1]) else "blend"
    gain: dict[str, Any] = {"verdict": "unknown" if uses.any() else "unused"}
    gain |= dict.fromkeys(["estimate", "interval", f"{measure}_with", f"{measure}_without"])
    if uses.any() and outcome.supervised is not None and len(outcome.final.outputs):
        # The blend was chosen on these rows, so it is the unguarded ensemble that is compared.
        outputs = outcome.unguarded.outputs, outcome.supervised.outputs
        gain = problem.target.gain(problem.folds, *outputs, n_unlabeled)
    return gain | {"kept": kept if weights[uses].any() else "supervised"}


def describe_warnings(
    prepared: Prepared, suspects: dict[int, dict[str, Any]], places: Array, is_outlier: Array
) -> dict[str, Any]:
    """Return the doubtful labels, the rows unlike any label, and whether the labels are skewed."""
    rows, problem = prepared.rows, prepared.problem
    n_labeled, is_skewed = len(problem.target), None
    outliers = np.sort(rows[n_labeled:][is_outlier])
    if len(problem.unlabeled):
        is_skewed = sampling_p_value(places, n_labeled) < _FALSE_ALARMS
    return {
        "suspect_labels": [
            {"row": int(rows[problem.folds.scored[i]]), **found} for i, found in suspects.items()
        ],
        "unfamiliar_share": len(outliers) / max(len(is_outlier), 1),
        "unfamiliar_rows": outliers[:_LISTED_ROWS].tolist(),
        "skewed_sample": is_skewed,
    }
