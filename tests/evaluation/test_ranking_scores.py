import math
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn import metrics

from deap_mlgen.evaluation import MissingScoreWarning, direction, score_ranking


def example(seed, levels, n_rows=12, n_labels=6):
    """The first row has no label, the second has all, and few levels make ties."""
    source = np.random.default_rng(seed)
    true = (source.random((n_rows, n_labels)) < np.linspace(0.6, 0.1, n_labels)).astype(int)
    true[0], true[1] = 0, 1
    return true, source.integers(levels + 1, size=true.shape) / levels


@settings(max_examples=15)
@given(seed=st.integers(0, 1000), levels=st.sampled_from([1, 3, 10**9]))
def test_the_scores_equal_scikit_learns_with_ties_and_empty_rows(seed, levels):
    true, probabilities = pair = example(seed, levels)
    expected = {
        "ranking_loss": metrics.label_ranking_loss(*pair),
        "coverage": metrics.coverage_error(*pair) - true.any(axis=1).mean(),
        "average_precision": metrics.label_ranking_average_precision_score(*pair),
        **{f"{average}_auc": metrics.roc_auc_score(*pair, average=average) for average in ("micro", "macro")},
        "log_loss": metrics.log_loss(true.ravel(), probabilities.ravel()),
        "brier": metrics.brier_score_loss(true.ravel(), probabilities.ravel()),
        **{f"ndcg_at_{k}": metrics.ndcg_score(*pair, k=k) for k in (1, 3, 5)},
    }
    scores = score_ranking(*pair, undefined="zero")
    assert {name: scores[name] for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize("n_labels", [4, 20])
def test_the_top_k_scores_equal_napkinxcs(n_labels):
    xc = pytest.importorskip("napkinxc.metrics")
    (true, probabilities), (train, _) = example(0, 10**9, 60, n_labels), example(1, 1, 200, n_labels)
    lists, ranked = [list(np.flatnonzero(row)) for row in true], np.argsort(-probabilities).tolist()
    weights = xc.Jain_et_al_inverse_propensity(train)
    expected = {
        "precision": xc.precision_at_k(lists, ranked, k=5),
        "ndcg": xc.ndcg_at_k(lists, ranked, k=5),
        "psp": xc.psprecision_at_k(lists, ranked, weights, k=5),
    }
    scores = score_ranking(true, probabilities, Y_train=train, undefined="zero")
    for name, values in expected.items():
        assert [scores[f"{name}_at_{k}"] for k in (1, 3, 5)] == pytest.approx(values[::2]), name


@pytest.mark.parametrize(
    ("undefined", "expected"),
    [
        ("zero", [3 / 4 / 3, 2 / 3, 4 / 3, (1 / 2 + 1 + 1) / 3]),
        ("auto", [3 / 4 / 3, 1 / 2, 4 / 3, (1 / 2 + 1 + 1) / 3]),
        ("mulan", [3 / 4 / 3, 2 / 3, 4 / 3, (1 / 2 + 1) / 2]),
        ("skip", [3 / 4 / 2, 1 / 2, 4 / 2, (1 / 2 + 1) / 2]),
    ],
)
def test_a_row_with_no_label_counts_by_the_rule(undefined, expected):
    # The true labels have the ranks 2 and 4, then 1 and 2.
    scores = score_ranking([[0, 1, 0, 1], [1, 1, 0, 0], [0] * 4], [[0.9, 0.8, 0.3, 0.1]] * 3, undefined=undefined)
    names = ("ranking_loss", "one_error", "coverage", "average_precision")
    assert [scores[name] for name in names] == pytest.approx(expected)


def test_a_perfect_ranking_loses_nothing_on_a_row_with_no_label():
    true, _ = example(0, 1)
    scores = score_ranking(true, true)
    assert [scores[name] for name in ("one_error", "ranking_loss")] == [0, 0]
    assert [scores[name] for name in ("precision_at_1", "ndcg_at_3", "average_precision")] == pytest.approx([1, 1, 1])


def test_a_tie_at_the_top_counts_as_the_mean_over_its_orders():
    true, probabilities = example(0, 2, n_labels=4)
    tied = score_ranking(true, probabilities, Y_train=true)
    broken = [
        score_ranking(true, 0.9 * probabilities + np.array(order) / 100, Y_train=true)
        for order in permutations(range(4))
    ]
    for name in (name for name in tied if "_at_" in name or name == "one_error"):
        assert tied[name] == pytest.approx(np.mean([each[name] for each in broken])), name


def test_every_score_knows_which_way_is_better():
    true, noise = example(0, 100, 50, 10)
    good, bad = (score_ranking(true, each, Y_train=true) for each in (0.8 * true + 0.2 * noise, noise))
    assert len(good) == 18
    assert [name for name in good if direction(name, None) * (good[name] - bad[name]) <= 0] == []


def test_margins_rank_as_probabilities_do_and_give_no_log_loss():
    true, probabilities = example(0, 100)
    with pytest.warns(MissingScoreWarning, match="outside 0 to 1"):
        scores = score_ranking(true, 4 * probabilities - 2)
    assert [name for name, value in scores.items() if math.isnan(value)] == ["log_loss", "brier", "calibration_error"]
    assert scores["ranking_loss"] == score_ranking(true, probabilities)["ranking_loss"]
    assert "psp_at_1" not in scores


@pytest.mark.parametrize("convert", [sparse.csr_matrix, sparse.coo_array, sparse.lil_array])
@pytest.mark.parametrize("stored", [[-0.1, -2, -0.3, -5], [0, -2, 3, -5], [0.9, 0.2, 0.8, 0.1]])
@pytest.mark.filterwarnings("ignore::deap_mlgen.evaluation.MissingScoreWarning")
def test_labels_that_a_sparse_matrix_does_not_store_come_last(stored, convert):
    given = convert(sparse.csr_array((stored, [0, 1, 3, 2], [0, 2, 4]), shape=(2, 4)))
    scores = score_ranking([[1, 1, 0, 0], [0, 0, 0, 1]], given)
    assert [scores[name] for name in ("precision_at_1", "ranking_loss", "coverage")] == [1, 0, 0.5]


def test_a_label_that_is_never_present_has_no_auc():
    assert score_ranking([[1, 0], [0, 0]], [[0.9, 0.2], [0.1, 0.3]])["macro_auc"] == 1
    assert math.isnan(score_ranking([[0, 0]], [[0.9, 0.2]])["micro_auc"])


@pytest.mark.parametrize(
    ("probabilities", "train", "words"),
    [
        ([[0.5, np.nan]], None, "NaN in row 0, column 1"),
        ([[0.5]], None, r"shape of the labels, \(1, 2\)"),
        (pd.DataFrame([[0.1, 0.2]], columns=["b", "a"]), None, "same order"),
        ([[0.1, 0.2]], [[1]], "the 2 labels"),
        ([[0.1, 0.2]], pd.DataFrame([[1, 0]], columns=["b", "a"]), "Y_train must have the same columns"),
    ],
)
def test_bad_matrices_are_named(probabilities, train, words):
    with pytest.raises(ValueError, match=words):
        score_ranking(pd.DataFrame([[1, 0]], columns=["a", "b"]), probabilities, Y_train=train)
