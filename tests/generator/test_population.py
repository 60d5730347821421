from pathlib import Path

import numpy as np
import pytest
import reference
from own_code import new_slab, skewed
from reference import SPLITS

from deap_mlgen import Benchmark, Search, Target, TargetMissedWarning, generate, make_multilabel, noise, twin

RELEASE = Path(__file__).parents[1] / "samples" / "release-0.1"


def make(n_labels=8, **settings):
    usual = {"cardinality": 2.5, "dependency": 0.3, "random_state": 0}
    return generate(n_labels, **usual | settings)


@pytest.fixture(scope="module")
def base():
    return make(dependency=0.2)


def new_labels(benchmark, n_rows=300_000):
    return benchmark.sample(n_rows, random_state=99).Y


def assert_true(Y, cardinality=2.5, dependency=0.3):
    common = np.triu(Y.T.astype(float) @ Y, 1)
    sizes = np.abs(np.corrcoef(Y, rowvar=False))
    assert Y.sum(axis=1).mean() == pytest.approx(cardinality, rel=0.01)
    assert (sizes * common).sum() / common.sum() == pytest.approx(dependency, abs=0.01)
    return np.triu(sizes, 1).max()


def test_the_problem_has_its_measures_on_rows_of_our_own_drawing_and_no_near_copies():
    X = np.random.default_rng(5).random((300_000, 10))
    assert assert_true(make(12, dependency=0.5).hypothesis.predict(X), dependency=0.5) <= 0.75 + 0.03
    assert assert_true(make(12, dependency=0.5, max_correlation=1).hypothesis.predict(X), dependency=0.5) > 0.8


@pytest.mark.parametrize(
    "settings",
    [
        {"n_labels": 40, "n_faces": 1},
        {"shape": ["ball", "box", new_slab], "distribution": skewed},
        {"conditional": True, "n_hidden": 2, "n_test": 9},
        {"allow_unlabeled": False, "inputs_per_label": 3, "distribution": "clusters"},
        {"frequencies": [0.5, 0.5, 0.4, 0.3, 0.3, 0.2, 0.2, 0.1], "allow_unlabeled": False},
        {"mean_ir": 3, "distribution": "normal"},
    ],
)
def test_other_settings_are_true_of_new_rows_too(settings):
    Y = new_labels(make(**settings))
    assert assert_true(Y) < 0.73
    shares = Y.mean(axis=0)
    assert Y.any(axis=1).all() or "allow_unlabeled" not in settings
    assert shares == pytest.approx(settings.get("frequencies", shares), rel=0.04)
    assert (mean_ir := np.mean(shares.max() / shares)) == pytest.approx(settings.get("mean_ir", mean_ir), rel=0.06)


def labelsets(Y):
    return len(np.unique(Y @ 2 ** np.arange(Y.shape[1])))


@pytest.mark.parametrize("measure", ["n_labelsets", labelsets])
def test_a_measure_that_depends_on_the_number_of_rows_is_met_on_as_many_as_train_has(measure):
    Y = new_labels(make(n_train=200, targets=[Target(measure, 60, 2)]), 40_000)
    assert np.mean([labelsets(part) for part in np.split(Y, 200)]) == pytest.approx(60, abs=2.5)


def test_a_longer_split_begins_with_the_shorter_and_no_size_changes_the_hypothesis():
    settings = {"distribution": skewed, "noise": 0.1, "n_hidden": 1, "n_irrelevant": 1, "n_redundant": 1}
    settings |= {"allow_unlabeled": False, "targets": [Target(lambda Y: Y[:, 0].mean(), 0.4, 0.02)]}
    short, long = make(n_train=50, n_validation=0, n_test=5, **settings), make(n_train=5000, n_test=9, **settings)
    assert short.hypothesis == long.hypothesis
    for split, n_rows in (("train", 50), ("test", 5)):
        assert np.array_equal(getattr(short, split).X, getattr(long, split).X[:n_rows])
        assert np.array_equal(getattr(short, split).Y, getattr(long, split).Y[:n_rows])
    assert len(np.unique(np.vstack([getattr(long, split).X for split in SPLITS]), axis=0)) == 5409
    (mixture,) = long.report["inputs"]["mixtures"]
    assert long.train.X[:, 10] == pytest.approx(long.train.X[:, mixture["sources"]] @ mixture["weights"])


@pytest.mark.parametrize("n_rows", [60, 5_000])
def test_about_95_in_100_samples_fall_in_the_expected_range(n_rows):
    benchmark = make(4, cardinality=1.5, dependency=0.1, n_train=n_rows)
    parts = np.split(new_labels(benchmark, 100 * n_rows), 100)
    for name, measure in {"cardinality": lambda Y: Y.sum(axis=1).mean(), "dependency": reference.dependency}.items():
        outcome = benchmark.report["targets"][name]
        (low, high), values = outcome["expected"]["train"], np.array([measure(part) for part in parts])
        assert outcome["judged_on"] == ["fresh"]
        assert np.mean((low <= values) & (values <= high)) > 0.85
        assert high - low < 5.5 * values.std()


def test_a_miss_names_the_cap_where_that_is_the_likely_cause():
    with pytest.warns(TargetMissedWarning, match=r"max_correlation=0.3"):
        benchmark = make(30, cardinality=1.2, max_correlation=0.3, search=Search(ngen=1, max_evals=4_000))
    assert not benchmark.converged


def test_a_twin_has_its_originals_frequencies_and_correlations_on_new_rows():
    scores = np.random.default_rng(0).normal(size=(300, 5))
    Y = scores[:, :4] + scores[:, 4:] > [0, 0.5, 1, 1.5]
    benchmark = twin(Y, random_state=0)
    assert "max_correlation" not in benchmark.report["targets"]
    assert (new := new_labels(benchmark)).mean(axis=0) == pytest.approx(Y.mean(axis=0), rel=0.04)
    assert reference.correlation_error(new, Y) < 0.015


def test_make_multilabel_is_the_training_set_of_the_population_fit(base):
    X, Y = make_multilabel(30, 8, cardinality=2.5, dependency=0.2, random_state=0)
    assert np.array_equal(X, base.train.X[:30])
    assert np.array_equal(Y, base.train.Y[:30])


@pytest.mark.parametrize("name", ["tuned", "conditional", "hidden", "twin"])
def test_a_benchmark_of_the_release_can_be_sampled(name):
    benchmark = Benchmark.load(RELEASE / f"benchmark-{name}.npz")
    rows = benchmark.sample(3_000, random_state=0)
    assert np.array_equal(benchmark.sample(10, random_state=0).X, rows.X[:10])
    assert rows.label_names == benchmark.train.label_names
    assert not np.isin(rows.X, benchmark.train.X).any()
    assert rows.Y.mean(axis=0) == pytest.approx(
        benchmark.hypothesis.predict_proba(rows.X, n_draws=32).mean(axis=0), abs=0.03
    )


def test_the_paper_recipes_fit_the_training_rows_unless_told_otherwise():
    search = Search("paper", ngen=1, population_size=4)
    fits = [reference.generate_quietly(search=search, fit=fit).settings.fit for fit in (None, "population")]
    assert fits == ["splits", "population"]


def test_a_cap_that_is_just_out_of_reach_is_only_just_missed():
    settings = {"cardinality": 3, "dependency": 0.2, "max_correlation": 0.22, "fit": None, "search": Search(ngen=2)}
    labels = [new_labels(reference.generate_quietly(12, **settings, random_state=seed)) for seed in range(4)]
    assert np.mean([np.triu(np.abs(np.corrcoef(Y, rowvar=False)), 1).max() for Y in labels]) < 0.28


def test_ones_own_rows_have_no_others():
    with pytest.raises(ValueError, match=r"needs new rows, .* your own X"):
        Benchmark.load(RELEASE / "benchmark-own-inputs.npz").sample(1)


@pytest.mark.parametrize("dependency", [0.1, 0.4])
def test_vary_changes_one_target_and_holds_the_rows_and_the_frequencies(base, dependency, tmp_path):
    base.save(tmp_path / "b.npz")
    varied = Benchmark.load(tmp_path / "b.npz").vary(dependency=dependency, random_state=1)
    assert_true(Y := new_labels(varied), dependency=dependency)
    assert Y.mean(axis=0) == pytest.approx((before := new_labels(base)).mean(axis=0), rel=0.05)
    assert np.array_equal(varied.train.X, base.train.X)
    assert np.mean(Y[before == 1]) > 0.5  # an unrelated problem would keep 0.31
    assert varied.hypothesis == base.vary(dependency=dependency, random_state=1).hypothesis


@pytest.mark.parametrize("dependency", [0.1, 0.4])
def test_vary_keeps_most_of_the_labels(dependency):
    kept = []
    for seed in range(5):
        base = make(dependency=0.2, random_state=seed)
        kept.append(base.vary(dependency=dependency, random_state=1).test.Y[base.test.Y == 1].mean())
    assert np.mean(kept) > 0.55  # an unrelated problem would keep 0.31


def test_vary_lets_go_of_the_frequencies_where_the_change_concerns_them(base):
    assert_true(new_labels(base.vary(cardinality=2, random_state=0)), 2, 0.2)
    shares = new_labels(base.vary(mean_ir=3, random_state=0)).mean(axis=0)
    assert (shares.sum(), np.mean(shares.max() / shares)) == pytest.approx((2.5, 3), rel=0.06)


@pytest.mark.parametrize("own", [False, True])
def test_vary_keeps_a_fit_to_the_splits(own):
    X = np.random.default_rng(0).lognormal(size=(700, 6)) if own else None
    first = make(fit="splits", X=X, n_irrelevant=1, shape="pyramid" if own else new_slab)
    second = first.vary(dependency=0.35, random_state=7).vary(dependency=0.25, random_state=8)
    assert np.array_equal(second.test.X, first.test.X)
    assert np.abs(second.train.Y.sum(axis=0) - first.train.Y.sum(axis=0)).max() <= 2
    assert reference.dependency(second.test.Y) == pytest.approx(0.25, abs=0.00501)
    assert list(map(type, second.hypothesis)) == list(map(type, first.hypothesis))


def test_vary_refuses_what_it_cannot_do(base):
    with pytest.raises(TypeError, match="n_labels"):
        base.vary(n_labels=3)
    with pytest.raises(ValueError, match="needs a target"):
        base.vary()
    with pytest.raises(ValueError, match="a twin's correlations"):
        Benchmark.load(RELEASE / "benchmark-twin.npz").vary(dependency=0.1)


def test_noise_has_a_rate_for_each_direction_and_the_truth_is_kept(tmp_path):
    make(noise=(0.3, 0.05), n_train=20_000).save(tmp_path / "b.npz")
    benchmark = Benchmark.load(tmp_path / "b.npz")
    clean, noisy = benchmark.clean["train"], benchmark.train.Y
    assert np.array_equal(clean, reference.predict(benchmark.hypothesis, benchmark.train.X))
    assert (1 - noisy[clean == 1].mean(), noisy[clean == 0].mean()) == pytest.approx((0.3, 0.05), abs=0.006)
    assert benchmark.report["splits"]["train"]["flipped"] == np.sum(clean != noisy)
    assert np.array_equal(benchmark.clean["test"], benchmark.test.Y)


def test_weak_labels_come_by_name_or_from_a_function():
    benchmark = make(fit="splits", noise="single_positive")
    assert np.array_equal(benchmark.train.Y.sum(axis=1), benchmark.clean["train"].any(axis=1))
    inverted = make(fit="splits", noise=lambda Y, rng: 1 - Y)
    assert np.array_equal(inverted.validation.Y, 1 - benchmark.clean["validation"])
    for wrong, words in [(lambda Y, rng: Y[1:], "shape"), (lambda Y, rng: Y / 2, "only 0 and 1"), ((0.1,), "pair")]:
        with pytest.raises(ValueError, match=words):
            make(fit="splits", noise=wrong)


def test_each_positive_is_as_likely_to_be_the_one_that_is_kept():
    observed = noise.single_positive(np.tile([[1, 0, 1, 1], [0, 0, 0, 0]], (9_000, 1)), np.random.default_rng(0))
    assert observed.sum(axis=1).tolist() == [1, 0] * 9_000
    assert observed[::2].mean(axis=0) == pytest.approx([1 / 3, 0, 1 / 3, 1 / 3], abs=0.015)


def test_labels_are_kept_by_the_propensities_of_napkinxc():
    metrics = pytest.importorskip("napkinxc.metrics")
    Y = (np.arange(2_000)[:, None] < [1_000, 100, 20]).astype(int)
    kept = np.mean([noise.by_propensity(Y, np.random.default_rng(seed)) for seed in range(300)], axis=0)
    assert not kept[Y == 0].any()
    assert kept.sum(axis=0) / Y.sum(axis=0) == pytest.approx(1 / metrics.Jain_et_al_inverse_propensity(Y), abs=0.02)


def normal(rng, n_rows, n_features):
    return rng.normal(5, 1, (n_rows, n_features))


def density(Y):
    return Y[:, 0].mean()


def test_a_users_function_is_never_taken_for_ours_of_the_same_name(tmp_path):
    make(fit="splits", distribution=normal, targets=[Target(density, 0.5, 0.5)]).save(tmp_path / "b.npz")
    with pytest.raises(ValueError, match=r"needs the distribution .*:normal"):
        Benchmark.load(tmp_path / "b.npz").sample(1)
    with pytest.raises(ValueError, match="the measure of the target 'density'"):
        Benchmark.load(tmp_path / "b.npz", distribution=normal).vary(dependency=0.2)


def test_vary_scales_only_the_frequencies_that_can_grow():
    base = make(3, cardinality=1.5, dependency=None, frequencies=[1, 0.3, 0.2], fit="splits")
    assert base.vary(cardinality=1.8, random_state=0).train.Y.mean(axis=0) == pytest.approx([1, 0.48, 0.32], abs=0.003)


def test_each_split_is_reported_whole_though_new_rows_are_taken_a_few_at_a_time():
    benchmark = make(n_train=100, targets=[Target("n_labelsets", 45, 3)])
    outcome = benchmark.report["targets"]["n_labelsets"]
    assert outcome["reached"]["test"] == labelsets(benchmark.test.Y)
    assert outcome["expected"]["test"][0] > outcome["expected"]["train"][1]
    with pytest.raises(ValueError, match="n_train can be 100,000 at most"):
        make(n_train=100_001, targets=[Target("n_labelsets", 45, 3)])


def test_varying_the_noise_or_nothing_keeps_the_very_problem(base):
    noisy, made = base.vary(noise=0.1, dependency=0.2, random_state=3), make(dependency=0.2, noise=0.1)
    assert noisy.hypothesis == base.hypothesis
    assert np.array_equal(noisy.train.Y, made.train.Y)
    assert noisy.report == made.report | {"varied": {"from_seed": 0, "changed": ["dependency", "noise"]}}
    assert np.array_equal(noisy.vary(noise=0).train.Y, base.train.Y)
    assert "clean" not in base.report["splits"]["train"]


@pytest.mark.parametrize("source", [lambda: np.random.default_rng(0), lambda: np.random])
def test_a_distribution_that_ignores_its_generator_is_refused(source):
    with pytest.raises(ValueError, match="must draw its rows from the rng"):
        make(distribution=lambda rng, n_rows, n_features: source().random((n_rows, n_features)))


def test_a_distribution_that_did_not_draw_the_rows_is_refused():
    with pytest.raises(ValueError, match="was not drawn by a function of yours"):
        Benchmark.load(RELEASE / "benchmark-tuned.npz", distribution=skewed)


def test_a_users_measure_is_tried_once_for_its_dependence_on_the_rows():
    seen = []

    def first_share(Y):
        seen.append(Y.tobytes() if len(Y) == 400 else None)
        return Y[:, 0].mean()

    make(3, cardinality=1, dependency=None, n_train=50, n_validation=0, n_test=0, targets=[Target(first_share, 0.5, 1)])
    trials = list(filter(None, seen))
    assert len(trials) == len(set(trials)) > 0


def test_a_random_measure_of_a_given_hypothesis_leaves_the_global_generator_alone(base):
    target = Target(lambda Y: Y.mean() + np.random.normal(0, 0.01), 0.5, 1, name="noisy")
    before = np.random.get_state()[1:3]
    Benchmark.from_hypothesis(base.hypothesis, targets=[target], random_state=0)
    np.testing.assert_equal(np.random.get_state()[1:3], before)
