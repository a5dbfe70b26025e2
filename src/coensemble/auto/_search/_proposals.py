"""Bayesian optimisation over learners and preprocessing together, with Optuna."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from typing import Any

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution

from coensemble.auto._candidates import DISTANCES, LEARNERS, Candidate, Choices
from coensemble.auto._search._trial import Trial
from coensemble.auto._workspace import SCALINGS

_PREPARATION: dict[str, Choices] = {
    "scaling": list(SCALINGS),
    "reduce": [None, 5, 12, 20, 25, 30, 40, 50, 60, 100],
    "whiten": [0.0, 0.5, 1.0],
    "distance": [None, *DISTANCES],
}


def _distribution(choices: Choices) -> BaseDistribution:
    if isinstance(choices, list):
        return CategoricalDistribution(choices)
    return FloatDistribution(*choices, log=True)


def _suggest(trial: optuna.Trial, name: str, choices: Choices) -> Any:
    if isinstance(choices, list):
        return trial.suggest_categorical(name, choices)
    return trial.suggest_float(name, *choices, log=True)


def _contains(choices: Choices, value: Any) -> bool:
    return value in choices if isinstance(choices, list) else choices[0] <= value <= choices[1]


def _space_of(learner: str) -> dict[str, Choices]:
    """Return a learner's choices. Its preparation is tuned apart: what suits one harms another."""
    entry = LEARNERS[learner]
    return ({"scaling": entry.scalings} if entry.scalings else _PREPARATION) | entry.settings


@contextmanager
def _quietly() -> Iterator[None]:
    level = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        yield
    finally:
        optuna.logging.set_verbosity(level)


class Proposer:
    """Proposes candidates that resemble the best ones so far.

    Results are reported batch by batch and in order, so proposals do not depend on which worker
    finished first.
    """

    def __init__(self, learners: list[str], seed: int):
        self._learners = learners
        with _quietly():
            sampler = optuna.samplers.TPESampler(
                seed=seed, multivariate=False, constant_liar=False, n_ei_candidates=8
            )
            self._study = optuna.create_study(sampler=sampler)

    def report(self, trials: list[Trial]) -> None:
        for trial in trials:
            candidate = trial.candidate
            if trial.loss is None or not candidate.is_built_in:
                continue
            if candidate.learner not in self._learners:
                continue
            values = {name: getattr(candidate, name) for name in _PREPARATION} | candidate.settings
            known = {"learner": (candidate.learner, self._learners)} | {
                f"{candidate.learner}.{name}": (values[name], choices)
                for name, choices in _space_of(candidate.learner).items()
                if name in values and _contains(choices, values[name])
            }
            self._study.add_trial(
                optuna.trial.create_trial(
                    params={name: value for name, (value, _) in known.items()},
                    distributions={name: _distribution(c) for name, (_, c) in known.items()},
                    value=trial.loss,
                )
            )

    def propose(self, n: int, is_affordable: Callable[[Candidate], bool]) -> list[Candidate]:
        """Return `n` varied candidates; without new results, the sampler would repeat itself."""
        batch: list[Candidate] = []
        with _quietly():
            for attempt in count():
                if len(batch) == n:
                    break
                trial = self._study.ask()
                learner = _suggest(trial, "learner", self._learners)
                repeats = sum(each.learner == learner for each in batch)
                if repeats < LEARNERS[learner].per_batch or attempt > 10 * n:
                    space = _space_of(learner).items()
                    values = {name: _suggest(trial, f"{learner}.{name}", c) for name, c in space}
                    if values.get("reduce") is None:
                        values.pop("whiten", None)
                    candidate = Candidate(learner, **values)
                    if is_affordable(candidate) or attempt > 20 * n:
                        batch.append(candidate)
        return batch
