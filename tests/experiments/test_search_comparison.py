import json

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import stats

from deap_mlgen.cli import main
from deap_mlgen.experiments import ExperimentWarning, compare_searches, load_results, run_experiment

DATA = {"n_labels": 4, "cardinality": 2, "dependency": 0.3, "n_faces": 1, "n_train": 60, "n_validation": 0, "n_test": 0}
SEARCH = {"recipe": "paper", "population_size": 10, "ngen": 200, "max_evals": 150, "tolerance": [0.15, 0.05]}


CHANGES = [
    {"recipe": "tuned", "refine": False},
    {"recipe": "tuned", "select": ["roulette", "tournament"]},
    {"tolerance": [0.3, 0.1]},
    {"stop": "operator:not_"},
    {"penalties": {"numpy:mean": 0.001}},
    {"ngen": 1},
    {"max_evals": 30},
]
USUAL = (
    "recipe == 'paper' and select == 'roulette' and tolerance == '[0.15,0.05]' and ngen == 200 and max_evals == 150 "
    "and stop.isna() and penalties.isna()"
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("study")
    run_experiment({"repeats": 8, "generate": DATA, "search": SEARCH | {"select": ["roulette", "tournament"]}}, path)
    return path


@pytest.fixture(scope="module")
def some(tmp_path_factory):
    """Return a function that gives some rows of a study of many searches."""
    path = tmp_path_factory.mktemp("many")
    searches = [SEARCH | change for change in [{}, *CHANGES]]
    run_experiment({"repeats": 6, "generate": DATA, "search": searches}, path)

    def rows(query):
        results = load_results(path)
        results.table = results.table.query(query, engine="python")
        return results

    return rows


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


@pytest.mark.parametrize(
    ("other", "words", "criteria"),
    [
        ("recipe == 'tuned' and not refine", "differ in recipe", ["target_error", "evaluations_to_target"]),
        ("tolerance == '[0.3,0.1]'", "differ in tolerance", ["target_error"]),
        ("penalties.notna()", "differ in penalties", ["target_error"]),
        ("ngen == 1", "missed with budget left", ["best_loss", "target_error", "evaluations_to_target"]),
    ],
)
def test_searches_are_tested_only_on_what_means_the_same_for_each(other, words, criteria, some):
    with pytest.warns(ExperimentWarning, match=words):
        assert compare_searches(some(f"({USUAL}) or ({other})")).tests.criterion.tolist() == criteria


def test_a_search_that_may_run_past_its_target_has_no_evaluations_to_target(some):
    comparison = compare_searches(some(f"({USUAL}) or stop.notna()"))
    assert comparison.runs.converged.any()
    assert comparison.summary.evaluations_to_target.isna().iloc[-1]
    assert "evaluations_to_target" not in comparison.criteria


@pytest.mark.parametrize(
    ("query", "words"), [("ngen == 200", "equal budgets"), ("repeat < 5 and refine", "at least 6")]
)
def test_an_unfair_or_too_small_study_is_refused(query, words, some):
    with pytest.raises(ValueError, match=words):
        compare_searches(some(query))


def test_searches_that_all_refine_are_said_to_hide_their_operators(some, folder):
    with pytest.warns(ExperimentWarning, match="every search uses refine"):
        compare_searches(some("refine"))
    assert compare_searches(folder).notes == ()


def test_the_loss_of_a_last_stage_is_not_tested_as_if_it_were_the_whole(tmp_path):
    search = SEARCH | {"tolerance": "none", "cxpb": [0.1, 0.9], "max_evals": 40}
    run_experiment({"repeats": 6, "generate": DATA | {"conditional": True}, "search": search}, tmp_path)
    with pytest.warns(ExperimentWarning, match="starts afresh"):
        assert compare_searches(tmp_path).tests.criterion.tolist() == ["target_error"]


def test_an_error_exactly_at_the_tolerance_is_on_target_in_every_column(tmp_path):
    # On 25 rows the nearest cardinalities to 2.5 are 2.48 and 2.52.
    data = DATA | {"n_labels": 10, "cardinality": 2.5, "n_faces": 5, "n_train": 25, "fit": "splits"}
    search = {"population_size": 10, "max_evals": 10**5, "refine": [True, False], "ngen": 2}
    run_experiment({"repeats": 6, "generate": data, "search": search}, tmp_path)
    with pytest.warns(ExperimentWarning, match="budget left"):
        runs = compare_searches(tmp_path).runs
    assert runs.target_error.min() <= 1
    assert (runs.target_error[runs.converged] <= 1).all()
