import json
import warnings

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import stats

from deap_mlgen.cli import main
from deap_mlgen.experiments import ExperimentWarning, compare_searches, load_results, run_experiment

DATA = {"n_labels": 4, "cardinality": 2, "dependency": 0.3, "n_faces": 1, "n_train": 60, "n_validation": 0, "n_test": 0}
SEARCH = {"recipe": "paper", "population_size": 10, "ngen": 200, "max_evals": 150, "tolerance": [0.15, 0.05]}


def study(folder, repeats=8, data=DATA, **search):
    run_experiment({"repeats": repeats, "generate": data, "search": SEARCH | search}, folder)
    return load_results(folder)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("study")
    study(path, select=["roulette", "tournament"])
    return path


def test_the_summary_and_the_tests_follow_from_the_table(folder):
    comparison, table = compare_searches(folder, control="roulette"), load_results(folder).table
    roulette, tournament = (table[table["select"] == name].sort_values("repeat") for name in ("roulette", "tournament"))
    hits = tournament[tournament.converged]
    assert 0 < len(hits) < 8
    errors = np.maximum(abs(tournament.train_cardinality - 2) / 0.02, abs(tournament.train_dependency - 0.3) / 0.005)
    assert comparison.summary.set_index("search").loc["tournament"].to_dict() == pytest.approx(
        {
            "n_runs": 8,
            "success_rate": len(hits) / 8,
            "best_loss": tournament.best_loss.median(),
            "target_error": errors.median(),
            "evaluations_to_target": hits.evaluations.median(),
            "expected_evaluations": (hits.evaluations.sum() + 150 * (8 - len(hits))) / len(hits),
        }
    )
    tests = comparison.tests.set_index("criterion")
    differences = tournament.best_loss.to_numpy() - roulette.best_loss.to_numpy()
    assert tests.p_value["best_loss"] == pytest.approx(stats.wilcoxon(differences[differences != 0]).pvalue)
    costs = [np.where(rows.converged, rows.evaluations, np.inf) for rows in (tournament, roulette)]
    assert tests.wins["evaluations_to_target"] == (costs[0] < costs[1]).sum()


def test_curves_start_from_the_shared_population_and_fall_to_the_final_loss(folder):
    comparison = compare_searches(folder)
    curves = comparison.curves.pivot(index="spent", columns="search", values="median")
    assert (curves.index[0], curves.index[-1], curves.iloc[0].nunique()) == (10, 150, 1)
    assert (curves.diff().iloc[1:] <= 0).all().all()
    assert curves.iloc[-1].tolist() == pytest.approx(comparison.summary.best_loss.tolist())
    axes = comparison.plot(Figure().subplots())
    np.testing.assert_array_equal(axes.lines[1].get_ydata(), curves["tournament"])


def test_the_command_prints_json_and_replaces_a_report_only_when_forced(folder, tmp_path, capsys):
    assert main(["compare", str(folder), "--json", "--output", str(tmp_path)]) == 0
    assert [row["search"] for row in json.loads(capsys.readouterr().out)["summary"]] == ["roulette", "tournament"]
    assert (tmp_path / "figure-convergence.png").read_bytes().startswith(b"\x89PNG")
    assert [main(["compare", str(folder), "--output", str(tmp_path), *flags]) for flags in ([], ["--force"])] == [2, 0]
    assert "success_rate" in capsys.readouterr().out


def test_losses_of_different_recipes_are_not_tested_against_each_other(tmp_path):
    results = study(tmp_path, repeats=6, recipe=["paper", "tuned"], refine=False)
    with pytest.warns(ExperimentWarning, match="differ in recipe"):
        assert compare_searches(results).tests.criterion.tolist() == ["target_error", "evaluations_to_target"]


def test_searches_with_different_tolerances_are_tested_on_their_errors_alone(tmp_path):
    results = study(tmp_path, repeats=6, tolerance=[[0.05, 0.03], [0.3, 0.1]])
    with pytest.warns(ExperimentWarning, match="differ in tolerance"):
        assert compare_searches(results).tests.criterion.tolist() == ["target_error"]


def test_the_loss_of_a_last_stage_is_not_tested_as_if_it_were_the_whole(tmp_path):
    results = study(tmp_path, repeats=6, data=DATA | {"conditional": True}, tolerance="none", cxpb=[0.1, 0.9])
    with pytest.warns(ExperimentWarning, match="starts afresh"):
        assert compare_searches(results).tests.criterion.tolist() == ["target_error"]


@pytest.mark.parametrize("search", [{"stop": ["none", "operator:not_"]}, {"penalties": {"numpy:mean": 0.001}}])
def test_a_search_that_may_run_past_its_target_has_no_evaluations_to_target(search, tmp_path):
    comparison = compare_searches(study(tmp_path, repeats=6, **{"cxpb": [0.1, 0.9]} | search))
    assert comparison.runs.converged.any()
    assert comparison.summary.evaluations_to_target.isna().iloc[-1]
    assert "evaluations_to_target" not in set(comparison.tests.criterion)


def test_a_search_that_ends_with_budget_left_is_pointed_out(tmp_path):
    results = study(tmp_path, repeats=6, ngen=[1, 2])
    with pytest.warns(ExperimentWarning, match="missed with budget left"):
        compare_searches(results)


@pytest.mark.parametrize(
    ("search", "words"), [({"max_evals": [20, 30]}, "equal budgets"), ({"cxpb": [0.1, 0.9]}, "at least 6")]
)
def test_an_unfair_or_too_small_study_is_refused(search, words, tmp_path):
    with pytest.raises(ValueError, match=words):
        compare_searches(study(tmp_path, repeats=1, **search))


def test_the_report_says_that_searches_which_all_refine_hide_their_operators(folder, tmp_path):
    study(tmp_path, repeats=6, recipe="tuned", select=["roulette", "tournament"])
    with pytest.warns(ExperimentWarning, match="every search uses refine"):
        compare_searches(tmp_path)
    assert main(["compare", str(tmp_path), "--output", str(tmp_path / "report")]) == 0
    assert "says little about their operators" in (tmp_path / "report/report.md").read_text()
    assert compare_searches(folder).notes == ()


def test_an_error_exactly_at_the_tolerance_is_on_target_in_every_column(tmp_path):
    # On 25 rows the nearest cardinalities to 2.5 are 2.48 and 2.52.
    data = DATA | {"n_labels": 10, "cardinality": 2.5, "n_faces": 5, "n_train": 25}
    search = {"recipe": "tuned", "max_evals": 10**5, "tolerance": [0.02, 0.005], "refine": [True, False], "ngen": 2}
    with pytest.warns(ExperimentWarning, match="budget left"):
        runs = compare_searches(study(tmp_path, repeats=6, data=data, **search)).runs
    assert runs.target_error.min() <= 1
    assert (runs.target_error[runs.converged] <= 1).all()


def test_under_the_population_fit_each_row_shows_the_tolerance_that_its_search_had(tmp_path):
    data = {"n_labels": 5, "cardinality": 2, "dependency": 0.3, "n_faces": 1, "fit": "population"}
    search = {"population_size": 4, "max_evals": 30, "ngen": 100, "refine": False, "cxpb": [0.1, 0.9]}
    run_experiment({"repeats": 3, "generate": data, "vary": {"cardinality": [1.5, 3]}, "search": search}, tmp_path)
    results = load_results(tmp_path)
    assert set(results.table.tolerance) == {"[0.0075,0.005]", "[0.015,0.005]"}
    for row in results.table.itertuples():
        used = results.benchmark(row.dataset_id).report["targets"]["cardinality"]["tolerance"]
        assert json.loads(row.tolerance)[0] == pytest.approx(used)
    with warnings.catch_warnings(action="ignore"):
        assert "evaluations_to_target" in compare_searches(results).criteria
