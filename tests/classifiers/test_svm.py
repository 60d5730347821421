import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, sparse, special
from sklearn.metrics.pairwise import linear_kernel, rbf_kernel
from sklearn.svm import SVC

from deap_mlgen.classifiers import fit_svm_path
from deap_mlgen.classifiers._binary import calibration_folds, sigmoid_of
from deap_mlgen.classifiers.svm._gram import add_label, kernel_matrix
from deap_mlgen.classifiers.svm._path import solve_path as solve_on_kernel

COSTS = np.array([0.1, 1, 10, 100, 1000])


def solve_path(X, y, gamma, costs=COSTS):
    return solve_on_kernel(kernel_matrix(X, X, gamma), y, costs, calibration_folds(y))


@pytest.mark.parametrize("gamma", [None, 0.01, 1.0])
def test_margins_equal_libsvms_on_new_rows_and_on_held_out_folds(gamma, X):
    y = (np.linalg.norm(X[:, :2], axis=1) + 0.3 * X[:, 2] ** 2 > 1).astype(np.int32)
    X, new, y = X[:120, :2], X[120:, :2], y[:120]
    folds = calibration_folds(y)
    for cost, weights, bias, held_out in zip(COSTS, *solve_path(X, y, gamma), strict=True):
        svm = SVC(C=cost, kernel="rbf" if gamma else "linear", gamma=gamma or 1, tol=1e-6)
        close = {"atol": 0.02, "rtol": 0.01}
        margins = weights @ kernel_matrix(X, new, gamma) + bias
        np.testing.assert_allclose(margins, svm.fit(X, y).decision_function(new), **close)
        for fold in range(5):
            expected = svm.fit(X[folds != fold], y[folds != fold]).decision_function(X[folds == fold])
            np.testing.assert_allclose(held_out[folds == fold], expected, **close)


@given(
    seed=st.integers(0, 10**6),
    n_rows=st.integers(2, 150),
    n_inputs=st.integers(1, 12),
    levels=st.sampled_from([1, 2, 3, 1000]),
    share=st.floats(0, 1),
    gamma=st.sampled_from([None, 0.001, 0.3, 100.0]),
    costs=st.sets(st.sampled_from([0.001, 0.1, 0.3, 1.0, 7.0, 1000.0]), min_size=1),
)
def test_every_solution_meets_the_optimality_conditions(seed, n_rows, n_inputs, levels, share, gamma, costs):
    """Few levels make repeated rows with both labels, and singular kernels."""
    source = np.random.default_rng(seed)
    X, y = source.integers(levels, size=(n_rows, n_inputs)) / levels, (source.random(n_rows) < share).astype(np.int32)
    y[:2], costs = (0, 1), np.array(sorted(costs))
    signs, gram = 2 * y - 1, linear_kernel(X) if gamma is None else rbf_kernel(X, gamma=gamma)
    weights, _, held_out = solve_path(X, y, gamma, costs)
    assert np.isfinite(held_out).all()
    for cost, solution in zip(costs, weights, strict=True):
        assert (signs * solution >= 0).all()
        assert (np.abs(solution) <= cost).all()
        assert abs(solution.sum()) < 1e-9 * max(cost, 1)
        slopes = signs - gram @ solution
        may_rise, may_fall = solution < np.maximum(signs * cost, 0), solution > np.minimum(signs * cost, 0)
        rounding = 1e-7 * np.abs(solution).sum()
        assert slopes[may_rise].max() - slopes[may_fall].min() < 1e-3 + rounding


@pytest.mark.parametrize("seed", range(4))
def test_a_cost_that_no_weight_reaches_keeps_each_folds_margins(seed, X):
    """At the middle costs the whole set's weights are off their bounds, and those of some folds are not."""
    y = (X[:60, seed] > 0.5).astype(np.int32)
    largest = np.abs(solve_path(X[:60], y, 1.0, np.array([1e6]))[0]).max()
    costs, folds = largest * np.array([1.01, 1.1, 10, 100]), calibration_folds(y)
    for cost, held_out in zip(costs, solve_path(X[:60], y, 1.0, costs)[2], strict=True):
        for fold in range(5):
            svm = SVC(C=cost, gamma=1, tol=1e-6).fit(X[:60][folds != fold], y[folds != fold])
            np.testing.assert_allclose(held_out[folds == fold], svm.decision_function(X[:60][folds == fold]), atol=0.01)


@pytest.mark.parametrize("gamma", [None, 0.001, 1.0])
@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_matrix])
def test_adding_labels_to_a_kernel_equals_recomputing_it(gamma, convert, X):
    Y = (np.random.default_rng(1).random((200, 50)) < 0.1).astype(np.int32)
    passed_on = np.hstack([Y[120:, :25], np.random.default_rng(2).random((80, 25))])
    matrix = kernel_matrix(convert(X[:120]), convert(X[120:]), gamma)
    for y, new in zip(Y[:120].T, passed_on.T, strict=True):
        add_label(matrix, y.copy(), new, gamma)
    wide = np.hstack([X, np.vstack([Y[:120], passed_on])])
    distances = ((wide[:120, None] - wide[120:]) ** 2).sum(axis=2)
    expected = -distances / 2 if gamma is None else np.exp(-gamma * distances) - 1
    np.testing.assert_allclose(matrix - matrix[0], expected - expected[0], atol=1e-6 * np.abs(expected).max())


@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1e-5, -1), (1e4, 0)])
def test_the_sigmoid_minimises_platts_loss_at_any_scale(scale, shift):
    source = np.random.default_rng(0)
    margins = source.normal(size=3000)
    y = (source.random(3000) < special.expit(2 * margins - 1)).astype(np.int32)
    targets = np.where(y, (y.sum() + 1) / (y.sum() + 2), 1 / (len(y) - y.sum() + 2))

    def loss(line):
        return (np.logaddexp(0, np.polyval(line, margins)) - targets * np.polyval(line, margins)).sum()

    expected = special.expit(np.polyval(optimize.minimize(loss, [1, 0]).x, margins))
    moved = scale * margins + shift
    np.testing.assert_allclose(sigmoid_of(moved, y)(moved), expected, atol=1e-5)


@pytest.mark.parametrize("margins", [[-1.0, 1.0, 2.0, 3.0], [0.5] * 4], ids=["reversed", "constant"])
def test_margins_that_say_nothing_give_the_labels_softened_frequency(margins):
    probabilities = sigmoid_of(np.array(margins), np.array([1, 0, 0, 0], dtype=np.int32))(np.array([-9.0, 9.0]))
    np.testing.assert_allclose(probabilities, (2 / 3 + 3 / 5) / 4)


def test_new_rows_that_change_in_place_get_new_predictions(X):
    Y = (X[:, :2] > 0.5).astype(np.int32)
    model, new = fit_svm_path(X, Y, [100], None, None, 1), X[:50].copy()
    assert (model.predict(new) == Y[:50]).mean() > 0.95
    new[:] = X[50:100]
    assert (model.predict(new) == Y[50:100]).mean() > 0.95
