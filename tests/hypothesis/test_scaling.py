import numpy as np
import pytest
from scipy import sparse

from deap_mlgen.hypothesis import Scaling, fit_scaling


def fitted(X):
    ranges = np.ptp(X.toarray() if sparse.issparse(X) else X, axis=0)
    return fit_scaling(X, ranges, np.random.default_rng(0))


def columns(n_columns=3):
    """Numbers far from 0, a balanced flag and a rare one, in turn."""
    rng = np.random.default_rng(0)
    kinds = [lambda: 100 + rng.random(500), lambda: rng.random(500) < 0.5, lambda: rng.permutation(500) < 10]
    return np.column_stack([kinds[column % 3]() for column in range(n_columns)])


@pytest.mark.parametrize("n_columns", [3, 300])
@pytest.mark.parametrize("outlier", [1e9, -9999, 1e300])
def test_an_outlier_in_each_column_leaves_the_other_rows_as_they_were(n_columns, outlier):
    X = columns(n_columns)
    spoilt = np.vstack([X, np.full(n_columns, outlier)])
    before, after = fitted(X).transform(X), fitted(spoilt).transform(spoilt)
    assert (after.min(), after.max()) == (0, 1)
    assert np.ptp(after[:-1], axis=0).min() > 0.3  # a group has up to three columns
    assert (after[:-1] - after[:-1].min(axis=0)) / np.ptp(after[:-1], axis=0) == pytest.approx(before)


def test_a_zero_can_be_the_outlier_and_a_sparse_matrix_gives_the_same_bits():
    X = columns()
    X[0, 0] = 0
    scaled = fitted(X).transform(X)
    assert scaled[:, 0] == pytest.approx(np.maximum(X[:, 0] - X[1:, 0].min(), 0) / np.ptp(X[1:, 0]))
    assert np.array_equal(fitted(sparse.csr_array(X)).transform(sparse.csr_array(X)), scaled)


def test_columns_with_no_outlier_are_scaled_by_their_range_and_never_clipped():
    X = columns()
    assert fitted(X).transform(3 * X) == pytest.approx((3 * X - X.min(axis=0)) / np.ptp(X, axis=0))


def test_a_scaling_without_limits_follows_its_formula():
    scaling = Scaling([0, -1, 0, 1], [2, 1, -4, 1], [1, 0], [10, 2])
    assert scaling.transform([[1e9, 5, 8, 3]]).tolist() == [[(5e8 - 2 - 1) / 10, 1.5]]
