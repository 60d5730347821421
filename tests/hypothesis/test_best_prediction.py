import itertools

import numpy as np
import pytest
from scipy.stats import binom, norm

from deap_mlgen import Benchmark, Hypothesis, Region
from deap_mlgen.hypothesis import Jitter

SCORES = ["hamming_loss", "subset_accuracy", "example_f1"]
LABELSETS = np.array(list(itertools.product([0, 1], repeat=8)))
HITS, SIZES = LABELSETS @ LABELSETS.T, np.add.outer(*[LABELSETS.sum(axis=1)] * 2)
# Of each labelset as a prediction of each other.
VALUES = {
    "hamming_loss": (SIZES - 2 * HITS) / 8,
    "subset_accuracy": np.eye(256),
    "example_f1": np.where(SIZES, 2 * HITS / np.maximum(SIZES, 1), 1),
}
X = np.random.default_rng(0).random((20, 4))


def half_spaces(n_inputs=4, **options):
    rng = np.random.default_rng(1)
    regions = [Region(rng.random(n_inputs), rng.normal(size=(1, n_inputs))) for _ in range(8)]
    return Hypothesis(regions, n_features=4, **options)


def numbers(Y):
    return Y @ 2 ** np.arange(8)[::-1]


def shortfalls(hypothesis, distributions, score):
    expected = distributions @ VALUES[score] * (-1 if score == "hamming_loss" else 1)
    return expected.max(axis=1) - expected[np.arange(len(X)), numbers(hypothesis.best_prediction(X, score))]


def integrated(hypothesis, X):
    common, rho = np.linspace(-8, 8, 801), hypothesis.jitter.correlation
    for probits in hypothesis.probits(X):
        chances = norm.cdf((probits + rho**0.5 * common[:, None]) / (1 - rho) ** 0.5)[:, None]
        yield 0.02 * norm.pdf(common) @ np.where(LABELSETS, chances, 1 - chances).prod(axis=2)


@pytest.mark.parametrize(("scale", "correlation"), [(0.3, 0), (1, 0.5), (np.linspace(0.05, 2, 8), 0.95)])
def test_under_plain_jitter_no_labelset_is_better_and_the_bounds_are_exact(scale, correlation):
    hypothesis = half_spaces(jitter=Jitter(scale, correlation))
    distributions = np.array(list(integrated(hypothesis, X)))
    benchmark = Benchmark.from_hypothesis(hypothesis, n_test=5, random_state=0)
    tested = np.array(list(integrated(hypothesis, benchmark.test.X)))
    for score, best in zip(SCORES, [np.min, np.max, np.max], strict=True):
        assert shortfalls(hypothesis, distributions, score).max() < 1e-6
        assert benchmark.bounds[score] == pytest.approx(best(tested @ VALUES[score], axis=1).mean(), abs=1e-6)


@pytest.mark.parametrize(
    "options",
    [
        {"jitter": Jitter(0.5, 0.8)},
        {"jitter": Jitter(0.5, 0.8), "labeled_only": True},
        {"jitter": Jitter(0.2, 0.3), "n_inputs": 5, "n_hidden": 1},
        {"n_inputs": 7, "n_hidden": 3},
    ],
)
def test_no_labelset_is_better_on_many_new_draws_beyond_the_stated_error(options):
    hypothesis = half_spaces(**options)
    draws = numbers(hypothesis.sample_labels(X.repeat(20_000, axis=0), random_state=1)).reshape(len(X), -1)
    distributions = np.array([np.bincount(row, minlength=256) / len(row) for row in draws])
    for score in SCORES:
        found = shortfalls(hypothesis, distributions, score)
        assert found.max() < 3 / np.sqrt(2048)
        assert found.mean() < 0.002


def test_the_expected_f1_of_many_independent_labels_is_that_of_the_binomial():
    hypothesis = Hypothesis([Region([0.5], [[1]])] * 200, jitter=Jitter(0.1, 0))
    (row,) = hypothesis.labelsets([[0.55]], 1)
    counts = np.arange(201)
    expected = binom.pmf(counts, 200, row.probabilities[0, 0]) @ (2 * counts / (200 + counts))
    assert row.expected("example_f1", np.ones((1, 200), bool))[0] == pytest.approx(expected, abs=1e-6)


def test_certain_labels_are_their_own_best_prediction():
    assert np.array_equal(half_spaces().best_prediction(X, "example_f1"), half_spaces().predict(X))


def test_no_rows_give_no_predictions_and_another_score_is_refused():
    hypothesis = half_spaces(jitter=Jitter(0.5, 0.5))
    assert hypothesis.best_prediction(X[:0], "example_f1").shape == (0, 8)
    with pytest.raises(ValueError, match="'example_f1', got 'micro_f1'"):
        hypothesis.best_prediction(X, "micro_f1")
