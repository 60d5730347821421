import tracemalloc
from functools import partial
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from deap_mlgen import measures

Y = (np.random.default_rng(0).random((700, 9)) < np.linspace(0, 0.7, 9)).astype(np.int64)
FUNCTIONS = {name: getattr(measures, name) for name in measures.__all__} | {
    "uncertainty": partial(measures.uncertainty, P=np.full(Y.shape, 0.3)),
    "conditional_dependency": partial(measures.conditional_dependency, P=np.full(Y.shape, 0.3)),
    "tcs": partial(measures.tcs, n_features=3),
    "describe": lambda labels: measures.describe(SimpleNamespace(X=np.zeros((len(Y), 3)), Y=labels)),
}
FORMS = {
    "lists": Y.tolist(),
    "by columns": np.asfortranarray(Y, dtype=np.float32),
    "csr of bytes": sparse.csr_matrix(Y.astype(np.int8)),
    "csc of booleans": sparse.csc_array(Y.astype(bool)),
    "lil": sparse.lil_matrix(Y),
    "coo with stored zeros": sparse.coo_array((Y.ravel(), np.indices(Y.shape).reshape(2, -1))),
    "frame": pd.DataFrame(Y, index=np.arange(len(Y))[::-1]),
    "nullable frame": pd.DataFrame(Y).astype("Int8"),
    "mixed frame": pd.DataFrame(Y).astype({1: bool, 2: "boolean", 3: float, 4: "category", 5: "Sparse[int]"}),
    "sparse frame": pd.DataFrame(Y).astype(pd.SparseDtype(int, 0)),
    "sparse frame of booleans": pd.DataFrame(Y == 1).astype(pd.SparseDtype(bool, False)),
    "sparse frame filled with ones": pd.DataFrame(Y).astype(pd.SparseDtype(int, 1)),
    "sparse frame filled with NaN": pd.DataFrame(Y).astype(pd.SparseDtype(float)),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_matrix_gives_the_same_bits(form):
    for name, function in FUNCTIONS.items():
        np.testing.assert_equal(function(FORMS[form]), function(Y), err_msg=name)


def test_a_sparse_matrix_is_left_as_it_was():
    labels = sparse.csr_array(([1, 0, 1], [2, 1, 0], [0, 3]), shape=(1, 3))
    assert measures.labelset_counts(labels) == {(0, 2): 1}
    assert (labels.data.tolist(), labels.indices.tolist()) == ([1, 0, 1], [2, 1, 0])


def test_a_matrix_of_ten_billion_cells_is_measured_without_being_made_dense():
    n = 100_000
    labels = sparse.csr_array((np.ones(2 * n), (np.arange(2 * n) // 2, np.arange(2 * n) % n)), shape=(n, n))
    tracemalloc.start()
    result = measures.describe(SimpleNamespace(X=labels, Y=labels))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (result["cardinality"], result["n_labelsets"], result["dependency"]) == (2, n // 2, pytest.approx(1))
    assert peak < 100e6


@pytest.mark.parametrize(
    ("labels", "words"),
    [
        (sparse.csc_array([[0, 0], [0, 0], [1, 3]]), "got 3 in row 2, column 1"),
        (sparse.csr_array([[np.nan]]), "got nan in row 0, column 0"),
        (sparse.coo_array(([1, 1], ([0, 0], [1, 1]))), "got 2 in row 0, column 1"),
        (sparse.csr_array((0, 3)), "at least one row"),
        (pd.DataFrame({"a": [1, 0], "b": [True, None]}).astype("boolean"), "got nan in row 1, column 1"),
        (pd.DataFrame({"a": [1, np.nan]}).astype(pd.SparseDtype(float)), "got nan in row 1, column 0"),
        (pd.DataFrame({"a": ["yes"]}), "matrix of numbers"),
        (pd.Series([0, 1]), "2 dimensions"),
        (pd.DataFrame(), "at least one row"),
    ],
)
def test_a_bad_cell_is_named_in_any_form(labels, words):
    with pytest.raises(ValueError, match=words):
        measures.cardinality(labels)


@pytest.mark.parametrize("n_rows", [1, 64, 203])
def test_labels_held_as_bits_measure_as_the_matrix_does(n_rows):
    Y = np.random.default_rng(0).random((n_rows, 9)) < np.linspace(0, 1, 9)
    bits = measures.LabelBits.of(Y)
    for name in set(measures.__all__) - {"describe", "tcs", "uncertainty", "conditional_dependency"}:
        np.testing.assert_equal(getattr(measures, name)(bits), getattr(measures, name)(Y), name)
    assert np.array_equal(bits.common_rows, Y.T.astype(int) @ Y)
    for rows in (slice(None), slice(3, 70), slice(64, 128), slice(199, 999)):
        assert np.array_equal(bits[rows], Y[rows])


@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_array])
def test_packing_many_rows_into_bits_copies_only_a_part_at_a_time(convert):
    many = np.tile(Y.astype(np.int8), (301, 11))
    given = convert(many)
    tracemalloc.start()
    bits = measures.LabelBits.of(given)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < many.size / 2
    assert np.array_equal(bits[:], many)
