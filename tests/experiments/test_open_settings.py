"""Targets, shapes, distributions, noise and algorithms in a spec."""

import runpy

import numpy as np
import pytest

from deap_mlgen import Search, Target, generate, measures
from deap_mlgen.experiments import compare_searches, load_results, run_experiment
from deap_mlgen.experiments.run._experiment import Experiment
from deap_mlgen.experiments.store._details import earlier_target_error, measures_of, target_error

pytestmark = pytest.mark.filterwarnings("ignore::deap_mlgen.TargetMissedWarning")
MINE = """
def first(Y, column=0):
    return Y[:, column].mean()
"""
DATA = {"n_labels": 5, "cardinality": 2, "dependency": 0.3, "n_train": 80, "n_validation": 0, "n_test": 40}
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


@pytest.mark.parametrize("more", [{}, {"mean_ir": 3}, {"frequencies": [0.7, 0.5, 0.4, 0.3, 0.1], "noise": 0.1}])
def test_a_result_of_the_first_release_has_the_same_target_error(more):
    report = generate(**DATA, **more, search=Search(**SEARCH), random_state=0).report
    assert earlier_target_error(DATA | more, measures_of(report)) == pytest.approx(target_error(report))
    assert target_error(report) > 1
