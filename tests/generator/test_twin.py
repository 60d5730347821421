import numpy as np
import pandas as pd
import pytest
import reference
from reference import SPLITS

from deap_mlgen import Benchmark, Dataset, Hypothesis, Region, Search, Target, TargetMissedWarning, measures, twin
from deap_mlgen.operators import random_region

NAMES = ["rain", "cloud", "$sun$", "wind", "never", "always", "rain again", "x0"]


@pytest.fixture(scope="module")
def original():
    source = np.random.default_rng(0)
    wet, rest = source.normal(size=(500, 1)), source.normal(size=(500, 4))
    Y = wet * [1, 1, -1, 0.3] + 0.8 * rest > [0.8, -0.5, 0.3, 1]
    Y = np.column_stack([Y, np.zeros(500), np.ones(500), Y[:, 0], np.arange(500) < 2])
    return Dataset(source.random((500, 6)), Y, feature_names=list("abcdef"), label_names=NAMES)


@pytest.fixture(scope="module")
def benchmark(original):
    return twin(original, fit="splits", random_state=0)


def test_a_twin_has_the_names_counts_and_correlations_and_a_true_hypothesis(original, benchmark):
    assert benchmark.converged
    assert np.abs(benchmark.train.Y.sum(axis=0) - original.Y.sum(axis=0)).max() <= 1
    assert reference.correlation_error(benchmark.train.Y, original.Y) < 0.015
    for split in SPLITS:
        dataset = getattr(benchmark, split)
        assert (dataset.n_samples, dataset.label_names, dataset.feature_names[:2]) == (500, NAMES, ["x0_", "x1"])
        assert np.array_equal(reference.predict(benchmark.hypothesis, dataset.X), dataset.Y)
        error = reference.correlation_error(dataset.Y, original.Y)
        assert benchmark.report["splits"][split]["correlation_error"] == pytest.approx(error)


def cumulative_shares(Y):
    return np.array([np.mean(Y.sum(axis=1) <= size) for size in range(Y.shape[1] + 1)])


def test_new_rows_all_have_a_label_and_the_originals_numbers_of_labels_and_of_labelsets():
    source = np.random.default_rng(0)
    Y = np.eye(8, dtype=int)[source.choice(8, 600, p=np.arange(1, 9) / 36)]
    Y[:90, 7] = Y[90:120, :3] = 1  # most rows have one label, which shapes give only with room between them
    benchmark = twin(Y, random_state=0)
    new = benchmark.sample(12_000, random_state=1).Y
    assert benchmark.converged
    assert new.any(axis=1).all()
    assert np.abs(cumulative_shares(new) - cumulative_shares(Y)).max() < 0.03
    assert new.sum(axis=1).mean() == pytest.approx(Y.sum(axis=1).mean(), rel=0.02)
    assert np.mean([len(np.unique(part, axis=0)) for part in np.split(new, 20)]) < 1.6 * len(np.unique(Y, axis=0))


@pytest.mark.parametrize(
    ("n_bare", "allowed", "n_rows", "n_unlabeled"), [(0, None, 60, 0), (20, None, 80, 20), (20, False, 60, 0)]
)
def test_unlabelled_rows_follow_the_original_and_forbidding_them_copies_its_other_rows(
    n_bare, allowed, n_rows, n_unlabeled
):
    Y = np.repeat([[1, 0], [0, 1], [1, 1], [0, 0]], [30, 20, 10, n_bare], axis=0)
    benchmark = twin(Y, allow_unlabeled=allowed, fit="splits", random_state=0)
    assert benchmark.converged
    assert benchmark.train.n_samples == n_rows
    assert np.sum(~benchmark.train.Y.any(axis=1)) == n_unlabeled
    assert benchmark.report["settings"]["allow_unlabeled"] == bool(n_unlabeled)


@pytest.fixture(scope="module")
def nested():
    """A graph: the last label has two parents, and the one before repeats its parent."""
    a, b, c, d = (np.random.default_rng(0).random((300, 4)) < [0.5, 0.4, 0.5, 0.6]).T
    Y = np.column_stack([a, b, a & c, a & c, a & b & d]).astype(int)
    parents = {"ac": "a", "ac again": "ac", "abd": ("a", "b")}
    return Dataset(np.zeros((300, 1)), Y, label_names=["a", "b", "ac", "ac again", "abd"], label_parents=parents)


def test_a_twin_copies_the_hierarchy_and_no_new_row_breaks_it(nested):
    brief = Search(configure=lambda toolbox: toolbox.register("refine", toolbox.refine, effort=0.2))
    benchmark = twin(nested, search=brief, random_state=0)
    Y = benchmark.sample(20_000, random_state=1).Y
    assert benchmark.converged
    assert benchmark.test.label_parents == nested.label_parents
    assert np.all(Y[:, [2, 3, 4, 4]] <= Y[:, [0, 2, 0, 1]])
    assert Y.mean(axis=0) == pytest.approx(nested.Y.mean(axis=0), abs=0.015)
    assert reference.correlation_error(Y, nested.Y) < 0.02


def test_parents_that_do_not_meet_are_moved_until_their_common_child_has_its_rows(nested):
    def apart(toolbox):
        shapes = [Region(np.full(10, 0.5), sign * np.eye(10)[0]) for sign in (1, -1, 1, 1, 1)]
        toolbox.register("population", lambda n: [Hypothesis(shapes) for _ in range(n)])
        toolbox.register("refine", toolbox.refine, effort=0.05, explore=False)

    search = Search(configure=apart, cxpb=0, mutpb=0)
    Y = twin(nested, n_faces=1, allow_unlabeled=True, fit="splits", search=search, random_state=0).train.Y
    assert np.abs(Y.sum(axis=0) - nested.Y.sum(axis=0)).max() <= 1


def test_the_hierarchy_can_be_left_out_and_exclusive_groups_added(nested):
    only_one = Dataset(nested.X, nested.Y * ~nested.Y[:, :2].all(axis=1, keepdims=True), label_names=nested.label_names)
    only_one.label_parents = nested.label_parents
    benchmark = twin(only_one, hierarchy=None, exclusive=[["a", "b"]], fit="splits", random_state=0)
    assert not benchmark.train.label_parents
    assert benchmark.sample(20_000, random_state=1).Y[:, :2].sum(axis=1).max() == 1


def test_the_report_sets_the_original_beside_it(original, benchmark):
    entry = benchmark.report["original"]
    assert entry.keys() == benchmark.report["splits"]["train"].keys()
    assert entry["dependency"] == pytest.approx(reference.dependency(original.Y))
    assert (entry["mean_ir"], entry["label_frequencies"]) == (
        measures.mean_ir(original.Y),
        list(original.Y.mean(axis=0)),
    )
    source = np.random.default_rng(0)
    errors = [reference.correlation_error(source.permuted(original.Y, axis=0), original.Y) for _ in range(100)]
    assert entry["independent_error"] == pytest.approx(np.sqrt(np.mean(np.square(errors))), rel=0.01)


def test_constant_and_repeated_labels_are_kept_on_any_row_and_named(benchmark):
    Y = benchmark.hypothesis.predict(np.random.default_rng(0).random((20_000, 10)))
    assert (Y[:, 4].max(), Y[:, 5].min(), np.array_equal(Y[:, 0], Y[:, 6])) == (0, 1, True)
    labels = benchmark.report["labels"]
    assert (labels["constant"], labels["repeated"]) == (["never", "always"], {"rain again": "rain"})
    assert benchmark.report["notes"] == [
        "2 labels are constant, as in the original: 'never', 'always'",
        "1 label is repeated, as in the original: 'rain again' = 'rain'",
    ]


@pytest.mark.parametrize("n_train", [100, 3000])
def test_other_sizes_keep_the_frequencies_and_a_label_too_rare_is_named(original, n_train):
    benchmark = twin(original, n_train=n_train, n_validation=0, n_test=300, fit="splits", random_state=0)
    assert np.abs(benchmark.train.Y.sum(axis=0) - original.Y.mean(axis=0) * n_train).max() <= 1
    rare = ["x0"] if n_train == 100 else []
    assert benchmark.report["labels"]["too_rare"] == {"train": rare, "validation": [], "test": []}
    assert any("too rare" in note and "100 rows of train" in note for note in benchmark.report["notes"]) == bool(rare)


def test_a_twin_that_was_not_searched_for_is_a_miss(original):
    def scramble(toolbox):
        toolbox.register("evaluate", lambda individual: (0.0,))
        toolbox.register("population", lambda n: [Hypothesis(random_region(10, 5) for _ in NAMES) for _ in range(n)])

    with pytest.warns(TargetMissedWarning, match="frequency should be within 3%"):
        benchmark = twin(original, search=Search(ngen=0, refine=False, configure=scramble), random_state=0)
    assert not benchmark.converged


def test_a_twin_is_a_miss_unless_its_error_is_within_two_thirds_of_that_of_independent_labels():
    scores = np.random.default_rng(0).normal(size=(2_000, 13))
    Y = scores[:, :12] * 0.5 + np.repeat(scores[:, [12, 0, 1, 2]], 3, axis=1) > 0  # four factors, for one input
    with pytest.warns(TargetMissedWarning, match="two thirds of independent labels'"):
        report = twin(Y, n_features=2, n_faces=1, n_train=10, search=Search(ngen=1), random_state=0).report
    outcome = report["targets"]["correlations"]
    assert outcome["tolerance"] == pytest.approx(2 / 3 * reference.correlation_error(Y, 0 * Y), rel=0.001)
    assert (report["converged"], outcome["met"]) == (False, False)


def test_a_target_out_of_reach_is_missed_and_does_not_wreck_the_correlations():
    scores = np.random.default_rng(0).normal(size=(600, 9))
    Y = scores[:, :8] + scores[:, 8:] > 0.5
    with pytest.warns(TargetMissedWarning, match="n_labelsets should be 12"):
        benchmark = twin(Y, targets=[Target("n_labelsets", 12, 1)], fit="splits", random_state=0)
    assert reference.correlation_error(benchmark.train.Y, Y) < 0.08  # independent labels have 0.33


def test_a_users_own_measure_is_met_beside_the_correlations():
    scores = np.random.default_rng(0).normal(size=(100, 4))
    Y = scores[:, :3] + scores[:, 3:] > 0.5
    target = Target(lambda Y: np.mean(Y.all(axis=1)), np.mean(Y.all(axis=1)) + 0.01, 0.005, name="full")
    benchmark = twin(Y, targets=[target], n_validation=0, n_test=0, fit="splits", random_state=0)
    assert benchmark.converged
    assert benchmark.train.Y.all(axis=1).sum() == Y.all(axis=1).sum() + 1


def test_it_combines_with_the_other_settings_and_is_saved_whole(original, tmp_path):
    benchmark = twin(original, X=original, n_validation=0, n_test=125, n_hidden=1, noise=0.01, random_state=0)
    assert benchmark.converged
    assert np.array_equal(benchmark.train.X, original.X[benchmark.source_rows["train"]])
    assert (benchmark.train.n_samples, benchmark.train.feature_names) == (400, list("abcdef"))
    benchmark.save(tmp_path / "b.npz")
    reference.assert_same_benchmark(Benchmark.load(tmp_path / "b.npz"), benchmark)
    assert np.array_equal(benchmark.original_correlations, measures.label_correlations(original.Y))


def test_names_that_nobody_chose_do_not_clash(original):
    assert twin(original, X=original.X, search=Search(ngen=1), random_state=0).train.feature_names[0] == "x0_"
    unnamed = twin(pd.DataFrame(original.Y), X=pd.DataFrame(original.X), search=Search(ngen=1), random_state=0).train
    assert (unnamed.feature_names[0], unnamed.label_names[0]) == ("0", "y0")


def test_no_column_is_relevant_to_constant_labels():
    assert twin(np.zeros((60, 4)), n_redundant=1, fit="splits", random_state=0).feature_roles == ["irrelevant"] * 11


def test_a_frame_of_labels_will_do(original, benchmark):
    reference.assert_same_benchmark(
        twin(pd.DataFrame(original.Y, columns=NAMES), fit="splits", random_state=0), benchmark
    )


@pytest.mark.parametrize(
    ("dataset", "arguments", "words"),
    [
        ("emotions.arff", {}, "read_dataset"),
        (np.empty((0, 3)), {}, "at least one row"),
        ([[0, 2]], {}, "only 0 and 1"),
        (np.zeros((1, 5001)), {}, "5,001 labels"),
        (Dataset(np.eye(2), np.eye(2), label_parents={"y1": "y0"}), {}, "50.00% of .* hierarchy=None"),
        (np.eye(3), {"hierarchy": 2}, "no random tree"),
        (np.eye(3), {"n_train": 0}, "n_train"),
        (np.eye(3), {"search": "paper"}, "search must be"),
        (np.eye(3), {"X": pd.DataFrame({"y1": range(9)}), "n_faces": 1}, "'y1' is the name of both"),
    ],
)
def test_bad_input_gets_its_cause(dataset, arguments, words):
    with pytest.raises(ValueError, match=words):
        twin(dataset, **arguments)
