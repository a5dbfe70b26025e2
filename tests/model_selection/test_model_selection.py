import numpy as np
import pandas as pd
import pytest
from helpers import clusters
from hypothesis import given
from hypothesis import strategies as st

from coensemble import LabelSpreadingClassifier
from coensemble.model_selection import (
    SemiSupervisedKFold,
    hide_labels,
    labeled_folds,
    labeled_scorer,
)


def test_each_label_is_tested_once_and_unlabeled_rows_always_train():
    X, y, _ = clusters()
    splits = list(SemiSupervisedKFold().split(X, y))
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(0, 40, 4))
    for train, test in splits:
        assert sorted([*train, *test]) == list(range(40))
        assert sorted(y[test]) == ["a", "b"]


@given(st.integers(0, 1000))
def test_no_group_straddles_a_split(seed):
    rng = np.random.default_rng(seed)
    groups = rng.integers(20, size=200)
    y = hide_labels(groups % 3, 0.5, random_state=seed)
    for train, test in SemiSupervisedKFold(random_state=seed).split(y, y, groups):
        assert not set(groups[train]) & set(groups[test])
        assert set(y[train]) == {0, 1, 2, None}


def test_too_few_labels_for_the_folds():
    with pytest.raises(ValueError, match="only 2 labeled rows"):
        list(SemiSupervisedKFold().split(range(4), ["a", "a", "b", None]))


def test_time_folds_train_on_the_past():
    times = np.random.default_rng(0).integers(30, size=90).astype(float)
    folds = labeled_folds(np.arange(90) % 2, 5, times=times)
    assert len(folds) == 5
    assert all(times[train].max() < times[test].min() for train, test in folds)


def test_hide_labels_keeps_the_start_of_the_permutation():
    y = np.arange(100) % 4
    kept = np.flatnonzero(pd.notna(hide_labels(y, random_state=3)))
    assert set(kept) == set(np.random.default_rng(3).permutation(100)[:10])
    assert pd.Series(hide_labels(y, per_class=2)).value_counts().tolist() == [2] * 4


def test_a_fold_with_the_class_minus_one_and_no_gap_is_scored_whole():
    X, y, truth = clusters([-1, 1])
    model = LabelSpreadingClassifier().fit(X, y)
    truth[:10] = 1
    assert model.score(X, truth) == labeled_scorer()(model, X, truth) == 0.75
