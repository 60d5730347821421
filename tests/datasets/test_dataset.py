import numpy as np
import pytest
from scipy import sparse

from deap_mlgen import Dataset


def test_names_have_defaults_and_sparse_inputs_stay_sparse():
    dataset = Dataset(sparse.coo_matrix(np.eye(2)), [[True], [False]])
    assert (dataset.feature_names, dataset.label_names, dataset.X.format) == (["x0", "x1"], ["y0"], "csr")


def test_sparse_inputs_become_what_scikit_learn_accepts():
    given = sparse.csr_array((np.array([1, 2]), np.array([1, 0]), np.array([0, 2])), shape=(1, 2))
    X = Dataset(given, [[1]]).X
    assert (X.dtype, X.indices.dtype, X.indices.tolist(), X.data.tolist()) == (np.float64, np.int32, [0, 1], [2, 1])
    assert given.indices.tolist() == [1, 0]


@pytest.mark.parametrize("rows", [[1], [False, True], slice(1, 2), np.array([-1])])
def test_taken_rows_keep_every_category_and_share_nothing(rows):
    dataset = Dataset([[0], [1]], [[1], [0]], categories={"x0": ["a", "b"]}, relation="r")
    part = dataset.take(rows)
    assert (part.X.tolist(), part.Y.tolist(), part.categories, part.relation) == ([[1]], [[0]], {"x0": ["a", "b"]}, "r")
    part.X[:], part.categories["x0"][0], part.label_names[0] = 0, "z", "z"
    assert (dataset.X[1, 0], dataset.categories["x0"][0], dataset.label_names) == (1, "a", ["y0"])


def test_counting_common_rows_does_not_overflow():
    Y = Dataset(np.zeros((40_000, 1)), np.ones((40_000, 1), dtype=np.uint8)).Y
    assert (Y.T @ Y).item() == 40_000


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"Y": [[1, 0]]}, "same number of rows, got 2 and 1"),
        ({"Y": [[1, 0], [0, 3]]}, "only 0 and 1"),
        ({"label_names": ["a"]}, "2 names"),
        ({"label_names": "ab"}, "must be a list"),
        ({"feature_names": ["a", "a"]}, "'a' more than once"),
        ({"categories": {"x0": ["a"]}}, "'x0' has 1 categories.*got 1.0"),
        ({"X": sparse.eye(2) / 2, "categories": {"x1": ["a", "b"]}}, "'x1' has 2 categories.*got 0.5"),
        ({"categories": {"z": ["a"]}}, "'z', which is not one of the columns"),
        ({"feature_kinds": ["string", "date"]}, "'x0' has the kind 'string'"),
        ({"label_parents": {"y0": "y1", "y1": "y0"}}, "must have no loop"),
        ({"label_parents": {"y0": ("y1", "z")}}, "names 'z'"),
        ({"groups": [1]}, "one value for each of 2 rows"),
    ],
)
def test_parts_that_disagree_are_refused(arguments, words):
    with pytest.raises(ValueError, match=words):
        Dataset(**{"X": np.eye(2), "Y": np.eye(2), **arguments})
