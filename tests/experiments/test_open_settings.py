"""Targets, shapes, distributions, noise and algorithms in a spec."""

import runpy
from functools import partial

import numpy as np
import pytest

from deap_mlgen import Search, Target, generate, measures
from deap_mlgen.cli import main
from deap_mlgen.experiments import compare_searches, load_results, run_experiment
from deap_mlgen.experiments.run._experiment import Experiment
from deap_mlgen.plots import off_screen, plot_learning_curve, plot_sweep

pytestmark = pytest.mark.filterwarnings("ignore::deap_mlgen.TargetMissedWarning")
MINE = """
def first(Y, column=0):
    return Y[:, column].mean()

def drop(Y, rng, share):
    return Y * (rng.random(Y.shape) > share)

def skewed(rng, n_rows, n_features):
    return rng.random((n_rows, n_features)) ** 2

def sample(toolbox, size=5):
    while True:
        list(map(toolbox.evaluate, toolbox.population(size)))
"""
DATA = {"n_labels": 5, "cardinality": 2, "dependency": 0.3, "n_train": 80, "n_validation": 0, "n_test": 40}
DATA |= {"fit": "splits"}
SEARCH = {"population_size": 6, "ngen": 2, "refine": False}


@pytest.fixture(autouse=True)
def mine(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(MINE)
    return runpy.run_path("mine.py")


def test_further_targets_have_columns_and_a_measure_may_be_left_free(mine):
    own = {"measure": {"function": "mine:first", "params": {"column": 1}}, "value": 0.5, "tolerance": 0.1}
    data = DATA | {"dependency": "none"}
    tables = [data | {"targets": [{"measure": "n_labelsets", "value": n, "tolerance": 1}, own]} for n in (9, 20)]
    search = SEARCH | {"max_evals": 12, "ngen": 9, "cxpb": [0.1, 0.9]}
    table = run_experiment(spec := {"generate": tables, "search": search, "repeats": 3}, "out")
    row = table.iloc[-1]
    targets = [Target("n_labelsets", 20, 1), Target(lambda Y: mine["first"](Y, 1), 0.5, 0.1)]
    search = Search(**search | {"cxpb": 0.9})
    Y = generate(**DATA | {"dependency": None}, targets=targets, search=search, random_state=row.seed).train.Y
    assert np.array_equal(load_results("out").benchmark(row.dataset_id).train.Y, Y)
    assert (row.target_n_labelsets, row.train_n_labelsets, row.train_first) == (
        20,
        measures.n_labelsets(Y),
        Y[:, 1].mean(),
    )
    errors = [(table[f"{split}_cardinality"] - 2) / 0.02 for split in ("train", "test")]
    errors += [table.train_n_labelsets - table.target_n_labelsets, (table.train_first - 0.5) / 0.1]
    runs = compare_searches("out").runs
    assert runs.target_error.tolist() == pytest.approx(np.abs(errors).max(axis=0))
    assert set(runs.setting) == {"target_n_labelsets=9", "target_n_labelsets=20"}
    with open("mine.py", "a") as file:
        file.write("# edited")
    assert len(Experiment(spec, "out", None).missing) == 12


def test_shapes_distributions_and_noise_are_axes_and_a_pair_or_a_mixture_is_one_value(mine):
    own = {"function": "mine:drop", "params": {"share": 0.5}}
    axes = {"shape": ["ball", ["ball", "box"]], "distribution": ["normal", "mine:skewed"], "noise": [[0.2, 0.1], own]}
    table = run_experiment({"generate": DATA | axes | {"inputs_per_label": 3}, "search": SEARCH}, "out")
    assert table.status.tolist() == ["done"] * 8
    first = {"shape": "ball", "distribution": "normal", "noise": (0.2, 0.1)}
    last = {"shape": ["ball", "box"], "distribution": mine["skewed"], "noise": partial(mine["drop"], share=0.5)}
    for row, settings in ((table.iloc[0], first), (table.iloc[-1], last)):
        direct = generate(**DATA, **settings, inputs_per_label=3, search=Search(**SEARCH), random_state=row.seed)
        stored = load_results("out").benchmark(row.dataset_id)
        assert np.array_equal(stored.train.X, direct.train.X)
        assert np.array_equal(stored.train.Y, direct.train.Y)


def test_an_algorithm_competes_with_the_recipe_on_the_same_budget():
    algorithms = ["none", {"function": "mine:sample", "axes": {"size": [3, 7]}}]
    search = {"recipe": "paper", "population_size": 6, "max_evals": 40, "tolerance": "none", "algorithm": algorithms}
    table = run_experiment({"generate": DATA, "search": search, "repeats": 6}, "out")
    comparison = compare_searches("out")
    assert comparison.summary.search.tolist() == ["paper", "mine:sample(size=3)", "mine:sample(size=7)"]
    assert set(table.evaluations) == set(comparison.runs.spent) == {40}
    assert "best_loss" in comparison.criteria


LEARNERS = {"learners": ["mlknn", "lp"]}


def test_a_sweep_varies_one_base_problem_for_each_repeat_and_has_its_figure(tmp_path):
    spec = {"generate": DATA, "vary": {"dependency": [0.2, 0.4]}, "repeats": 2, "evaluate": LEARNERS}
    table = run_experiment(spec, "out")
    assert table.groupby("seed").dependency.unique().map(list).tolist() == [[0.2, 0.4]] * 2
    assert (set(table.vary), set(table.base_dependency), table.problem_id.nunique()) == ({"dependency"}, {0.3}, 4)
    row = table.iloc[-1]
    direct = generate(**DATA, random_state=row.seed).vary(dependency=0.4, random_state=row.seed)
    assert np.array_equal(load_results("out").benchmark(row.dataset_id).train.Y, direct.train.Y)
    with off_screen():
        axes = plot_sweep(load_results("out"))
    scores = table[table.learner == "lp"].groupby("dependency").micro_f1
    assert axes.lines[1].get_ydata() == pytest.approx(scores.mean())
    top = (scores.mean() + 12.7062 * scores.sem()).max()  # Student's t with one degree of freedom
    assert axes.collections[1].get_paths()[0].vertices[:, 1].max() == pytest.approx(top, abs=1e-4)
    assert (
        main(["compare", "out", "--output", "report", "--missed", "keep"])
        == main(["plot", "sweep", "out", "--output", "a.png", "--missed", "keep"])
        == 0
    )
    assert (tmp_path / "report/figure-dependency.pdf").exists()


def test_under_the_population_fit_training_sizes_are_a_learning_curve_on_one_problem():
    data = DATA | {"n_faces": 1, "fit": "population", "n_train": [30, 90]}
    table = run_experiment({"generate": data, "evaluate": LEARNERS}, "out")
    short, long = map(load_results("out").benchmark, table.dataset_id.unique())
    assert np.array_equal(short.train.Y, long.train.Y[:30])
    assert np.array_equal(short.test.Y, long.test.Y)
    assert table.fresh_dependency[0] == short.report["fresh"]["dependency"]
    with off_screen():
        assert (
            plot_learning_curve(table).lines[0].get_xydata().tolist()
            == table[["n_train", "micro_f1"]][::2].to_numpy().tolist()
        )
        with pytest.warns(UserWarning, match="tried on different problems"):
            plot_learning_curve(table.assign(seed=table.n_train))


def test_under_the_population_fit_the_error_is_that_of_new_rows_in_the_tolerances_that_the_row_shows(tmp_path):
    data = {"n_labels": 6, "cardinality": 3, "dependency": 0.3, "n_faces": 1, "n_validation": 0, "n_test": 0}
    search = {"population_size": 4, "max_evals": 12, "ngen": 100, "refine": False, "cxpb": [0.1, 0.9]}
    spec = {"repeats": 6, "generate": data, "search": search}
    table = run_experiment(spec, tmp_path)
    assert set(table.tolerance) == {"[0.015,0.005]"}
    errors = np.maximum(abs(table.fresh_cardinality - 3) / 0.015, abs(table.fresh_dependency - 0.3) / 0.005)
    comparison = compare_searches(tmp_path)
    assert (comparison.runs.target_error >= errors - 1e-9).all()  # the cap on correlations may be missed by more
    assert np.isclose(comparison.runs.target_error, errors).any()
    assert "evaluations_to_target" in comparison.criteria
