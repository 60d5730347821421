import subprocess
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
import reference
from own_code import Slab, new_slab, skewed
from reference import SPLITS

from deap_mlgen import Ball, Benchmark, Box, Hypothesis, Region, Search, TargetMissedWarning, generate, twin
from deap_mlgen.plots import plot_regions

SAMPLES = Path(__file__).parents[1] / "samples"
MIXTURE = ["pyramid", "ball", "box", new_slab]


def make(n_labels=8, **settings):
    return generate(n_labels, **{"cardinality": 2.5, "dependency": 0.3, "fit": "splits", "random_state": 0} | settings)


def assert_on_target(benchmark):
    for split in SPLITS:
        Y = getattr(benchmark, split).Y
        assert abs(Y.sum(axis=1).mean() - 2.5) < 0.02001
        assert abs(reference.dependency(Y) - 0.3) < 0.005001


@pytest.mark.parametrize(
    ("shape", "forms"),
    [("ball", {Ball: 8}), ("box", {Box: 8}), (new_slab, {Slab: 8}), (MIXTURE, {Region: 2, Ball: 2, Box: 2, Slab: 2})],
)
def test_every_shape_meets_the_targets_is_saved_and_is_drawn(shape, forms, tmp_path):
    benchmark = make(shape=shape)
    assert_on_target(benchmark)
    assert Counter(map(type, benchmark.hypothesis)) == forms
    by_depth = np.column_stack([each.depth(benchmark.test.X) >= 0 for each in benchmark.hypothesis])
    assert np.array_equal(by_depth, benchmark.test.Y)
    benchmark.save(tmp_path / "b.npz")
    assert Benchmark.load(tmp_path / "b.npz", shapes=[Slab]).hypothesis == benchmark.hypothesis
    assert plot_regions(benchmark).collections


@pytest.mark.filterwarnings("ignore::deap_mlgen.TargetMissedWarning")
def test_a_checkpoint_of_mixed_shapes_resumes_to_the_same_result(tmp_path):
    search = Search("paper", population_size=10, ngen=6, tolerance=None)
    make(shape=MIXTURE, inputs_per_label=4, search=search.replace(ngen=3, checkpoint=tmp_path / "c.npz"))
    resumed = make(shape=MIXTURE, inputs_per_label=4, search=search.replace(checkpoint=tmp_path / "c.npz"))
    whole = make(shape=MIXTURE, inputs_per_label=4, search=search)
    assert (resumed.hypothesis, list(resumed.logbook)) == (whole.hypothesis, list(whole.logbook))


def test_the_samples_of_the_formats_with_shapes_open():
    stored = Benchmark.load(SAMPLES / "benchmark-v3.npz", shapes=[Slab])
    assert list(map(type, stored.hypothesis)) == [Region, Ball, Box, Slab]
    assert np.array_equal(stored.hypothesis.predict(stored.train.X), stored.clean["train"])
    assert not np.array_equal(stored.train.Y, stored.clean["train"])


def test_a_benchmark_opens_whole_without_the_users_code(tmp_path):
    benchmark = make(shape=new_slab, distribution=skewed, noise=0.05)
    benchmark.save(tmp_path / "b.npz")
    script = (
        "import sys, deap_mlgen as d; d.Benchmark.load('b.npz').save('c.npz'); assert 'own_code' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    loaded = Benchmark.load(tmp_path / "c.npz")
    assert np.array_equal(loaded.train.Y, benchmark.train.Y)
    assert np.array_equal(loaded.clean["train"], benchmark.hypothesis.predict(benchmark.train.X))
    with pytest.raises(ValueError, match=r"needs the shape Slab.*shapes=\[Slab\]"):
        loaded.hypothesis.predict(loaded.test.X)
    with pytest.raises(ValueError, match="needs the distribution skewed"):
        Benchmark.load(tmp_path / "c.npz", shapes=[Slab]).sample(1)
    whole = Benchmark.load(tmp_path / "c.npz", shapes=[Slab], distribution=skewed)
    assert np.array_equal(whole.sample(9, random_state=1).Y, benchmark.sample(9, random_state=1).Y)


@pytest.mark.parametrize("shape", MIXTURE)
def test_a_label_depends_on_the_inputs_that_are_stated_and_on_no_others(shape):
    benchmark = make(shape=shape, inputs_per_label=3, n_irrelevant=1)
    assert_on_target(benchmark)
    rng, hypothesis = np.random.default_rng(0), benchmark.hypothesis
    X, depends = rng.random((20_000, 11)), np.zeros((8, 11), bool)
    for column in range(11):
        changed = np.where(np.arange(11) == column, rng.random(X.shape), X)
        depends[:, column] = (hypothesis.predict(changed) != hypothesis.predict(X)).any(axis=0)
    assert np.array_equal(benchmark.label_inputs, depends)
    assert (depends.sum(axis=1) == 3).all()


def test_a_conditional_label_reads_what_the_labels_that_it_reads_do():
    reads = make(4, cardinality=1.5, n_features=12, inputs_per_label=2, conditional=True).label_inputs
    assert reads[:2].sum(axis=1).tolist() == [2, 2]
    assert (reads[2:] >= reads[:2].any(axis=0)).all()


@pytest.mark.parametrize(("distribution", "mean", "deviation"), [("normal", 0, 1), (skewed, 2 / 7, 0.16)])
def test_every_column_has_the_distribution(distribution, mean, deviation):
    benchmark = make(distribution=distribution, n_irrelevant=1, allow_unlabeled=False)
    assert_on_target(benchmark)
    assert benchmark.test.X.mean(axis=0) == pytest.approx([mean] * 11, abs=deviation / 5)
    assert benchmark.test.X.std(axis=0) == pytest.approx([deviation] * 11, rel=0.15)


def test_the_splits_share_their_clusters():
    benchmark = make(distribution="clusters")
    assert_on_target(benchmark)
    distances = np.linalg.norm(benchmark.test.X[:, None] - benchmark.train.X, axis=2)
    assert distances.min(axis=1).max() < 0.55 < np.median(distances)


def test_a_twin_can_have_other_shapes():
    scores = np.random.default_rng(0).normal(size=(200, 5))
    Y = scores[:, :4] + scores[:, 4:] > 0.5
    benchmark = twin(Y, shape=["ball", "box"], fit="splits", random_state=0)
    assert np.array_equal(benchmark.train.Y.sum(axis=0), Y.sum(axis=0))
    assert reference.correlation_error(benchmark.train.Y, Y) < 0.02


def slab_with(**methods):
    form = dataclass(frozen=True)(type("Faulty", (Slab,), methods))
    return {"shape": lambda n_features, rng: form(np.ones(n_features), 0, 0.3)}


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        (slab_with(depth=lambda self, X: np.full(len(X), np.nan)), "Faulty.depth .* NaN"),
        (slab_with(depth=lambda self, X: X), r"Faulty.depth .* got the shape \(1400, 10\)"),
        (slab_with(depth=lambda self, X: X[:, 0] > 0.5), "Faulty.depth .* True and False"),
        (slab_with(grown=lambda self, amount: self), "Faulty.grown"),
        (slab_with(perturbed=lambda self, sigma, rng: None), "Faulty.perturbed .* got None"),
        ({"shape": lambda n_features, rng: Ball([0], 1)}, "shape function <lambda> must return a Shape on 10"),
        ({"shape": Slab}, "a function"),
        ({"shape": []}, "'pyramid', 'ball', 'box'"),
        ({"distribution": lambda rng, n, width: np.zeros((n, 2))}, r"distribution <lambda> .* \(400, 10\)"),
        ({"distribution": lambda rng, n, width: np.full((n, width), np.nan)}, "distribution <lambda> .* NaN"),
        ({"distribution": "normal", "X": np.eye(20)}, "X and distribution"),
        ({"inputs_per_label": 11}, "inputs_per_label .* n_features"),
        ({"inputs_per_label": 2, "n_faces": 3}, "n_faces .* inputs_per_label"),
    ],
)
def test_a_faulty_shape_or_distribution_is_named(settings, words):
    with pytest.raises(ValueError, match=words):
        make(**settings)


def broken(*_):
    raise KeyError("mine")


@pytest.mark.parametrize(
    "settings", [{"shape": broken}, {"distribution": broken}, {"noise": broken}, slab_with(depth=broken)]
)
def test_an_error_in_the_users_code_keeps_its_traceback(settings):
    with pytest.raises(KeyError, match=r"raised by .*(broken|Faulty.depth)") as caught:
        make(**settings)
    assert caught.traceback[-1].name == "broken"


def test_the_default_number_of_faces_gives_way_to_few_inputs():
    assert make(4, cardinality=1.5, n_features=3).hypothesis[0].n_faces == 3


def test_a_hypothesis_of_ones_own_becomes_a_benchmark(small_benchmark, tmp_path):
    again = Benchmark.from_hypothesis(
        small_benchmark.hypothesis, cardinality=2.5, dependency=0.3, noise=0.02, fit="splits", random_state=0
    )
    assert again.converged
    assert np.array_equal(again.train.Y, small_benchmark.train.Y)
    halves = [Region([0.5, 0.5], [[1, 0]]), Ball([0, 0], 0.5)]
    with pytest.warns(TargetMissedWarning, match="the hypothesis missed .* cardinality should be 1"):
        assert not Benchmark.from_hypothesis(halves, cardinality=1, random_state=0).converged
    benchmark = Benchmark.from_hypothesis(
        halves, cardinality=0.5 + np.pi / 16, fit="population", n_train=7, random_state=0
    )
    benchmark.save(tmp_path / "b.npz")
    rows = Benchmark.load(tmp_path / "b.npz").sample(50)
    assert np.array_equal(rows.Y[:, 0], rows.X[:, 0] >= 0.5)


def test_a_hypothesis_found_on_ones_own_rows_labels_those_rows(X):
    slabs = [new_slab(6, np.random.default_rng(seed)) for seed in range(3)]
    benchmark = Benchmark.from_hypothesis(slabs, X=3 * X, random_state=0)
    assert np.array_equal(benchmark.test.Y, Hypothesis(slabs).predict(3 * X)[benchmark.source_rows["test"]])


def test_a_benchmark_built_by_hand_saves_loads_and_prints(small_benchmark, tmp_path):
    parts = {name: getattr(small_benchmark, name) for name in (*SPLITS, "hypothesis", "logbook")}
    Benchmark(**parts, report={}).save(tmp_path / "b.npz")
    loaded = Benchmark.load(tmp_path / "b.npz")
    assert (loaded.report, "converged=False" in repr(loaded), loaded.label_inputs.all()) == ({}, True, True)
    with pytest.raises(ValueError, match="problem and settings"):
        loaded.sample(1)
