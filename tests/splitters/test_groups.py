import os
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sklearn
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import GroupKFold, cross_validate
from sklearn.neighbors import KNeighborsClassifier

from deap_mlgen.datasets import read_dataset
from deap_mlgen.splitters import (
    BalancedKFold,
    RepeatedBalancedKFold,
    StratifiedHoldout,
    StratifiedRandomKFold,
    fold_report,
    make_splitter,
)

DATA = os.environ.get("DEAP_MLGEN_DATA")
SOURCE = np.random.default_rng(0)
GROUPS = SOURCE.integers(120, size=600)
# A patient's rows mostly have the same labels.
Y = (SOURCE.random((120, 8))[GROUPS] + SOURCE.normal(0, 0.05, (600, 8)) < np.linspace(0.1, 0.5, 8)).astype(int)
SIZES = st.lists(st.sampled_from([1, 1, 2, 3, 7, 40]), min_size=2, max_size=30)
METHODS = st.sampled_from(["balanced", "random"])


def grouped(sizes):
    groups = np.random.default_rng(0).permutation(np.repeat(np.arange(len(sizes)), sizes))
    return Y[np.arange(len(groups)) % len(Y)], groups


def error(labels, folds, groups=None):
    return fold_report(labels, folds, groups)["label_distribution_error"]


@given(SIZES, METHODS, st.integers(0, 99), st.data())
def test_folds_hold_whole_groups_and_are_within_one_group_of_their_size(sizes, method, seed, data):
    labels, groups = grouped(sizes)
    n_splits = data.draw(st.integers(2, len(sizes)))
    splits = list(make_splitter(method, n_splits=n_splits, random_state=seed).split(labels, labels, groups))
    assert sorted(row for _, test in splits for row in test) == list(range(len(groups)))
    for train, test in splits:
        assert len(test) > 0
        assert set(groups[train]).isdisjoint(groups[test])
        assert abs(len(test) - len(groups) / n_splits) <= max(sizes)


@given(SIZES, METHODS, st.data())
def test_a_holdout_has_whole_groups_on_both_sides_at_any_size(sizes, method, data):
    labels, groups = grouped(sizes)
    n_test = data.draw(st.integers(1, len(groups) - 1))
    [(train, test)] = StratifiedHoldout(n_test, method=method, random_state=0).split(labels, labels, groups)
    assert 0 < len(test) == len(groups) - len(train) < len(groups)
    assert set(groups[train]).isdisjoint(groups[test])
    assert abs(len(test) - n_test) <= max(sizes)


@pytest.mark.parametrize("seed", range(3))
def test_ten_groups_get_the_best_of_all_halvings(seed):
    labels, groups = (np.random.default_rng(seed).random((40, 4)) < 0.5).astype(int), np.arange(40) // 4
    halvings = (np.isin(groups, half) for half in combinations(range(10), 5))
    totals = labels.sum(axis=0)

    def by_hand(mask):
        counts = np.array([labels[mask].sum(axis=0), labels[~mask].sum(axis=0)])
        return np.abs(counts / (20 - counts) - totals / (40 - totals)).mean()

    assert error(labels, BalancedKFold(2, random_state=0), groups) == pytest.approx(min(map(by_hand, halvings)))


def test_whole_groups_are_still_balanced():
    assert error(Y, BalancedKFold(5, random_state=0), GROUPS) < error(Y, GroupKFold(5), GROUPS) / 2
    balanced, plain = (StratifiedHoldout(n_repeats=3, method=name, random_state=0) for name in ("balanced", "random"))
    assert error(Y, balanced, GROUPS) < error(Y, plain, GROUPS) / 2


@pytest.mark.skipif(not DATA, reason="DEAP_MLGEN_DATA does not name the real datasets")
@pytest.mark.parametrize("name", ["enron", "medical", "yeast"])
def test_real_labels_in_groups_of_about_five_have_half_of_group_k_folds_error(name):
    labels = read_dataset(Path(DATA, f"mulan/{name}.arff")).Y
    groups = np.random.default_rng(1).integers(len(labels) // 5, size=len(labels))
    assert error(labels, BalancedKFold(random_state=0), groups) <= error(labels, GroupKFold(10), groups) / 2


def test_repeats_differ_and_the_groups_names_do_not_matter():
    splitter = RepeatedBalancedKFold(random_state=0)
    named = pd.Series([f"patient {-group}" for group in GROUPS], index=-np.arange(600))
    first, second = ([tuple(test) for _, test in splitter.split(Y, Y, groups)] for groups in (GROUPS, named))
    assert first == second
    assert len(set(first)) == 10


@pytest.mark.parametrize("routing", [False, True])
def test_scikit_learn_hands_the_groups_on(routing):
    given = {"params": {"groups": GROUPS}} if routing else {"groups": GROUPS}
    with sklearn.config_context(enable_metadata_routing=routing):
        rows = cross_validate(KNeighborsClassifier(), Y, Y, cv=BalancedKFold(2), return_indices=True, **given)
    first, second = rows["indices"]["test"]
    assert set(GROUPS[first]).isdisjoint(GROUPS[second])


def test_the_report_counts_divided_groups_and_the_empty_pairs_that_groups_force():
    labels, groups = [[1], [1], [0], [0]], list("aabb")
    whole, divided = (fold_report(labels, folds, groups) for folds in (BalancedKFold(2), [[0, 2], [1, 3]]))
    assert (whole["divided_groups"], whole["empty_pairs"], whole["unavoidable_empty_pairs"]) == (0, 1, 1)
    assert divided["divided_groups"] == 4


@pytest.mark.parametrize(
    ("splitter", "groups", "words"),
    [
        (StratifiedRandomKFold(), GROUPS, "cannot keep groups together; use the balanced"),
        (StratifiedHoldout(method="stratified"), GROUPS, "cannot keep groups together"),
        (BalancedKFold(), GROUPS % 4, "10 parts needs as many groups, got 4"),
        (StratifiedHoldout(), GROUPS * 0, "2 parts needs as many groups, got 1"),
        (BalancedKFold(), GROUPS[1:], "each of 600 rows"),
        (BalancedKFold(), ["a", np.nan, *GROUPS[2:]], "no value in row 1"),
    ],
)
def test_groups_that_cannot_be_kept_are_refused_before_the_first_fold(splitter, groups, words):
    with pytest.raises(ValueError, match=words):
        splitter.split(Y, Y, groups)
