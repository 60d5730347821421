import copy
import pickle

import numpy as np
import pytest
import reference
from reference import SPLITS, generate_quietly

from deap_mlgen import Benchmark, Hypothesis, Region, Search, Stage, TargetMissedWarning, generate
from deap_mlgen.evaluation import holdout


@pytest.fixture(scope="module")
def benchmark():
    return generate(8, cardinality=2.5, dependency=0.3, n_features=6, n_hidden=2, random_state=0)


def test_the_hypothesis_sees_inputs_that_the_datasets_do_not_show(benchmark):
    assert benchmark.converged
    for split in SPLITS:
        dataset, hidden = getattr(benchmark, split), benchmark.hidden[split]
        assert (dataset.n_features, hidden.shape) == (6, (dataset.n_samples, 2))
        assert np.array_equal(reference.predict(benchmark.hypothesis, np.hstack([dataset.X, hidden])), dataset.Y)
    with pytest.raises(ValueError, match="2 hidden inputs"):
        benchmark.hypothesis.predict(benchmark.test.X)
    with pytest.raises(ValueError, match=r"shape \(600, 2\)"):
        benchmark.hypothesis.predict(benchmark.test.X, benchmark.hidden["train"])


def test_copies_of_the_hypothesis_keep_their_hidden_inputs(benchmark):
    for clone in (copy.deepcopy(benchmark.hypothesis), pickle.loads(pickle.dumps(benchmark.hypothesis))):
        assert np.array_equal(clone.predict(benchmark.test.X, benchmark.hidden["test"]), benchmark.test.Y)


@pytest.mark.parametrize("more", [{}, {"allow_unlabeled": False, "cardinality": 1.5}, {"n_irrelevant": 2}])
def test_the_probabilities_are_within_their_stated_error_of_a_fine_grid(more):
    benchmark = generate_quietly(n_features=5, n_hidden=1, n_test=100, **more)
    grid, exact, modes = (np.arange(4000)[:, None] + 0.5) / 4000, [], []
    for row in benchmark.test.X[:, :5]:
        Y = reference.predict(benchmark.hypothesis, np.hstack([np.tile(row, (len(grid), 1)), grid]))
        Y = Y[Y.any(axis=1)] if "allow_unlabeled" in more else Y
        exact.append(Y.mean(axis=0))
        modes.append(np.bincount(Y @ 2 ** np.arange(8)).max() / len(Y))
    stated, exact = benchmark.report["bounds"], np.array(exact)
    assert np.abs(benchmark.probabilities - exact).max() < 4 * stated["probability_error"] < 0.1
    for score, value in (("hamming_loss", np.minimum(exact, 1 - exact).mean()), ("subset_accuracy", np.mean(modes))):
        assert abs(benchmark.bounds[score] - value) < 3 * stated[score]["draw_error"] < 0.02


def test_the_likeliest_labelset_is_not_made_of_the_likeliest_labels():
    # By the hidden input: {0} on 30%, {0, 1} on 30%, and {1, 2} on 40%. The likeliest labels are 0 and 1.
    regions = [Region([0, 0.6], [[0, -1]]), Region([0, 0.3], [[0, 1]]), Region([0, 0.6], [[0, 1]])]
    hypothesis = Hypothesis(regions, stages=[Stage(3, (0, 1))], n_features=1, n_hidden=1)
    benchmark = Benchmark.from_hypothesis(hypothesis, n_test=50, random_state=0)
    entry, Y = benchmark.report["bounds"], benchmark.test.Y
    assert benchmark.probabilities.mean(axis=0) == pytest.approx([0.6, 0.7, 0.4], abs=0.005)
    assert entry["hamming_loss"]["best"] == pytest.approx((0.4 + 0.3 + 0.4) / 3, abs=0.005)
    assert entry["subset_accuracy"]["best"] == pytest.approx(0.4, abs=0.005)
    assert entry["subset_accuracy"]["sampling_error"] == pytest.approx(np.sqrt(0.4 * 0.6 / 50), rel=0.01)
    assert entry["hamming_loss"]["achieved"] == pytest.approx(np.mean(np.not_equal(Y, [1, 1, 0])))
    assert entry["subset_accuracy"]["achieved"] == pytest.approx(Y[:, 2].mean())


def test_fresh_rows_are_calibrated(benchmark):
    source = np.random.default_rng(5)
    X = source.random((3000, 6))
    Y, P = benchmark.hypothesis.predict(X, source.random((3000, 2))), benchmark.hypothesis.predict_proba(X, n_draws=200)
    bins = np.minimum(P * 5, 4).astype(int)
    for each in range(5):
        assert Y[bins == each].mean() == pytest.approx(P[bins == each].mean(), abs=0.04)


def test_a_result_carries_the_bounds_and_does_not_beat_them(benchmark):
    result = holdout(benchmark, "br", random_state=0)
    assert result.bounds == result.to_dict()["bounds"] == benchmark.bounds
    assert result.scores["hamming_loss"] > result.bounds["hamming_loss"] > 0
    assert result.scores["subset_accuracy"] < result.bounds["subset_accuracy"] < 1


def test_a_test_set_that_the_search_fitted_past_its_bounds_is_drawn_again():
    # So many labels seldom come one to a row, unless they are fitted to the very rows.
    settings = {"n_features": 1, "n_hidden": 9, "allow_unlabeled": False, "n_validation": 0, "search": Search(ngen=3)}
    with pytest.warns(TargetMissedWarning, match="drawn again"):
        benchmark = generate(100, cardinality=1.5, dependency=0.1, fit="splits", **settings, random_state=0)
    Y, stated = benchmark.test.Y, benchmark.report["bounds"]["hamming_loss"]
    assert np.array_equal(benchmark.hypothesis.predict(benchmark.test.X, benchmark.hidden["test"]), Y)
    assert Y.any(axis=1).all()
    assert Y.mean() == pytest.approx(
        stated["best"], abs=3 * stated["sampling_error"]
    )  # the loss of predicting no label
    assert benchmark.report["splits"]["test"]["cardinality"] == pytest.approx(Y.sum(axis=1).mean())


def test_without_hidden_inputs_or_test_rows_there_are_no_bounds(small_benchmark):
    assert (small_benchmark.bounds, small_benchmark.hidden, small_benchmark.probabilities) == (None, None, None)
    assert np.array_equal(small_benchmark.hypothesis.predict_proba(small_benchmark.test.X), small_benchmark.test.Y)
    untested = generate_quietly(n_hidden=1, n_test=0)
    assert (untested.bounds, untested.probabilities.shape) == (None, (0, 8))


def test_conditional_labels_read_the_hidden_inputs_after_a_save(tmp_path):
    benchmark = generate_quietly(conditional=True, n_hidden=2, n_redundant=1, allow_unlabeled=False, n_test=50)
    benchmark.save(tmp_path / "b.npz")
    loaded = Benchmark.load(tmp_path / "b.npz")
    reference.assert_same_benchmark(loaded, benchmark)
    assert np.array_equal(loaded.hypothesis.predict(loaded.train.X, loaded.hidden["train"]), loaded.train.Y)
    assert np.array_equal(*(each.hypothesis.predict_proba(each.test.X[:5]) for each in (loaded, benchmark)))


def test_the_population_fit_holds_on_new_rows_with_hidden_inputs():
    benchmark = generate(6, cardinality=2, dependency=0.3, n_hidden=3, fit="population", random_state=0)
    assert benchmark.converged
    assert benchmark.sample(100_000, random_state=1).Y.sum(axis=1).mean() == pytest.approx(2, abs=0.03)
