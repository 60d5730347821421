"""Duels, difficulties and twins that are as hard as their originals, in a spec."""

import numpy as np
import pytest

from deap_mlgen import Dataset, Search
from deap_mlgen.challenges import difficulty_twin, duel
from deap_mlgen.classifiers import MLkNN
from deap_mlgen.datasets import write_dataset
from deap_mlgen.experiments import load_results, run_experiment
from deap_mlgen.experiments.run._experiment import Experiment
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


def test_a_duel_uses_the_operators_and_penalties_that_it_is_given_also_if_they_are_generates_own(tmp_path):
    usual = {"select": "roulette", "mutate": "mixed", "region": "random"}
    tuned = {penalty.__name__: weight for penalty, weight in TUNED_PENALTIES.items()}
    searches = [{"population_size": 3, "ngen": 1} | given for given in ({}, usual | {"penalties": tuned})]
    table = run_experiment({"duel": DUEL | {"n_hidden": 0, "shape": "pyramid"}, "search": searches}, tmp_path)
    assert table[list(usual)].fillna("").to_numpy().tolist() == [["", "", ""], [*usual.values()]]
    own, given = (load_results(tmp_path).benchmark(each).report for each in table["dataset_id"])
    assert (own["settings"]["search"]["swapped"], given["settings"]["search"]["swapped"].keys()) == ({}, usual.keys())
    assert {name: each["weight"] for name, each in given["penalties"].items()} == tuned


def test_a_twin_may_keep_its_difficulty(tmp_path):
    X = np.random.default_rng(0).random((40, 3))
    write_dataset(Dataset(X, X[:, :2] > 0.5), tmp_path / "real.arff")
    table = {"files": tmp_path / "real.arff", "difficulty": [False, True]}
    rows = Experiment({"twin": table}, None, None).plan.rows
    assert [row.parts[-1]["train_rows"] for row in rows] == [40, 24]
    with pytest.raises(ValueError, match="takes only n_train"):
        run_experiment({"twin": table | {"noise": 0.1}}, tmp_path / "out")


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
    assert (row["evaluations"], row["n_features"], row["cxpb"]) == (
        report["effort"]["evaluations"],
        3,
        report["settings"]["search"]["cxpb"],
    )


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ({"duel": DUEL | {"winner": "mlkn"}}, "'mlknn'.* got 'mlkn'"),
        ({"duel": DUEL | {"duel_score": "f2"}}, "not the name of a score"),
        ({"duel": DATA}, "winner and loser must be given"),
        ({"generate": DATA | {"targets": [{"learner": "lp"}]}}, "value must be given"),
        ({"generate": DATA, "vary": {"targets": [{"learner": "lp", "value": 0.5}]}}, "cannot be combined"),
    ],
)
def test_a_mistake_is_found_before_any_work(spec, words):
    with pytest.raises(ValueError, match=words):
        Experiment(spec, None, None)
