"""S4VM: the safe semi-supervised support vector machine."""

from dataclasses import dataclass
from logging import INFO
from numbers import Integral

import numpy as np
from scipy import optimize
from sklearn.cluster import AgglomerativeClustering

from coensemble._engines.one_vs_rest import margin_proba, signs
from coensemble._utils.checks import check_not_negative, check_positive
from coensemble._utils.typing import Array
from coensemble.base import TrainingSet
from coensemble.margin._base import MarginClassifier, Rows
from coensemble.margin._switching import alternate, fit_with, margins_of


@dataclass(kw_only=True, eq=False, repr=False)
class SafeSVC(MarginClassifier):
    """Changes the supervised SVM's labels only where every plausible separator would agree.

    Several low-density separators are found from different starts. The labels are those that gain
    most over the supervised SVM if the worst of these separators is the truth. It gains less than
    `TransductiveSVC` where that works, and loses less where it does not.

    The published settings are 100 starts, 10 separators, `C=100` and a cost of 0.1 per unlabeled
    row. Starts are the supervised labels with a fifth, or half, drawn at random. An SVM that is
    fitted to the chosen labels predicts all other rows.

    Parameters
    ----------
    n_starts : int, default=8
        Local searches per class.
    n_separators : int, default=4
        Their results are clustered into this many groups, and the best of each is kept.
    risk : float, default=3.0
        λ: the cost of a label that is spoiled, where one that is mended earns 1.
    n_centers : int, default=200
        The most rows that the model is built on.
    max_unlabeled : int, default=1000
        The most unlabeled rows to learn from; the others are predicted.
    **others
        See `coensemble.margin.MarginClassifier`, which also lists the attributes.

    References
    ----------
    Li and Zhou, "Towards making unlabeled data never hurt", ICML 2011.

    Examples
    --------
    >>> X = [[0.0], [1.0], [2.0], [3.0], [7.0], [8.0], [9.0]]
    >>> y = ["a", None, None, None, None, "b", None]
    >>> SafeSVC(random_state=0).fit(X, y).transduction_.tolist()
    ['a', 'a', 'a', 'a', 'b', 'b', 'b']
    """

    n_starts: int = 8
    n_separators: int = 4
    risk: float = 3.0
    n_centers: int = 200
    max_unlabeled: int = 1000

    def _solve(self, rows: Rows, rng: np.random.RandomState) -> Array:
        check_positive(self, "n_starts", "n_separators", kind=Integral)
        check_not_negative(self, "risk")
        solved = [self._solve_task(rows, given, rng) for given in signs(rows.y, rows.n_classes).T]
        solution, self._safe_margins = (np.column_stack(each) for each in zip(*solved, strict=True))
        return solution

    def _solve_task(
        self, rows: Rows, given: Array, rng: np.random.RandomState
    ) -> tuple[Array, Array]:
        """Return the SVM for new rows, and margins that have the chosen labels as their signs."""
        solution = fit_with(rows, given, np.zeros(len(rows.unlabeled_weight)), self.C, 0)
        margins = rows.split(margins_of(rows, solution))[1]
        if not rows.unlabeled_weight.any():
            return solution, margins
        supervised = np.where(margins > 0, 1.0, -1.0)
        separators = self._separators(rows, given, supervised, rng)
        labels = safest_labels(separators, supervised, self.risk)
        if np.array_equal(labels, supervised):
            self._record_fallback("No change was safe, so a supervised SVM was kept.", INFO)
            return solution, margins
        return fit_with(rows, given, labels, self.C, 1), labels * np.abs(margins)

    def _separators(
        self, rows: Rows, given: Array, supervised: Array, rng: np.random.RandomState
    ) -> Array:
        found, costs = [], []
        for number in range(self.n_starts):
            is_drawn = rng.random(len(supervised)) < (0.5 if number % 2 else 0.2)
            start = np.where(is_drawn, rng.permutation(supervised), supervised)
            solution, labels = alternate(rows, given, start, self.C, 1, 5)
            hinge = np.maximum(1 - np.r_[given, labels] * margins_of(rows, solution), 0)
            errors = np.r_[rows.weight, rows.unlabeled_weight] @ hinge**2
            found.append(labels)
            costs.append(solution[:-1] @ solution[:-1] / 2 + self.C * errors)
        ranked = np.array(found)[np.argsort(costs, kind="stable")]
        if len(ranked) <= self.n_separators:
            return ranked
        groups = AgglomerativeClustering(self.n_separators, metric="l1", linkage="average")
        return ranked[np.unique(groups.fit_predict(ranked), return_index=True)[1]]

    def _transduce(self, data: TrainingSet) -> Array:
        proba = super()._transduce(data)
        proba[self._used] = margin_proba(self._safe_margins[self._place])
        return proba


def safest_labels(separators: Array, supervised: Array, risk: float) -> Array:
    """Return the signs that gain most over `supervised` against the worst of the `separators`."""
    slopes = ((1 + risk) * separators + (risk - 1) * supervised) / 4
    offsets = (1 - risk - (1 + risk) * separators * supervised).sum(axis=1) / 4
    n_rows = len(supervised)
    # The unknowns are the labels, relaxed to lie between -1 and 1, and the worst gain.
    relaxed = optimize.linprog(
        np.r_[np.zeros(n_rows), -1],
        np.c_[-slopes, np.ones(len(slopes))],
        offsets,
        bounds=[(-1, 1)] * n_rows + [(None, None)],
    ).x[:-1]
    labels = np.where(relaxed == 0, supervised, np.sign(relaxed))
    return labels if (slopes @ labels + offsets).min() > 0 else supervised
