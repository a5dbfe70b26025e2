"""Evaluating one candidate: out-of-fold outputs, and the final fit."""

import time
from dataclasses import dataclass, field

import numpy as np

from coensemble._engines.transforms import Chain, Transform
from coensemble._utils.typing import Array
from coensemble.auto._candidates import Candidate
from coensemble.auto._search._fitting import MAX_PSEUDO_ROWS, Fit, Fitter
from coensemble.auto._search._problem import N_PARTS, Problem
from coensemble.auto._targets import Target
from coensemble.auto._workspace import Workspace
from coensemble.base import take

#: The unlabeled rows that teachers label: enough for a student that leaves one part out.
TAUGHT_ROWS = MAX_PSEUDO_ROWS * N_PARTS // (N_PARTS - 1)
_RACED_FOLDS = 2


@dataclass(eq=False)
class Trial:
    """What became of a candidate. Only a finished one has out-of-fold `outputs` and fits.

    `fits` has one entry per fold, and the fit on all labels last. `link` turns their scores into
    outputs: probabilities, or a column of numbers.
    """

    candidate: Candidate
    status: str
    seconds: float = 0.0
    loss: float | None = None
    reason: str = ""
    #: Trials of one batch can run at the same time.
    batch: int = 0
    #: Whether the candidate was proposed from the losses of earlier ones.
    is_tuned: bool = False
    link: Transform = field(default_factory=lambda: Chain([]))
    outputs: Array = field(default_factory=lambda: np.zeros((0, 0)))
    fits: list[Fit] = field(default_factory=list)

    def predict(self, workspace: Workspace, fit: int, rows: Array) -> Array:
        """Return the outputs that one of the fits gives some rows that it has no labels of."""
        transform, scores = self.fits[fit].transform, self.fits[fit].scores
        if scores is not None:
            return self.link(scores[rows])
        is_raw = self.candidate.scaling == "raw"
        return self.link(transform(take(workspace.table, rows) if is_raw else workspace.take(rows)))


def evaluate(
    problem: Problem, candidate: Candidate, bar: Array | None, pseudo: list[Target] | None
) -> Trial:
    """Cross-validate a candidate, unless its first folds are far worse than the losses `bar`.

    The final fit is made right away, so that the best model so far is always ready. A student
    gets `pseudo`-labels for each fold, and for the final fit last.
    """
    start, fitter, held_out = time.perf_counter(), Fitter(problem, candidate), problem.held_out
    fits, scores, weight = [], np.zeros((0, held_out.n_outputs)), held_out.emphasis
    for fold, (_, test) in enumerate(problem.folds.splits):
        fit = fitter.fit_fold(fold, pseudo[fold] if pseudo else None)
        scores = np.vstack([scores, _checked(fitter.score(fit, test), held_out)])
        if fit.scores is None:
            fits.append(fitter.finish(fit))
        else:
            # A fold's fit only ever teaches, and for that its scores will do.
            fits.append(Fit(Chain([]), fit.scores[: len(problem.target) + TAUGHT_ROWS].copy()))
        if bar is not None and fold + 1 == _RACED_FOLDS < len(problem.folds):
            n, so_far = len(scores), held_out.take(slice(len(scores)))
            losses = so_far.losses(so_far.calibrate(scores, log=candidate.log)(scores))
            if _is_hopeless(losses * weight[:n], bar[:n] * weight[:n]):
                # The bar's loss on all rows, times how far behind the candidate was on these.
                behind = (weight[:n] @ losses + 1) / (weight[:n] @ bar[:n] + 1)
                loss = float(behind * np.average(bar, weights=weight))
                return Trial(candidate, "dropped", time.perf_counter() - start, loss)
    final = fitter.fit_final(pseudo[-1] if pseudo else None)
    trial = Trial(candidate, "finished", fits=[*fits, fitter.finish(final)])
    check = _checked(fitter.score(final, np.arange(fitter.view.X.shape[0])[-200:]), held_out)
    trial.link = held_out.calibrate(scores if len(scores) else check, log=candidate.log)
    if len(scores):
        trial.outputs = trial.link(scores).astype(np.float32)
        trial.loss = float(np.average(held_out.losses(trial.outputs), weights=weight))
    trial.seconds = time.perf_counter() - start
    return trial


def _checked(scores: Array, target: Target) -> Array:
    if scores.shape[1:] != (target.n_outputs,) or not np.isfinite(scores).all():
        raise ValueError("It did not give a finite score for every row and class.")
    return scores


def _is_hopeless(losses: Array, bar: Array) -> bool:
    """Whether the losses are surely much larger. Somewhat worse members still help an ensemble."""
    excess = losses - 1.3 * bar - 0.001
    return bool(len(excess) >= 20 and excess.mean() > 2 * excess.std() / np.sqrt(len(excess)))
