"""What every fit found, as plain data."""

from typing import Any

import numpy as np

from coensemble._evidence import is_enough
from coensemble._utils.typing import Array
from coensemble.auto._prepare import Prepared
from coensemble.auto._result._representative import Representation
from coensemble.auto._search import Outcome, Problem
from coensemble.auto._targets import Conclusion

_LISTED_ROWS = 1000


def describe(
    prepared: Prepared,
    outcome: Outcome,
    labels: Representation,
    conclusion: Conclusion,
    is_outlier: Array,
    n_unlabeled: int,
) -> dict[str, Any]:
    """Return the summary. `is_outlier` marks the unlabeled rows that are far from all labels."""
    rows = prepared.table.rows
    outliers = np.sort(rows[len(prepared.problem.target) :][is_outlier])
    return conclusion.summary | {
        "labels": labels.describe(),
        "grouped": labels.has_groups,
        "gain": _describe_gain(prepared.problem, outcome, labels, n_unlabeled),
        "warnings": {
            "suspect_labels": [{"row": int(rows[i]), **s} for i, s in conclusion.suspects.items()],
            "unfamiliar_share": len(outliers) / max(len(is_outlier), 1),
            "unfamiliar_rows": outliers[:_LISTED_ROWS].tolist(),
            "skewed_sample": labels.is_skewed,
        },
        **_describe_search(prepared, outcome, n_unlabeled),
        "distilled": conclusion.predictor.distilled is not None,
        "encoders": prepared.table.encoder_names,
    }


def _describe_search(prepared: Prepared, outcome: Outcome, n_unlabeled: int) -> dict[str, Any]:
    """Return the rows and columns that were used, the candidates tried, and the members chosen."""
    problem, weights = prepared.problem, outcome.final.weights[-1]
    return {
        "rows": {
            "labeled": len(prepared.given),
            "unlabeled": n_unlabeled,
            "unlabeled_learned_from": len(prepared.unlabeled),
            "held_out": int(np.sum(problem.folds.scored < len(prepared.given))),
        },
        "columns": prepared.table.describe_columns(),
        "members": [
            {
                "name": repr(outcome.finished[j].candidate),
                "description": outcome.finished[j].candidate.describe(),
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


def _describe_gain(
    problem: Problem, outcome: Outcome, labels: Representation, n_unlabeled: int
) -> dict[str, Any]:
    """Return what the unlabeled rows gained, and which ensemble was kept."""
    measure = problem.target.measure
    uses = np.array([trial.candidate.uses_unlabeled for trial in outcome.finished])
    weights = outcome.final.weights[-1]
    kept = "semi-supervised" if np.array_equal(weights, outcome.unguarded.weights[-1]) else "blend"
    gain: dict[str, Any] = {"verdict": "unknown" if uses.any() else "unused"}
    gain |= dict.fromkeys(["estimate", "interval", f"{measure}_with", f"{measure}_without"])
    if uses.any() and outcome.supervised is not None:
        # The blend was chosen on these rows, so it is the unguarded ensemble that is compared.
        ours, theirs = (
            labels.validation(problem.folds, each.outputs).representative
            for each in (outcome.unguarded, outcome.supervised)
        )
        if is_enough(ours.groups):
            gain = problem.target.gain(ours, theirs, n_unlabeled)
    return gain | {"kept": kept if weights[uses].any() else "supervised"}
