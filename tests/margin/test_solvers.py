"""The further solvers of the transductive SVM, and information regularisation."""

from itertools import product

import numpy as np
import pytest
from helpers import added, gap_between_bands
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime, linprog

from coensemble import EntropyRegularizedClassifier, TransductiveSVC
from coensemble.margin import _entropy, _relaxations, _transductive_svc
from coensemble.margin._base import Rows
from coensemble.margin._mixed_integer import fit_mixed_integer
from coensemble.margin._switching import plausible_share

RNG = np.random.default_rng(0)
ROWS = Rows(RNG.normal(size=(10, 2)), np.array([0, 1, 0, 1]), np.ones(4), np.full(6, 0.4), 2)
SIGNS = 2.0 * ROWS.y - 1


@pytest.mark.parametrize(
    ("loss", "width"),
    [
        (lambda f: _entropy.loss(ROWS, 1, f, _entropy.regions_of(ROWS, 3)), 2),
        (lambda f: _relaxations.relaxed_loss(ROWS, SIGNS, f), 3),
        (lambda f: _relaxations.linearised_loss(ROWS, SIGNS[:, None], np.ones((6, 1)), f), 1),
        (lambda f: _transductive_svc.loss(ROWS, SIGNS[:, None], 1, f, variance=0.7), 1),
    ],
)
def test_slopes_match_finite_differences(loss, width):
    scores = np.random.default_rng(1).normal(size=(10, width))
    numeric = approx_fprime(scores.ravel(), lambda f: loss(f.reshape(10, width))[0], 1e-7)
    assert_allclose(loss(scores)[1].ravel(), numeric, atol=1e-4)


def test_constant_probabilities_carry_no_information():
    scores, regions = np.zeros((10, 2)), _entropy.regions_of(ROWS, 3)
    assert _entropy.loss(ROWS, 1, scores, regions)[0] == pytest.approx(4 * np.log(2))
    assert _entropy.loss(ROWS, 1, scores)[0] == pytest.approx((4 + 2.4) * np.log(2))


def test_the_convex_bound_touches_the_loss_on_its_own_side():
    scores = np.linspace(-2, 2, 10)[:, None]
    exact = (np.maximum(1 - SIGNS * scores[:4, 0], 0) ** 2).sum() + 0.4 * (
        np.maximum(1 - abs(scores[4:]), 0) ** 2
    ).sum()
    own, other = (
        _relaxations.linearised_loss(ROWS, SIGNS[:, None], s * np.sign(scores[4:]), scores)[0]
        for s in (1, -1)
    )
    assert own == pytest.approx(exact)
    assert other > exact


def test_the_integer_program_finds_the_best_labeling():
    costs, (share, slack) = np.r_[ROWS.weight, ROWS.unlabeled_weight], plausible_share(ROWS, SIGNS)

    def best_for(signs):
        scores = signs[:, None] * np.c_[ROWS.features, -ROWS.features, np.ones(10), -np.ones(10)]
        return linprog(
            np.r_[np.ones(4), 0, 0, 3 * costs], -np.c_[scores, np.eye(10)], -np.ones(10)
        ).fun

    labelings = [
        each
        for each in product([-1, 1], repeat=6)
        if abs(each.count(1) - 6 * share) < 6 * slack + 1
    ]
    solution, is_best = fit_mixed_integer(ROWS, SIGNS, 3, 0)
    scores = ROWS.features @ solution[:-1] + solution[-1]
    found = abs(solution[:-1]).sum() + 3 * costs @ np.maximum(
        1 - np.r_[SIGNS * scores[:4], abs(scores[4:])], 0
    )
    assert is_best
    assert found == pytest.approx(min(best_for(np.r_[SIGNS, each]) for each in labelings), rel=1e-3)


@pytest.mark.parametrize(
    "model",
    [
        *(
            TransductiveSVC(solver=name, kernel="linear")
            for name in ("continuation", "cccp", "sdp", "milp")
        ),
        EntropyRegularizedClassifier(penalty="information"),
    ],
    ids=repr,
)
def test_a_gain_where_a_gap_parts_the_classes(model):
    assert added(model.set_params(random_state=0), *gap_between_bands()) > 0.03
