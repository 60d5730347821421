import os
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

from deap_mlgen.datasets import read_dataset
from deap_mlgen.splitters import BalancedKFold, StratifiedHoldout, fold_report

DATA = os.environ.get("DEAP_MLGEN_DATA")


def long_tailed(n_rows, n_labels, cardinality, seed=0):
    shares = 1 / np.arange(1, n_labels + 1)
    shares = np.minimum(shares * cardinality / shares.sum(), 0.7)
    return (np.random.default_rng(seed).random((n_rows, n_labels)) < shares).astype(int)


def cost(labels, fold_of, empty_cost):
    """The kernel's objective, from scratch."""
    counts = np.array([labels[fold_of == fold].sum(axis=0) for fold in range(fold_of.max() + 1)])
    negatives, totals = np.bincount(fold_of)[:, None] - counts, labels.sum(axis=0)
    errors = np.abs(counts / np.maximum(negatives, 1) - totals / (len(labels) - totals))
    return errors.sum() + empty_cost * ((counts == 0) | (negatives == 0)).sum()


def assert_no_worse_than_the_peer(labels, n_splits, seeds):
    peer = pytest.importorskip("iterstrat.ml_stratifiers").MultilabelStratifiedKFold
    ours = [fold_report(labels, BalancedKFold(n_splits, random_state=seed)) for seed in seeds]
    theirs = [fold_report(labels, peer(n_splits, shuffle=True, random_state=seed)) for seed in seeds]
    for key in ("label_distribution_error", "empty_pairs"):
        assert sum(report[key] for report in ours) <= sum(report[key] for report in theirs), key


@pytest.mark.parametrize("seed", range(5))
def test_twelve_rows_get_the_best_of_all_halvings(seed):
    labels = long_tailed(12, 6, 2.5, seed)
    labels[0], labels[1] = 0, 1
    halvings = (np.isin(np.arange(12), half).astype(int) for half in combinations(range(12), 6))
    _, test = next(BalancedKFold(2, random_state=seed).split(labels, labels))
    found = cost(labels, np.isin(np.arange(12), test).astype(int), 1000)
    assert found == pytest.approx(min(cost(labels, fold_of, 1000) for fold_of in halvings), abs=1e-9)


@pytest.mark.parametrize("n_splits", [3, 5, 20])
@pytest.mark.parametrize("shape", [(400, 8, 2), (500, 60, 3), (300, 150, 12)])
def test_it_is_no_worse_than_iterative_stratification_on_generated_labels(shape, n_splits):
    assert_no_worse_than_the_peer(long_tailed(*shape), n_splits, range(2))


@pytest.mark.skipif(not DATA, reason="DEAP_MLGEN_DATA does not name the real datasets")
@pytest.mark.parametrize("name", ["birds-train", "cal500", "emotions", "enron", "flags", "genbase", "medical", "yeast"])
def test_it_is_no_worse_than_iterative_stratification_on_real_labels(name):
    assert_no_worse_than_the_peer(read_dataset(Path(DATA, f"mulan/{name}.arff")).Y, 10, range(3))


def test_thousands_of_rare_labels_leave_hardly_a_fold_without_one_that_it_could_have():
    rows, labels = np.repeat(np.arange(3000), 3), np.random.default_rng(0).integers(3000, size=9000)
    report = fold_report(sparse.csr_array((np.ones(9000), (rows, labels))) > 0, BalancedKFold(3, random_state=0))
    assert report["empty_pairs"] < 1.01 * report["unavoidable_empty_pairs"]


def test_a_holdout_has_each_labels_share_to_within_a_row():
    labels = long_tailed(1000, 20, 2)
    [(_, test)] = StratifiedHoldout(0.2, random_state=0).split(labels, labels)
    assert np.abs(labels[test].sum(axis=0) - 0.2 * labels.sum(axis=0)).max() < 1


def test_a_small_test_part_is_not_filled_with_rare_labels():
    labels = np.zeros((400, 21), dtype=int)
    labels[np.arange(40), np.arange(40) // 2], labels[40:, 20] = 1, 1
    [(_, test)] = StratifiedHoldout(20, random_state=0).split(labels, labels)
    assert labels[test, 20].sum() == 18
