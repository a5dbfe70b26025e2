"""Tanha's multiclass loss, which Multi-SemiAdaBoost and Multiclass SemiBoost share."""

import numpy as np

from coensemble._utils.typing import Array
from coensemble.boosting._objective import Objective, Targets, Task, line_search, step_rule
from coensemble.boosting._similarity import Similarity


class Consistency(Objective):
    """`C1 Σ_L exp(-G_iy) + C2 Σ_UL S_ij exp(-G_i,y_j) + C3 Σ_UU S_ij Σ_k exp(G_jk - G_ik)`."""

    def __init__(
        self, task: Task, similar: Similarity, labeled: float, unlabeled: float, exact_step: bool
    ):
        super().__init__(task)
        n, u = len(task.weight), task.n_unlabeled
        self.margin_weight = labeled * task.row_weights(0)[: task.n_labeled]
        self.class_similarity = unlabeled / n * similar.class_similarity(task)
        self.similar, self.c3, self.exact_step = similar, unlabeled / max(2 * u, 1), exact_step
        self._refresh()

    def _refresh(self) -> None:
        n_labeled, G = self.task.n_labeled, self.scores()
        self.w = self.margin_weight * np.exp(-G[np.arange(n_labeled), self.task.y])
        self.exp_scores = np.exp(G[n_labeled:])
        self.P = self.class_similarity / self.exp_scores
        self.Q = self.c3 * (self.similar.among @ self.exp_scores) / self.exp_scores

    def loss(self) -> float:
        return float(self.w.sum() + self.P.sum() + self.Q.sum())

    def targets(self, view: int) -> Targets:
        mass = self.P + self.Q
        top = np.sort(mass, axis=1)
        confidence = top[:, -1] - top[:, -2]
        sample = self.task.confident_sample(mass.argmax(axis=1), confidence)
        if not self.w.any():
            return sample
        weight = np.r_[self.w, confidence][sample.rows]
        return Targets(sample.rows, sample.y, weight)

    def step(self, view: int, predicted: Array) -> float:
        n_classes, h = self.task.n_classes, predicted[self.task.n_labeled :]
        mass = self.P if self.exact_step else self.P + self.Q
        is_right = predicted[: self.task.n_labeled] == self.task.y
        right = self.w[is_right].sum() + mass[np.arange(len(h)), h].sum()
        wrong = max(self.w[~is_right].sum() + mass.sum() - mass[np.arange(len(h)), h].sum(), 0)
        i, j, s = self.similar.edges
        differ = np.flatnonzero(h.take(i) != h.take(j))
        if len(differ) == 0 or not self.exact_step:
            return step_rule(right, wrong, n_classes)
        # Only pairs that the member tells apart change their term.
        i, j, s = i.take(differ), j.take(differ), self.c3 * s.take(differ)
        own, flat = self.exp_scores[np.arange(len(h)), h], self.exp_scores.ravel()
        # Swapping the ends of a pair turns one ratio into the inverse of the other.
        ratios = flat.take(j * n_classes + h.take(i)) / own.take(i)
        falls, rises = s @ ratios, s @ (1 / ratios)
        rates = np.array([1 / n_classes - 1, 1 / n_classes, -1, 1])
        sizes = np.array([right, wrong, falls, rises])
        return line_search(lambda step: float(sizes @ np.exp(rates * step)))
