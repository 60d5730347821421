import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from deap_mlgen.evaluation import friedman, mean_ranks, pearson, post_hoc, wilcoxon, wins_ties_losses

COUNTS = ["wins", "ties", "losses"]


def tidy(score="micro_f1", **learners):
    return pd.DataFrame(learners).rename_axis("dataset_id").reset_index().melt("dataset_id", None, "learner", score)


@pytest.fixture
def results():
    base = np.linspace(0.5, 0.8, 8)
    table = tidy(a=base, b=base + np.arange(1, 9) / 100, c=base + np.array([1, -2, 3, -4, 5, -6, 7, -8]) / 1000)
    return table.assign(tcs=table["dataset_id"] ** 2)


@settings(max_examples=20)
@given(seed=st.integers(0, 1000), n=st.sampled_from([6, 20, 70]), levels=st.sampled_from([8, 2**20]))
def test_the_tests_equal_scipys_whatever_the_order_of_the_rows(seed, n, levels):
    a, b, c, tcs = np.random.default_rng(seed).integers(0, levels, (4, n)) / levels
    table = tidy(a=a, b=b, c=c).assign(tcs=np.tile(tcs, 3)).sample(frac=1, random_state=seed)
    tests = wilcoxon(table, control="c").set_index("first")
    correlations = pearson(table, measure="tcs").set_index("learner")
    for name, values in (("a", a), ("b", b)):
        expected = stats.wilcoxon((values - c)[values != c])
        assert list(tests.loc[name, ["statistic", "p_value"]]) == pytest.approx(list(expected))
        assert list(tests.loc[name, COUNTS]) == [sum(values > c), sum(values == c), sum(values < c)]
        assert list(correlations.loc[name, ["r", "p_value"]]) == pytest.approx(list(stats.pearsonr(tcs, values)))
    overall = friedman(table)
    assert [overall.statistic, overall.p_value] == pytest.approx(list(stats.friedmanchisquare(a, b, c)))


def test_holms_correction_steps_down_and_never_falls(results):
    tests = wilcoxon(results)
    assert list(tests["first"] + tests["second"]) == ["ab", "ac", "bc"]
    # One of 2**8 patterns of signs is as extreme on each side. The second of the equal p-values keeps the first's 3.
    assert list(tests["p_value"][[0, 2]]) == [2 / 256, 2 / 256]
    assert list(tests["p_holm"]) == [6 / 256, tests["p_value"][1], 6 / 256]
    assert list(tests["better"]) == ["b", None, "b"]
    assert tests["median_difference"][0] == pytest.approx(-0.045)
    assert list(wilcoxon(results, alpha=0.01)["better"]) == [None] * 3


def test_a_control_leaves_fewer_pairs_to_correct_for(results):
    tests = wilcoxon(results, control="a")
    assert (list(tests["first"] + tests["second"]), tests["p_holm"][0]) == (["ba", "ca"], 4 / 256)


def test_better_follows_the_ranks_and_not_the_mean_or_the_count_of_wins():
    gains = np.r_[-np.arange(1, 51), np.arange(51, 100), -100_000] / 1e6
    assert list(wilcoxon(tidy(a=0.5 + gains, b=0.5)).loc[0, ["wins", "losses", "better"]]) == [49, 51, "a"]


@pytest.mark.parametrize("name", ["hamming_loss", "loss", "fit_seconds", "cardinality_error"])
def test_for_losses_errors_and_times_less_is_better(results, name):
    results = results.rename(columns={"micro_f1": name})
    assert list(wilcoxon(results, name).loc[0, [*COUNTS, "better"]]) == [8, 0, 0, "a"]
    assert friedman(results, name).mean_ranks["b"] == 3
    assert wins_ties_losses(results, name, higher_is_better=True)["wins"][0] == 0


@pytest.mark.parametrize("name", ["nevals", "neg_log_loss"])
def test_the_direction_of_an_unknown_column_is_not_guessed(results, name):
    with pytest.raises(ValueError, match="higher_is_better"):
        friedman(results.rename(columns={"micro_f1": name}), name)


def test_mean_ranks_share_ties_and_print_best_first():
    result = friedman(tidy(a=[1, 1, 1], b=[2, 3, 1], c=[3, 2, 2]))
    assert list(result.mean_ranks.items()) == [("c", 4 / 3), ("b", 5.5 / 3), ("a", 8.5 / 3)]
    assert repr(result).startswith("Friedman's test on 3 datasets")
    assert repr(result).split()[-2:] == ["a", "2.83"]


def test_learners_that_differ_only_by_rounding_tie_everywhere():
    table = tidy(a=[0.1 + 0.2] * 7 + [0], b=[0.3] * 7 + [0], c=[0.3] * 7 + [0])
    assert list(wilcoxon(table).loc[0, [*COUNTS, "p_value", "p_holm", "better"]]) == [0, 8, 0, 1, 1, None]
    assert (friedman(table).p_value, list(friedman(table).mean_ranks)) == (1, [2, 2, 2])


def test_equal_differences_share_a_rank_in_any_unit():
    a, b = np.random.default_rng(0).integers(70, 80, (2, 40))
    for unit in (0.01, 1e-20):
        assert wilcoxon(tidy(a=a * unit, b=b * unit))["p_value"][0] == pytest.approx(
            stats.wilcoxon((a - b)[a != b]).pvalue
        )


def test_four_wins_among_many_ties_are_not_significant():
    assert wilcoxon(tidy(a=[1] * 4 + [0] * 60, b=0))["p_value"][0] == 2 / 2**4


@pytest.mark.parametrize("n_ties", [0, 2, 60])
def test_tied_datasets_leave_the_p_value_as_it_is(n_ties):
    differences = [1, 2, -3, 4, -5, -6, 7, 8, 9, 10, 11, 12] + [0] * n_ties
    assert wilcoxon(tidy(a=differences, b=0))["p_value"][0] == pytest.approx(214 / 2**12)


def test_the_post_hoc_test_names_a_winner_only_after_friedmans_has_rejected(results):
    tests = post_hoc(results)
    assert list(tests["better"]) == ["b", None, "b"]
    assert list(tests["rank_difference"]) == [1.5, 0, -1.5]
    # b always edges out a, but seven others that scatter widely hide that from Friedman's test.
    others = {f"c{shift}": np.roll([-4, -3, -2, -1, 1, 2, 3, 4], shift).tolist() * 2 for shift in range(7)}
    table = tidy(a=0.0, b=np.arange(1, 17) / 100, **others)
    assert friedman(table).p_value > 0.05
    assert wilcoxon(table)["better"][0] == "b"
    assert post_hoc(table)["better"].isna().all()


def test_at_the_level_zero_the_post_hoc_test_names_no_winner(results):
    assert post_hoc(results, alpha=0)["better"].isna().all()


def test_mean_ranks_need_no_more_than_one_dataset_and_know_a_loss():
    assert mean_ranks(tidy("hamming_loss", a=[0.3], b=[0.1]), "hamming_loss").to_dict() == {"b": 1, "a": 2}


def test_folds_are_averaged_on_request_and_never_counted_as_datasets_in_silence(results):
    noise = np.random.default_rng(0).normal(0, 0.1, len(results))
    folds = pd.concat(results.assign(fold=side, micro_f1=results["micro_f1"] + side * noise) for side in (-1, 1))
    pd.testing.assert_frame_equal(wilcoxon(folds, average_over="fold"), wilcoxon(results))
    with pytest.raises(ValueError, match=r"more than one row for dataset_id=0, learner='a'.*average_over"):
        wilcoxon(folds)
    with pytest.raises(ValueError, match="no row for learner='a' with dataset_id=0, fold=-1"):
        wilcoxon(folds[1:], average_over="fold")
    with pytest.warns(UserWarning, match="folds share their training rows"):
        wilcoxon(folds, pair_by=["dataset_id", "fold"])


def test_any_columns_or_index_levels_can_compete_and_pair(results):
    table = results.assign(
        mate=pd.Categorical(results["learner"].map({"a": 0, "b": 1, "c": 2}), categories=range(5)),
        n_labels=results["dataset_id"] // 2,
        repeat=results["dataset_id"] % 2,
        converged=results["learner"] == "b",
    ).set_index(["mate", "repeat"])
    options = {"compare": "mate", "pair_by": ["n_labels", "repeat"], "higher_is_better": True}
    assert wins_ties_losses(table, "converged", control=0, **options).to_numpy().tolist() == [
        [1, 0, 8, 0, 0],
        [2, 0, 0, 8, 0],
    ]


def test_a_constant_score_has_no_correlation_and_a_constant_measure_is_refused(results):
    results.loc[results["learner"] == "b", "micro_f1"] = [0.3, 0.1 + 0.2] * 4
    with pytest.warns(UserWarning, match="'b' has the same micro_f1"):
        assert list(pearson(results, measure="tcs")["r"].isna()) == [False, True, False]
    with pytest.raises(ValueError, match="tcs is the same on every dataset"):
        pearson(results.assign(tcs=9.1), measure="tcs")


@pytest.mark.parametrize(
    "test", [wins_ties_losses, wilcoxon, friedman, post_hoc, lambda table: pearson(table, measure="tcs")]
)
@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda table: table.drop(10), "no row for learner='b' with dataset_id=2"),
        (lambda table: pd.concat([table, table[9:10]]), "more than one row for dataset_id=1, learner='b'"),
        (lambda table: table.replace({"micro_f1": {0.5: np.nan}}), "got nan for dataset_id=0, learner='a'"),
        (lambda table: table.replace({"micro_f1": {0.5: np.inf}}), "finite number, got inf"),
        (lambda table: table.assign(micro_f1="0,5"), "finite number, got '0,5'"),
        (lambda table: table.replace({"learner": {"c": None}}), "'learner' has empty cells"),
        (lambda table: table.drop(columns="dataset_id"), "one column named 'dataset_id'; it has 'learner'"),
        (lambda table: table[:0], "no rows"),
        (lambda table: "results.csv", "must be a pandas DataFrame"),
    ],
)
def test_a_faulty_table_is_refused_with_the_place_of_the_fault(results, test, spoil, message):
    with pytest.raises(ValueError, match=message):
        test(spoil(results))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda table: wilcoxon(table.query("dataset_id < 5")), "at least 6 datasets, got 5"),
        (lambda table: friedman(table.query("dataset_id < 2")), "at least 3 datasets, got 2"),
        (lambda table: pearson(table.query("dataset_id < 2"), measure="tcs"), "at least 3 datasets, got 2"),
        (lambda table: friedman(table.query("learner != 'a'")), "for two, use wilcoxon"),
        (lambda table: wilcoxon(table.query("learner == 'a'")), "at least 2 values of 'learner'"),
        (lambda table: wilcoxon(table, control="d"), "control must be one of 'a', 'b', 'c'"),
        (lambda table: wilcoxon(table, alpha=5), "alpha must be"),
        (lambda table: wilcoxon(table, pair_by=[]), "pair_by must name"),
        (lambda table: wilcoxon(table, average_over="dataset_id"), "named twice"),
    ],
)
def test_too_little_to_compare_and_bad_arguments_are_named(results, call, message):
    with pytest.raises(ValueError, match=message):
        call(results)


def test_the_post_hoc_test_says_when_the_datasets_are_too_few_for_any_pair_to_differ():
    with pytest.warns(UserWarning, match="on 8 datasets.* 10 pairs need at least 9"):
        assert (
            post_hoc(tidy(**{name: np.arange(1, 9) * step for step, name in enumerate("abcde")}))["better"].isna().all()
        )
    assert (
        post_hoc(tidy(**{name: np.arange(1, 10) * step for step, name in enumerate("abcde")}))["better"].notna().all()
    )


@pytest.mark.parametrize("dtypes", [["float32"], ["Float32"], ["float32", "float64"], ["float32", object]], ids=str)
@pytest.mark.parametrize("n_folds", [1, 3])
def test_scores_of_single_precision_keep_the_ties_of_their_differences(dtypes, n_folds):
    base, gaps = np.array([0.61, 0.72, 0.33, 0.84, 0.45, 0.56, 0.27]), np.array([5, 1, 3, 5, 3, -2, 2]) / 100
    rows = [
        {"dataset_id": dataset, "fold": fold, "learner": learner, "micro_f1": value + fold / 30}
        for learner, values in (("a", base + gaps), ("b", base))
        for dataset, value in enumerate(values)
        for fold in range(n_folds)
    ]
    table = pd.DataFrame(rows)
    for dtype in dtypes:
        table = table.astype({"micro_f1": dtype})
    # The loss has the rank 2.5, and 4 of the 128 ways to sign the ranks give it no more.
    assert wilcoxon(table, average_over="fold")["p_value"][0] == 2 * 4 / 128


def test_large_whole_numbers_and_close_doubles_are_not_taken_for_ties():
    for values in ([16_000_001, 16_000_000], [0.3 + 1e-9, 0.3]):
        table = pd.DataFrame({"dataset_id": 0, "learner": ["a", "b"], "micro_f1": values})
        assert wins_ties_losses(table)["wins"][0] == 1
