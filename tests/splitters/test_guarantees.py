import os
import pickle
import subprocess
import sys
from fractions import Fraction
from math import prod

import numpy as np
import pandas as pd
import pytest
import sklearn
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score
from sklearn.neighbors import KNeighborsClassifier

from deap_mlgen.splitters import (
    BalancedKFold,
    RepeatedBalancedKFold,
    RepeatedStratifiedRandomKFold,
    StratifiedHoldout,
    StratifiedRandomKFold,
    make_splitter,
)

KINDS = [BalancedKFold, StratifiedRandomKFold, RepeatedBalancedKFold, RepeatedStratifiedRandomKFold, StratifiedHoldout]
METHODS = st.sampled_from(["balanced", "stratified", "random"])
X = np.random.default_rng(0).random((83, 5))
Y = (np.linspace(0.1, 0.6, 5) > X).astype(int)


@st.composite
def label_matrices(draw):
    """Small matrices, with constant labels, rare labels and unlabelled rows among them."""
    shares = draw(st.lists(st.sampled_from([0, 0.03, 0.2, 0.5, 0.95, 1]), min_size=1, max_size=6))
    return np.random.default_rng(draw(st.integers(0, 999))).random((draw(st.integers(2, 70)), len(shares))) < shares


def folds_of(splitter, labels=Y):
    return [test.tolist() for _, test in splitter.split(labels, labels)]


@given(label_matrices(), METHODS, st.integers(1, 3), st.integers(0, 2**70), st.data())
def test_each_repeat_tests_each_row_once_in_folds_of_even_size(labels, method, n_repeats, seed, data):
    n_splits, rows = data.draw(st.integers(2, len(labels))), list(range(len(labels)))
    splitter = make_splitter(method, n_splits=n_splits, n_repeats=n_repeats, random_state=seed)
    splits = list(splitter.split(labels, labels))
    assert len(splits) == splitter.get_n_splits() == n_splits * n_repeats
    assert all(sorted([*train, *test]) == rows for train, test in splits)
    assert np.ptp([len(test) for _, test in splits]) <= 1
    for first in range(0, len(splits), n_splits):
        assert sorted(row for _, test in splits[first : first + n_splits] for row in test) == rows


@given(label_matrices(), METHODS, st.data())
def test_a_holdout_has_exactly_the_rows_asked_for(labels, method, data):
    n_test = data.draw(st.integers(1, len(labels) - 1))
    for size in (n_test, n_test / len(labels)):
        [(train, test)] = StratifiedHoldout(size, method=method, random_state=0).split(labels, labels)
        assert (len(test), sorted([*train, *test])) == (n_test, list(range(len(labels))))


@pytest.mark.parametrize(
    ("share", "n_test"), [(0.07, 7), (1 - 0.7, 30), (np.float32(0.3), 30), (0.251, 26), (1e-20, 1)]
)
def test_a_share_is_rounded_up_but_not_by_a_rounding_error(share, n_test):
    assert len(folds_of(StratifiedHoldout(share), np.ones((100, 1)))[0]) == n_test


@given(label_matrices(), st.data())
def test_each_of_chartes_strata_is_dealt_evenly(labels, data):
    n_splits = data.draw(st.integers(2, min(len(labels), 8)))
    shares = [Fraction(int(count), len(labels)) for count in labels.sum(axis=0)]
    weights = [prod(shares[label] for label in np.flatnonzero(row)) if row.any() else 0 for row in labels]
    folds = folds_of(StratifiedRandomKFold(n_splits, random_state=0), labels)
    for stratum in np.array_split(sorted(range(len(labels)), key=weights.__getitem__), n_splits):
        assert np.ptp([np.isin(fold, stratum).sum() for fold in folds]) <= 1


@given(label_matrices(), st.randoms())
def test_chartes_folds_do_not_depend_on_the_order_of_the_labels(labels, source):
    shuffled = labels[:, source.sample(range(labels.shape[1]), labels.shape[1])]
    splitter = StratifiedRandomKFold(2, random_state=0)
    assert folds_of(splitter, shuffled) == folds_of(splitter, labels)


def test_a_stratified_holdout_takes_its_share_of_each_stratum():
    labels = np.repeat([[1, 0], [0, 1], [0, 0]], [60, 30, 10], axis=0)
    for test in folds_of(StratifiedHoldout(0.3, n_repeats=5, method="stratified", random_state=0), labels):
        assert labels[test].sum(axis=0).tolist() == [18, 9]


@pytest.mark.parametrize("kind", KINDS)
def test_a_seed_gives_the_same_folds_on_each_call_after_copying_and_for_any_form_of_labels(kind):
    splitter = kind(random_state=3)
    expected = folds_of(splitter)
    for copy in (splitter, clone(splitter), pickle.loads(pickle.dumps(splitter)), eval(repr(splitter))):
        assert folds_of(copy) == expected
    for labels in (sparse.csc_matrix(Y), pd.DataFrame(Y, index=-np.arange(len(Y))).astype("boolean"), Y.tolist()):
        assert folds_of(splitter, labels) == expected
    assert folds_of(kind(random_state=4)) != expected


def test_a_seed_gives_the_same_folds_in_another_process():
    script = "import pickle, sys; cvs, Y = pickle.load(sys.stdin.buffer); "
    script += "print([[test.tolist() for _, test in cv.split(Y, Y)] for cv in cvs])"
    splitters = [kind(random_state=3) for kind in KINDS]
    options = {"input": pickle.dumps((splitters, Y)), "env": os.environ | {"PYTHONHASHSEED": "5"}}
    printed = subprocess.check_output([sys.executable, "-c", script], **options)
    assert printed.decode().strip() == str([folds_of(splitter) for splitter in splitters])


@pytest.mark.parametrize("make", [np.random.default_rng, np.random.RandomState])
def test_a_generator_moves_on_with_each_call_and_only_then(make):
    source = make(0)
    BalancedKFold(random_state=source)
    splitter = BalancedKFold(random_state=source)
    assert folds_of(splitter) == folds_of(BalancedKFold(random_state=make(0))) != folds_of(splitter)


def test_no_seed_gives_new_folds_each_time():
    assert folds_of(BalancedKFold()) != folds_of(BalancedKFold())


@pytest.mark.parametrize(("plain", "repeated"), [KINDS[0:3:2], KINDS[1:4:2]])
def test_two_by_five_starts_with_the_plain_folds_and_goes_on_with_new_ones(plain, repeated):
    folds = folds_of(repeated(random_state=1))
    assert folds[:5] == folds_of(plain(5, random_state=1))
    assert len(set(map(tuple, folds))) == 10


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_scikit_learn_takes_it_as_cv(kind, routing):
    splitter, learner = kind(random_state=0), KNeighborsClassifier()
    by_hand = [clone(learner).fit(X[a], Y[a]).score(X[b], Y[b]) for a, b in splitter.split(X, Y)]
    with sklearn.config_context(enable_metadata_routing=routing):
        assert cross_val_score(learner, X, Y, cv=splitter).tolist() == by_hand
        search = clone(GridSearchCV(learner, {"n_neighbors": [5]}, cv=splitter)).fit(X, Y)
    assert search.best_score_ == pytest.approx(np.mean(by_hand))


def test_cross_val_predict_accepts_the_folds_as_a_partition():
    assert cross_val_predict(KNeighborsClassifier(), X, Y, cv=BalancedKFold(3)).shape == Y.shape


@pytest.mark.parametrize(
    ("action", "words"),
    [
        (lambda: BalancedKFold().split(X), "needs them.*y=None"),
        (lambda: BalancedKFold().split(X, Y[:, 0]), "y must be a matrix"),
        (lambda: BalancedKFold().split(X, 2 * Y), "y must hold only 0 and 1"),
        (lambda: BalancedKFold().split(X[1:], Y), "samples: .82, 83"),
        (lambda: StratifiedRandomKFold(84).split(X, Y), r"84, more folds than rows \(83\)"),
        (lambda: BalancedKFold().set_params(n_splits=1).split(X, Y), "n_splits must be"),
        (lambda: BalancedKFold(2.5), "n_splits must be"),
        (lambda: BalancedKFold(random_state=-1), "random_state"),
        (lambda: RepeatedBalancedKFold(n_repeats=0), "n_repeats must be"),
        (lambda: StratifiedHoldout(1.0), "test_size must be"),
        (lambda: StratifiedHoldout(0), "test_size must be"),
        (lambda: StratifiedHoldout(True), "test_size must be"),
        (lambda: StratifiedHoldout(float("nan")), "test_size must be"),
        (lambda: StratifiedHoldout(0.999).split(X, Y), "leaves none of the 83 rows"),
        (lambda: make_splitter("iterative"), "method must be one of"),
        (lambda: make_splitter(n_splits=5, test_size=0.2), "not both"),
    ],
)
def test_bad_settings_are_refused_before_the_first_fold(action, words):
    with pytest.raises(ValueError, match=words):
        action()
