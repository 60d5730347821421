import numpy as np
import pytest
from scipy import sparse

from deap_mlgen import Dataset


def test_names_have_defaults_and_sparse_inputs_stay_sparse():
    dataset = Dataset(sparse.coo_matrix(np.eye(2)), [[True], [False]])
    assert (dataset.feature_names, dataset.label_names, dataset.X.format) == (["x0", "x1"], ["y0"], "csr")


def test_counting_common_rows_does_not_overflow():
    Y = Dataset(np.zeros((40_000, 1)), np.ones((40_000, 1), dtype=np.uint8)).Y
    assert (Y.T @ Y).item() == 40_000


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"Y": [[1, 0]]}, "same number of rows, got 2 and 1"),
        ({"Y": [[1, 0], [0, 3]]}, "only 0 and 1"),
        ({"label_names": ["a"]}, "2 names"),
        ({"label_names": "ab"}, "2 names"),
        ({"feature_names": ["a", "a"]}, "'a' more than once"),
    ],
)
def test_parts_that_disagree_are_refused(arguments, words):
    with pytest.raises(ValueError, match=words):
        Dataset(**{"X": np.eye(2), "Y": np.eye(2), **arguments})
