"""Duels, difficulties and twins that are as hard as their originals, in a spec."""

import numpy as np
import pytest

from deap_mlgen import Dataset, Search
from deap_mlgen.challenges import difficulty_twin, duel
from deap_mlgen.classifiers import MLkNN
from deap_mlgen.datasets import write_dataset
from deap_mlgen.experiments import load_results, run_experiment
from deap_mlgen.experiments.spec._spec import read_spec
from deap_mlgen.fitness import TUNED_PENALTIES
from deap_mlgen.operators import mut_replace

pytestmark = pytest.mark.filterwarnings("ignore::deap_mlgen.TargetMissedWarning")
DATA = {"n_labels": 3, "cardinality": 1, "dependency": "none", "n_train": 80, "n_validation": 0, "n_test": 60}
DUEL = DATA | {"winner": "lp", "loser": {"factory": "deap_mlgen.classifiers:MLkNN", "params": {"n_neighbors": 40}}}


def test_a_spec_gives_the_duel_of_the_function_and_keeps_a_given_default(tmp_path):
    difficulty = DATA | {"n_hidden": 0, "targets": [{"learner": "lp", "value": 0.8, "tolerance": 0.5}]}
    spec = {"generate": difficulty, "duel": DUEL | {"shape": "pyramid", "n_hidden": 0}}
    table = run_experiment(spec | {"search": {"population_size": 3, "ngen": 1}}, tmp_path)
    first, row = table.iloc[0], table.iloc[1]
    settings = DATA | {"dependency": None, "shape": "pyramid", "n_hidden": 0, "random_state": int(row["seed"])}
    expected = duel("lp", MLkNN(40), **settings, search=Search(population_size=3, ngen=1)).report
    assert (row["duel_gap"], row["chosen"]) == (pytest.approx(expected["duel"]["gap"]), expected["duel"]["chosen"])
    assert (row["mutpb"], row["fit"]) == (expected["settings"]["search"]["mutpb"], "population")
    assert first["target_difficulty"] == 0.8
    assert "0.005" in str(first["tolerance"]).split(",")[0]
    assert first["tolerance"] == row["tolerance"]
    assert 0.3 < first["fresh_difficulty"] <= 1


def test_the_operators_that_a_duel_is_given_are_used_and_its_own_are_named(tmp_path):
    usual = {"select": "roulette", "mutate": "mixed", "region": "random"}  # in generate, but not in a duel
    searches = [{"population_size": 3, "ngen": 1} | operators for operators in ({}, usual)]
    table = run_experiment({"duel": DUEL, "search": searches}, tmp_path)
    assert table[list(usual)].to_numpy().tolist() == [["tournament(tournsize=4)", "style", "styled"], [*usual.values()]]
    own, swapped = (load_results(tmp_path).benchmark(each).report["settings"]["search"] for each in table["dataset_id"])
    assert (own["swapped"], swapped["swapped"].keys()) == ({}, usual.keys())


def test_a_duel_uses_the_tuned_recipes_penalties_when_the_spec_lists_them(tmp_path):
    tuned = {penalty.__name__: weight for penalty, weight in TUNED_PENALTIES.items()}
    table = run_experiment({"duel": DUEL, "search": {"population_size": 3, "ngen": 1, "penalties": tuned}}, tmp_path)
    used = load_results(tmp_path).benchmark(table["dataset_id"][0]).report["penalties"]
    assert {name: each["weight"] for name, each in used.items()} == tuned


def test_a_twin_may_keep_its_difficulty(tmp_path):
    X = np.random.default_rng(0).random((40, 3))
    write_dataset(Dataset(X, X[:, :2] > 0.5), tmp_path / "real.arff")
    table = {"files": tmp_path / "real.arff", "difficulty": [False, True]}
    assert [problem.sizes for problem in read_spec({"twin": table}).generated] == [(40, 40, 40), (24, 8, 8)]
    with pytest.raises(ValueError, match="takes only n_train"):
        read_spec({"twin": table | {"noise": 0.1}})


def test_a_twins_difficulty_takes_the_specs_search(tmp_path):
    X = np.random.default_rng(0).random((40, 3))
    write_dataset(real := Dataset(X, X[:, :2] > 0.5), tmp_path / "real.arff")
    search = {"mutate": "replace", "ngen": 1, "population_size": 2}
    spec = {"twin": {"files": tmp_path / "real.arff", "difficulty": True}, "search": search}
    row = run_experiment(spec, tmp_path / "out").iloc[0]

    def configure(toolbox):
        toolbox.register("mutate", mut_replace, new_region=toolbox.region)

    search = Search(ngen=1, population_size=2, configure=configure)
    report = difficulty_twin(real, search=search, random_state=int(row["seed"])).report
    error = np.abs(np.subtract(report["difficulty"]["twin"], report["difficulty"]["original"])).max()
    assert row["difficulty_error"] == pytest.approx(error)
    assert (row["evaluations"], row["n_features"], row["cxpb"]) == (4, 3, report["settings"]["search"]["cxpb"])


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ({"duel": DUEL | {"winner": "mlkn"}}, "did you mean 'mlknn'"),
        ({"duel": DUEL | {"duel_score": "f2"}}, "not the name of a score"),
        ({"duel": DATA}, "winner and loser must be given"),
        ({"generate": DATA | {"targets": [{"learner": "lp"}]}}, "needs its value"),
        ({"generate": DATA, "vary": {"targets": [{"learner": "lp", "value": 0.5}]}}, "cannot be combined"),
    ],
)
def test_a_mistake_is_found_before_any_work(spec, words):
    with pytest.raises(ValueError, match=words):
        read_spec(spec)
