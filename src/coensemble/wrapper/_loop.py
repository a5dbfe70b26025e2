"""The loop of the wrapper methods: propose pseudo-labels, refit, repeat."""

from abc import abstractmethod
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.utils import Tags, check_scalar, get_tags
from sklearn.utils.parallel import Parallel, delayed

from coensemble._cloning import fit_clone, make_rng, seeded_clone
from coensemble._typing import Array, Seed, Table
from coensemble.base import SemiSupervisedClassifier, TrainingSet, logger, take

NO_LABEL = -1


@dataclass(frozen=True, eq=False)
class Proposal:
    """A class and a confidence for each unlabeled row, addressed to one member."""

    labels: Array
    confidence: Array


class PseudoLabelLoop(SemiSupervisedClassifier):
    """Base class of methods whose members are refitted on the labels proposed to them.

    All proposals of an iteration come from the members as they stood at its start, so the order
    of the members does not matter and they refit in parallel.
    """

    threshold: float
    n_iter: int
    max_pl: int | None
    retain_pl: bool
    random_state: Seed

    @abstractmethod
    def _given_learners(self) -> list[Any] | None:
        """The user's classifiers, or None if the defaults are in use."""

    @abstractmethod
    def _propose(self, members: list[Any], X_unlabeled: Table) -> list[Proposal]: ...

    def _choose(self, data: TrainingSet, proposal: Proposal, open_rows: Array, own: Array) -> Array:
        """Which of the `open_rows`, all confident enough, a member with labels `own` adopts."""
        return open_rows[np.argsort(-proposal.confidence[open_rows], kind="stable")[: self.max_pl]]

    def _train(self, data: TrainingSet, learners: list[Any], n_jobs: int | None) -> list[Any]:
        check_scalar(self.threshold, "threshold", Real, min_val=0, max_val=1)
        check_scalar(self.n_iter, "n_iter", Integral, min_val=0)
        if self.max_pl is not None:
            check_scalar(self.max_pl, "max_pl", Integral, min_val=1)
        rng = make_rng(self.random_state)
        learners = [seeded_clone(learner, rng) for learner in learners]
        X_unlabeled = take(data.X, data.unlabeled)
        pseudo = np.full((len(learners), len(data.unlabeled)), NO_LABEL)
        adopted: list[Array] = []
        self.termination_condition_ = "n_iter"
        with Parallel(n_jobs, prefer="threads") as parallel:
            fit = delayed(_fit_member)
            members = parallel(fit(learner, data, pseudo[0]) for learner in learners)
            for _ in range(self.n_iter):
                before = pseudo
                pseudo = pseudo.copy() if self.retain_pl else np.full_like(pseudo, NO_LABEL)
                if (pseudo != NO_LABEL).all():
                    self.termination_condition_ = "all_labeled"
                    break
                proposals = self._propose(members, X_unlabeled)
                for own, previous, proposal in zip(pseudo, before, proposals, strict=True):
                    # The slack lets 7 votes of 10 reach a threshold of 0.7.
                    is_open = (own == NO_LABEL) & (proposal.confidence >= self.threshold - 1e-12)
                    rows = self._choose(data, proposal, np.flatnonzero(is_open), previous)
                    own[rows] = proposal.labels[rows]
                changed = np.flatnonzero((pseudo != before).any(axis=1))
                if len(changed) == 0:
                    self.termination_condition_ = "no_change"
                    if not adopted:
                        self._explain_no_adoption(proposals)
                    break
                refitted = parallel(fit(learners[k], data, pseudo[k]) for k in changed)
                for k, member in zip(changed, refitted, strict=True):
                    members[k] = member
                adopted.append((pseudo != NO_LABEL).sum(axis=1))
        self.n_iter_ = len(adopted)
        self.n_pseudo_labels_ = np.array(adopted, dtype=int).reshape(-1, len(members))
        return members

    def _explain_no_adoption(self, proposals: list[Proposal]) -> None:
        self.termination_condition_ = "none_adopted"
        logger.warning(
            "No unlabeled row was adopted, so the model is supervised: the highest confidence "
            "was %.3g, and threshold is %.3g.",
            max(proposal.confidence.max() for proposal in proposals),
            self.threshold,
        )

    @property
    def _needs_numbers(self) -> bool:
        return self._given_learners() is None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        inputs = [get_tags(learner).input_tags for learner in self._given_learners() or []]
        tags.input_tags.sparse = all(each.sparse for each in inputs)
        tags.input_tags.allow_nan = bool(inputs) and all(each.allow_nan for each in inputs)
        return tags


def _fit_member(learner: Any, data: TrainingSet, pseudo: Array) -> Any:
    adopted = pseudo != NO_LABEL
    rows = np.concatenate([data.labeled, data.unlabeled[adopted]])
    y = data.classes[np.concatenate([data.y, pseudo[adopted]])]
    weight = None if data.sample_weight is None else data.sample_weight[rows]
    return fit_clone(learner, take(data.X, rows), y, weight)


def probabilities(member: Any, X: Table) -> Array:
    # A stack only shows whether it has this method once it is fitted.
    if not hasattr(member, "predict_proba"):
        raise ValueError(
            f"{member!r} has no predict_proba, which this method needs. "
            "Wrap it in sklearn.calibration.CalibratedClassifierCV."
        )
    return member.predict_proba(X)
