import os
from pathlib import Path

import numpy as np
import pytest
import reference
from hypothesis import given
from hypothesis import strategies as st

from deap_mlgen import measures

Y = np.array([[1, 1, 0], [1, 1, 0], [1, 0, 1], [0, 0, 1]])


def test_measures_of_a_small_matrix():
    assert (measures.cardinality(Y), measures.density(Y)) == (7 / 4, 7 / 12)
    assert measures.mean_ir(Y) == pytest.approx((1 + 1.5 + 1.5) / 3)


def test_dependency_weights_each_pair_by_its_common_rows():
    # Labels 0 and 1 correlate by 1/sqrt(3) on two rows; 0 and 2 by minus that on one; 1 and 2 share none.
    assert measures.dependency(Y) == pytest.approx(3**-0.5)
    assert measures.dependency(Y, signed=True) == pytest.approx(3**-0.5 / 3)


@given(st.integers(0, 2**32), st.integers(1, 300), st.integers(1, 7), st.floats(0, 1), st.booleans())
def test_dependency_equals_the_pair_by_pair_formula(seed, n_rows, n_labels, share, signed):
    labels = (np.random.default_rng(seed).random((n_rows, n_labels)) < share).astype(np.uint8)
    assert measures.dependency(labels, signed=signed) == pytest.approx(reference.dependency(labels, signed), abs=1e-12)


@pytest.mark.parametrize(("n_labels", "share"), [(3, 0.4), (12, 0.05)])
def test_the_chance_level_is_that_of_shuffled_columns(n_labels, share):
    rng = np.random.default_rng(0)
    labels = np.repeat(rng.random((200, 1)) < share, n_labels, axis=1)
    shuffled = np.mean([measures.dependency(rng.permuted(labels, axis=0)) for _ in range(1500)])
    assert measures.chance_dependency(labels) == pytest.approx(shuffled, rel=0.05)


@pytest.mark.skipif("DEAP_MLGEN_DATA" not in os.environ, reason="DEAP_MLGEN_DATA does not name the real datasets")
def test_emotions_has_the_measures_in_table_1():
    rows = (Path(os.environ["DEAP_MLGEN_DATA"]) / "mulan/emotions.arff").read_text().split("@data")[1].split()
    labels = np.loadtxt(rows, delimiter=",")[:, -6:]
    assert (round(measures.cardinality(labels), 2), round(measures.dependency(labels), 2)) == (1.87, 0.28)


@pytest.mark.parametrize(
    ("labels", "words"),
    [([[0, 2]], "got 2 in row 0, column 1"), ([[0.5]], "0.5"), ([[-1]], "-1"), ([1], "matrix"), ([[]], "at least one")],
)
def test_what_is_not_a_label_matrix_is_refused(labels, words):
    with pytest.raises(ValueError, match=words):
        measures.dependency(labels)
