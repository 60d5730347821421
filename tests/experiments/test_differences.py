"""Paired differences from a control along each setting, the labels of rows, and the page of a profile."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from deap_mlgen import plots
from deap_mlgen.cli import main
from deap_mlgen.experiments import compare_learners, report_profile, run_experiment

pytestmark = pytest.mark.filterwarnings("ignore::deap_mlgen.experiments.ExperimentWarning")


def study(gaps, levels=(0, 0.1, 0.4), name="noise", score="micro_f1", shared=True, **columns):
    """Return rows in which b leads a by `gaps[problem, level]`, on problems that differ far more than that."""
    rows = []
    for (problem, place), gap in np.ndenumerate(gaps):
        seed = problem if shared else 100 * place + problem
        key = f"{seed} {name} {levels[place]} {columns}"
        row = {"dataset_id": key, "problem_id": key, "seed": seed, name: levels[place], "status": "done", **columns}
        base = 0.2 + 0.07 * problem
        rows += [row | {"learner": "a", score: base}, row | {"learner": "b", score: base + gap}]
    return pd.DataFrame(rows)


def random_gaps(means, seed=0):
    return np.random.default_rng(seed).normal(means, 0.01, (8, len(means)))


def test_intervals_and_the_trend_are_scipys_over_the_problems():
    gaps = random_gaps([-0.03, 0, 0.05])
    paired = compare_learners(study(gaps)).paired
    rows, (low, high) = paired.table, stats.ttest_1samp(gaps, 0).confidence_interval(1 - 0.05 / 3)
    assert (paired.control, rows.level.tolist(), set(rows.n_problems)) == ("a", ["0", "0.1", "0.4"], {8})
    assert rows[["low", "difference", "high"]].to_numpy() == pytest.approx(np.c_[low, gaps.mean(axis=0), high])
    slopes = np.polyfit([1, 2, 3], gaps.T, 1)[0]
    assert paired.trends.slope.item() == pytest.approx(slopes.mean())
    assert paired.trends.p_value.item() == pytest.approx(stats.ttest_1samp(slopes, 0).pvalue)
    assert paired.verdicts.to_numpy().tolist() == [["noise", "0.4", "0", "0.1", "gains as it rises (p < 0.001)"]]


@pytest.mark.parametrize(("score", "control", "sign"), [("hamming_loss", "a", 1), ("micro_f1", "b", -1)])
def test_the_words_follow_the_scores_direction_and_the_control(score, control, sign):
    gaps = random_gaps([-0.03, 0, 0.05])
    paired = compare_learners(study(gaps, score=score), score, control=control).paired
    assert paired.table.difference.tolist() == pytest.approx(sign * gaps.mean(axis=0))
    assert paired.verdicts.to_numpy().tolist() == [["noise", "0", "0.4", "0.1", "loses as it rises (p < 0.001)"]]


def test_variants_are_averaged_and_the_corrections_cover_every_factor():
    small, large = random_gaps([0, 0.01, 0.02], 1), random_gaps([0.01, 0.02, 0.03], 2)
    paired = compare_learners(pd.concat([study(small, n_train=100), study(large, n_train=20)])).paired
    rows = paired.table.set_index(["factor", "level"])
    assert set(rows.n_problems) == {8}
    assert rows.loc["n_train"].index.tolist() == ["20", "100"]
    low, _ = stats.ttest_1samp((small + large) / 2, 0).confidence_interval(1 - 0.05 / 5)
    assert rows.low["noise"].tolist() == pytest.approx(low)
    trends = paired.trends.set_index("factor")
    assert trends.p_value["n_train"] == pytest.approx(stats.ttest_rel(small.mean(axis=1), large.mean(axis=1)).pvalue)
    assert trends.p_holm.min() == pytest.approx(2 * trends.p_value.min())


def test_levels_with_problems_of_their_own_get_welchs_test():
    gaps = random_gaps([0, 0.01]) * [1, 3]
    table = study(gaps, (10, 25), "n_labels", shared=False)
    trends = compare_learners(table.iloc[:-4]).paired.trends
    assert trends.p_value.item() == pytest.approx(stats.ttest_ind(gaps[:7, 0], gaps[:7, 1], equal_var=False).pvalue)


def test_rounding_is_no_difference_and_no_trend():
    same = compare_learners(study(np.full((8, 3), 2e-16))).paired.verdicts
    assert same.to_numpy().tolist() == [["noise", "-", "-", "0, 0.1, 0.4", "none found (p = 1)"]]
    level = compare_learners(study(np.full((8, 3), 0.1))).paired.verdicts
    assert level.to_numpy().tolist() == [["noise", "0, 0.1, 0.4", "-", "-", "none found (p = 1)"]]


def test_levels_with_no_order_get_no_trend_and_two_problems_no_verdict():
    shapes = compare_learners(study(random_gaps([0.1, -0.1]), ("box", "ball"), "shape")).paired
    assert shapes.verdicts.to_numpy().tolist() == [["shape", "box", "ball", "-", "not tested"]]
    few = compare_learners(study(random_gaps([0.1, 0.2, 0.3])[:2])).paired
    assert (set(few.table.verdict), few.table.low.count(), few.trends.p_value.count()) == ({"too few results"}, 0, 0)


def test_a_setting_that_changes_only_with_another_is_no_factor():
    gaps = random_gaps([0, 0])
    grids = [study(gaps, levels, "cardinality", n_labels=n) for n, levels in [(10, (2, 3)), (50, (5, 8))]]
    assert compare_learners(pd.concat(grids)).paired is None


def test_a_missing_result_leaves_out_only_its_own_pair():
    gaps = random_gaps([0, 0.01, 0.03])
    paired = compare_learners(study(gaps).iloc[:-1]).paired
    assert paired.table.n_problems.tolist() == [8, 8, 7]
    assert paired.table.difference.iloc[-1] == pytest.approx(gaps[:7, 2].mean())
    slopes = [*np.polyfit([1, 2, 3], gaps[:7].T, 1)[0], gaps[7, 1] - gaps[7, 0]]
    assert paired.trends.p_value.item() == pytest.approx(stats.ttest_1samp(slopes, 0).pvalue)


def test_the_picture_has_the_tables_numbers_and_shows_names_as_they_are():
    table = study(random_gaps([-0.03, 0, 0.05])).replace({"learner": {"b": "_$b$"}})
    paired = compare_learners(table).paired
    with plots.off_screen():
        (ax,) = paired.plot()
    rows = paired.table
    assert [bar[:, 1].tolist() for bar in ax.collections[0].get_segments()] == rows[["low", "high"]].to_numpy().tolist()
    assert ax.lines[2].get_ydata().tolist() == rows.difference.tolist()
    assert [text.get_text() for text in ax.get_xticklabels()] == ["0", "0.1", "0.4"]
    assert [text.get_text() for text in ax.figure.legends[0].texts] == ["a", r"_\$b\$"]


@pytest.mark.parametrize(
    ("levels", "labels"),
    [((1.86846543002, 2.5), ["1.87", "2.5"]), ((1.86846543002, 1.86849), ["1.86847", "1.86849"])],
)
def test_labels_are_rounded_no_further_than_keeps_them_apart(levels, labels):
    comparison = compare_learners(study(random_gaps([0, 0]), levels, "cardinality", n_labels=6))
    assert comparison.runs.setting.unique().tolist() == [f"cardinality={label}" for label in labels]
    assert comparison.paired.table.level.tolist() == labels


def test_a_twin_is_labelled_by_its_original_and_not_by_what_was_measured_on_that():
    gaps = random_gaps([0])
    twins = [study(gaps, [name], "original", cardinality=c, n_labels=n) for name, c, n in [("u", 1.8, 6), ("v", 4, 9)]]
    assert compare_learners(pd.concat(twins)).runs.setting.unique().tolist() == ["original=u", "original=v"]


def test_noise_under_vary_has_one_section_with_its_table_and_figure(tmp_path, capsys):
    data = {"n_labels": 4, "cardinality": 2, "dependency": "none", "n_faces": 1, "n_train": 40, "n_test": 40}
    spec = {"generate": data, "vary": {"noise": [0, 0.2]}, "repeats": 3, "evaluate": {"learners": ["lp", "mlknn"]}}
    table = run_experiment(spec, tmp_path / "out")
    assert main(["compare", str(tmp_path / "out"), "--output", str(tmp_path), "--control", "mlknn", "--json"]) == 0
    page = (tmp_path / "report.md").read_text()
    assert (page.count("## micro_f1 by "), page.count("by noise"), page.count("\n| noise=0.2 |")) == (1, 1, 1)
    means = table.groupby(["learner", "noise"]).micro_f1.mean()
    printed = pd.DataFrame(json.loads(capsys.readouterr().out)["differences"])
    for found in (pd.read_csv(tmp_path / "table-noise.csv"), printed):
        assert found.difference.tolist() == pytest.approx((means["lp"] - means["mlknn"]).tolist())


def test_a_sweeps_band_closes_where_all_scores_are_equal():
    rows = [(seed, seed, level, "lp", seed * level) for seed in range(3) for level in (0, 1)]
    table = pd.DataFrame(rows, columns=["seed", "dataset_id", "level", "learner", "rise"])
    with plots.off_screen():
        (band,) = plots.plot_sweep(table, "level", "rise").collections
    assert [0, 0] in band.get_paths()[0].vertices.tolist()


PICTURES = {
    "sweep": lambda table, **options: plots.plot_sweep(table, "n_train", **options),
    "learning_curve": plots.plot_learning_curve,
    "learners": plots.plot_learners,
    "critical_difference": plots.plot_critical_difference,
}


@pytest.mark.parametrize("kind", PICTURES)
def test_no_picture_of_scores_draws_a_missed_dataset_unless_told_to(kind):
    table = study(random_gaps([0, 0]), (10, 20), "n_train")
    table["converged"] = table.seed > 0
    if kind == "critical_difference":
        table = table.query("n_train == 10")
    with pytest.raises(ValueError, match=r"datasets missed their targets.*missed=\"drop\""):
        PICTURES[kind](table)
    with plots.off_screen(), pytest.warns(UserWarning, match="missed their targets, and are (left out|taken as)"):
        dropped, kept = (PICTURES[kind](table, missed=way).get_title() for way in ("drop", "keep"))
    assert ("14 " in dropped and "16 " in kept) if kind == "learners" else ("7 " in dropped and "8 " in kept)


def suite():
    """Return a suite's rows. Its base datasets are a level of both factors."""
    table = study(random_gaps([0.05, -0.05, 0.05, 0]), ("base", "noisy", "wide", "wider"), "variant")
    table = table.assign(dataset=table.seed.astype(str) + "-" + table.variant, origin=table.seed)
    cases = [("base", "base", 0, 5), ("noisy", "noise", 0.1, 5), ("wide", "n_labels", 0, 50)]
    cases += [("wider", "n_labels", 0, 500)]
    return table.drop(columns="problem_id").merge(
        pd.DataFrame(cases, columns=["variant", "factor", "noise", "n_labels"])
    )


def test_along_a_suites_factor_the_base_level_is_the_base_problems_alone():
    table = suite()
    scores = table.pivot_table("micro_f1", "variant", "learner")
    with plots.off_screen():
        assert plots.plot_sweep(table, "noise").lines[1].get_ydata() == pytest.approx(scores.b[["base", "noisy"]])
    rows = compare_learners(table).paired.table
    assert rows.level.tolist() == ["0", "0.1", "5", "50", "500"]
    assert rows.difference.tolist() == pytest.approx((scores.b - scores.a).iloc[[0, 1, 0, 2, 3]].tolist())


def test_a_profile_judges_a_learner_on_what_it_did_and_names_its_failures(tmp_path):
    table = suite()
    table["hamming_loss_regret"] = table.learner.map({"a": 0.25, "b": 0.125}).where(table.variant == "noisy")
    fails = (table.learner == "b") & ((table.variant == "wider") | (table.dataset == "3-wide"))
    table.loc[fails, ["status", "error", "micro_f1"]] = "failed", "MemoryError", np.nan
    comparison, report = report_profile(table, {"n_labels": "labels"}, "b", "a", citation="Cite this.")
    assert comparison.paired.table.n_problems.tolist() == [8, 8, 8, 7, 0]
    assert comparison.summary.n_datasets.tolist() == [8, 8]
    page = report.write(tmp_path).read_text()
    assert page.index("figure-profile.png") < page.index("Cite this.") < page.index("\n## ")
    assert "| noise | 0 | 0.1 | - | - | loses as it rises" in page
    assert "| labels | 5, 50 | - | - | 500 | none found" in page
    assert page.index("| hamming_loss_regret | 0.2500 ± 0.0000 | **0.1250 ± 0.0000** |") < page.index("Cite this.")
    assert "b failed on 9 of the datasets" in page
    assert "2-wider, 3-wide, 3-wider, 4-wider, 5-wider, 6-wider, 7-wider: MemoryError" in page
