"""Deciding which labels represent the rows to fill. Every figure rests on those alone."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from coensemble._evidence import (
    CHOSEN,
    ENOUGH_LABELS,
    FOUND,
    ORIGINS,
    PRESUMED,
    RANDOM,
    rank_p_value,
)
from coensemble._model.predictor import encode
from coensemble._utils.linalg import at_most, total
from coensemble._utils.typing import Array
from coensemble.auto._prepare import Prepared
from coensemble.auto._search import N_PARTS, TAUGHT_ROWS, Outcome
from coensemble.auto._targets import Folds, Validation
from coensemble.auto._workspace import Workspace
from coensemble.base import TrainingSet, take
from coensemble.model_selection import group_codes

# A random sample is mistaken for a skewed one in at most this share of tables, by the test of the
# rows and again by that of the outputs.
_FALSE_ALARMS = 0.01
_ROWS_PER_FOLD = 200


@dataclass(frozen=True, eq=False)
class Representation:
    """Which labels are representative, and whether the found ones are skewed; None if untested."""

    origins: Array
    is_representative: Array
    is_skewed: bool | None
    has_groups: bool
    #: How many labels would be expected to be spread over the table. Chosen ones keep away from
    #: what is easy, repeats add nothing, and beside a skewed sample only the checks are spread.
    n_spread: int

    def validation(self, folds: Folds, outputs: Array, mean: Array | None = None) -> Validation:
        """Sort out-of-fold `outputs`. `mean` has those of the problem's unlabeled rows."""
        mean = outputs[:0] if mean is None else mean
        how = (self.origins, self.is_representative, self.has_groups)
        return Validation.of(folds, outputs, *how, mean)

    def describe(self) -> dict[str, Any]:
        counts = {origin: int(np.sum(self.origins == origin)) for origin in ORIGINS}
        return counts | {"representative": int(self.is_representative.sum())}


def judge_labels(data: TrainingSet, prepared: Prepared, outcome: Outcome) -> Representation:
    """Accept the labels that were drawn at random, and the found ones if no test rejects them."""
    sample, is_skewed = prepared.sample, None
    is_found, is_random = sample.origins == FOUND, sample.origins == RANDOM
    if is_found.any() and PRESUMED in sample.origins:
        is_skewed = True
    elif sample.p_value is not None:
        is_skewed = (
            sample.p_value < _FALSE_ALARMS
            or _is_sorted_by_label(data, prepared, outcome)
            or (
                sample.has_plain_folds and _outputs_p_value(data, prepared, outcome) < _FALSE_ALARMS
            )
        )
    # A few labels beside chosen or skewed ones are too few to be tested, or to go by.
    is_accepted = not is_skewed and (is_found.sum() >= ENOUGH_LABELS or is_found.all())
    is_representative = is_random | (is_found & is_accepted)
    if is_representative.sum() < ENOUGH_LABELS and not is_representative.all():
        is_representative[:] = False
    is_spread = is_representative if is_representative.any() else sample.origins != CHOSEN
    is_spread = is_spread | (sample.origins == PRESUMED)
    groups = prepared.problem.folds.groups
    n_spread = is_spread.sum() if groups is None else len(set(group_codes(groups)[is_spread]))
    return Representation(
        sample.origins, is_representative, is_skewed, sample.has_groups, int(n_spread)
    )


def _is_sorted_by_label(data: TrainingSet, prepared: Prepared, outcome: Outcome) -> bool:
    """Whether the labels are one sorted block, and the columns say too little to show it."""
    problem, is_found = prepared.problem, prepared.sample.origins == FOUND
    rows, y, held = data.labeled[is_found], problem.target.y[is_found], problem.held_out
    if y.ndim > 1:
        y = np.unique(np.nan_to_num(y), axis=0, return_inverse=True)[1].ravel()
    if len(rows) < ENOUGH_LABELS or np.ptp(rows) >= len(rows) or len(held) == 0:
        return False
    steps = np.sign(np.diff(y))
    is_sorted = np.count_nonzero(steps) == len(np.unique(y)) - 1
    if problem.target.kind == "numbers":
        is_sorted = np.ptp(steps) < 2
    guessing = held.losses(held.truth.mean(axis=0)).mean()
    return bool(is_sorted and held.losses(outcome.final.outputs).mean() > 0.7 * guessing)


def outputs_on_unlabeled(
    data: TrainingSet, prepared: Prepared, outcome: Outcome
) -> tuple[Array, Array]:
    """Return some unlabeled rows of `data`, and the outputs that the folds' ensembles give them.

    Each fold scores rows whose pseudo-labels it did not learn, so these are like its held-out ones.
    """
    problem, n_folds = prepared.problem, len(prepared.problem.folds)
    workspace, positions = problem.workspace, prepared.table.rows
    if len(rows := problem.unlabeled[:TAUGHT_ROWS]):
        parts = [rows[problem.parts[:TAUGHT_ROWS] == fold % N_PARTS] for fold in range(n_folds)]
        parts = [part[fold // N_PARTS :: -(-n_folds // N_PARTS)] for fold, part in enumerate(parts)]
    else:
        positions = data.unlabeled[at_most(len(data.unlabeled), n_folds * _ROWS_PER_FOLD, 0)]
        given = take(data.X, positions)
        workspace = Workspace(encode(prepared.table.encoder, given), given, workspace.sources)
        parts = [np.arange(fold, len(positions), n_folds) for fold in range(n_folds)]
    parts, outputs = [part[:_ROWS_PER_FOLD] for part in parts], [outcome.final.outputs[:0]]
    for fold, (part, weights) in enumerate(zip(parts, outcome.final.weights, strict=False)):
        if len(part):
            members = ((weights[j], outcome.finished[j]) for j in np.flatnonzero(weights))
            outputs.append(total(w * trial.predict(workspace, fold, part) for w, trial in members))
    return positions[np.concatenate(parts)], np.vstack(outputs)


def _outputs_p_value(data: TrainingSet, prepared: Prepared, outcome: Outcome) -> float:
    """Test whether the found rows are harder or easier than the others, as chosen rows are."""
    problem = prepared.problem
    held_out = outcome.final.outputs[prepared.sample.origins[problem.folds.scored] == FOUND]
    if len(held_out) < ENOUGH_LABELS:
        return 1.0
    others = outputs_on_unlabeled(data, prepared, outcome)[1]
    statistic = problem.target.test_statistic
    return rank_p_value(statistic(held_out), statistic(others), inflation=1.05)
