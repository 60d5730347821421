import math
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse
from sklearn import metrics

from deap_mlgen.evaluation import score

# The third label is never predicted, the fourth is neither present nor predicted, and the last row is empty in both.
TRUE = np.array([[1, 0, 1, 0], [1, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 0]])
PREDICTED = np.array([[1, 1, 0, 0], [1, 1, 0, 0], [0, 0, 0, 0], [0, 0, 0, 0]])


@st.composite
def label_pairs(draw):
    labels = arrays(np.int8, (draw(st.integers(1, 8)), draw(st.integers(2, 5))), elements=st.integers(0, 1))
    return draw(labels), draw(labels)


@pytest.mark.parametrize(("undefined", "zero_division"), [("zero", 0), ("skip", np.nan)])
@settings(max_examples=25)
@given(pair=label_pairs(), beta=st.sampled_from([0, 0.5, 1, 3]))
def test_precision_recall_and_f_equal_scikit_learns(pair, beta, undefined, zero_division):
    scores = score(*pair, beta=beta, undefined=undefined)
    for ours, theirs in (("micro", "micro"), ("macro", "macro"), ("example", "samples")):
        options = {"average": theirs, "zero_division": zero_division}
        precision, recall, fbeta, _ = metrics.precision_recall_fscore_support(*pair, beta=beta, **options)
        expected = [precision, recall, fbeta, metrics.f1_score(*pair, **options)]
        actual = [scores[f"{ours}_{name}"] for name in ("precision", "recall", "fbeta", "f1")]
        assert actual == pytest.approx(expected, abs=1e-12, nan_ok=True)


@settings(max_examples=25)
@given(label_pairs())
def test_accuracies_and_hamming_loss_equal_scikit_learns(pair):
    scores = score(*pair)
    assert scores["hamming_loss"] == pytest.approx(metrics.hamming_loss(*pair))
    assert scores["subset_accuracy"] == pytest.approx(metrics.accuracy_score(*pair))
    for undefined, empty in (("zero", 0), ("mulan", 1)):
        expected = metrics.jaccard_score(*pair, average="samples", zero_division=empty)
        assert score(*pair, undefined=undefined)["example_accuracy"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "zero", "skip", "mulan", "auto"),
    [
        ("macro_precision", 1.5 / 4, 1.5 / 2, 2.5 / 4, 1.5 / 3),
        ("macro_recall", 2 / 4, 2 / 3, 3 / 4, 2 / 3),
        ("macro_f1", (5 / 3) / 4, (5 / 3) / 3, (8 / 3) / 4, (5 / 3) / 3),
        ("example_precision", 1.5 / 4, 1.5 / 2, 2.5 / 4, 2.5 / 4),
        ("example_recall", 1.5 / 4, 1.5 / 3, 2.5 / 4, 2.5 / 4),
        ("example_accuracy", (4 / 3) / 4, (4 / 3) / 3, (7 / 3) / 4, (7 / 3) / 4),
        ("micro_f1", 6 / 9, 6 / 9, 6 / 9, 6 / 9),
    ],
)
def test_each_rule_for_undefined_scores_gives_the_value_worked_by_hand(name, zero, skip, mulan, auto):
    actual = [score(TRUE, PREDICTED, undefined=rule)[name] for rule in ("zero", "skip", "mulan")]
    assert actual == pytest.approx([zero, skip, mulan])
    assert score(TRUE, PREDICTED)[name] == pytest.approx(auto)


def test_a_perfect_prediction_is_perfect_despite_empty_rows_and_absent_labels():
    scores = score(TRUE, TRUE)
    assert scores.pop("hamming_loss") == 0
    assert set(scores.values()) == {1}


def test_with_nothing_present_or_predicted_the_rules_give_zero_nan_and_one():
    nothing = np.zeros((3, 2))
    for rule, value in (("zero", 0), ("skip", math.nan), ("mulan", 1)):
        scores = score(nothing, nothing, undefined=rule)
        assert (scores.pop("hamming_loss"), scores.pop("subset_accuracy")) == (0, 1)
        assert list(scores.values()) == pytest.approx([value] * 13, nan_ok=True)


def test_a_single_label_is_scored_as_a_label_and_not_as_two_classes():
    scores = score([[1], [1], [0], [0]], [[1], [0], [0], [0]])
    assert (scores["micro_precision"], scores["macro_recall"], scores["hamming_loss"]) == (1, 0.5, 0.25)


def test_a_huge_beta_gives_the_recall():
    assert score(TRUE, PREDICTED, beta=1e200)["micro_fbeta"] == 3 / 5


FORMS = [np.ndarray.tolist, np.bool_, np.float32, sparse.csr_matrix, sparse.coo_array, pd.DataFrame]


@pytest.mark.parametrize("first", FORMS)
def test_any_two_forms_of_matrix_give_the_same_plain_floats(first):
    for second in FORMS:
        scores = score(first(TRUE), second(PREDICTED))
        assert scores == score(TRUE, PREDICTED)
        assert {type(value) for value in scores.values()} == {float}


def test_a_stored_zero_is_no_label_and_the_callers_matrix_keeps_it():
    stored = sparse.csr_array(([0, 1], [0, 1], [0, 2]), shape=(1, 2))
    assert (score(stored, [[0, 1]])["hamming_loss"], stored.nnz) == (0, 2)


def test_large_dense_matrices_are_counted_in_parts_without_overflow():
    true, predicted = np.random.default_rng(0).integers(0, 2, (2, 20_000, 1000), dtype=np.int8)
    tracemalloc.start()
    scores = score(true, predicted)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < true.nbytes / 2
    hits = true & predicted
    assert scores["macro_recall"] == pytest.approx(np.mean(hits.sum(axis=0) / true.sum(axis=0)), abs=1e-12)
    assert scores["example_recall"] == pytest.approx(np.mean(hits.sum(axis=1) / true.sum(axis=1)), abs=1e-12)


def test_sparse_matrices_too_large_to_be_dense_are_scored():
    n = 500_000
    scores = score(sparse.eye(n), sparse.eye(n) + sparse.eye(n, k=1))
    assert (scores["micro_precision"], scores["hamming_loss"]) == (n / (2 * n - 1), (n - 1) / n**2)


def test_frames_whose_columns_or_rows_are_in_another_order_are_refused():
    frame = pd.DataFrame(TRUE, columns=list("abcd"), index=[7, 5, 9, 8])
    with pytest.raises(ValueError, match="column 1 is 'b' in one and 'c' in the other"):
        score(frame, frame[list("acbd")])
    with pytest.raises(ValueError, match="same index in a different order"):
        score(frame, frame.sort_index())
    assert score(frame, frame.reset_index(drop=True))["subset_accuracy"] == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"Y_predicted": PREDICTED * 0.7}, "Y_predicted must hold only 0 and 1, got 0.7 in row 0, column 0"),
        ({"Y_true": sparse.csr_array([[0, 0], [0, 2]])}, "Y_true must hold only 0 and 1, got 2 in row 1, column 1"),
        ({"Y_true": sparse.csr_array(([1, 1], [0, 0], [0, 2]))}, "got 2 in row 0, column 0"),
        ({"Y_true": TRUE * np.nan}, "got nan"),
        ({"Y_predicted": PREDICTED[:1]}, r"same shape, got \(4, 4\) and \(1, 4\)"),
        ({"Y_predicted": PREDICTED[0]}, "2 dimensions"),
        ({"Y_true": TRUE[:0], "Y_predicted": TRUE[:0]}, "at least one row"),
        ({"beta": -1}, "beta must be"),
        ({"undefined": "nan"}, "undefined must be one of 'auto', 'zero', 'skip', 'mulan'"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        score(**{"Y_true": TRUE, "Y_predicted": PREDICTED, **arguments})
