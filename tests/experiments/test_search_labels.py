"""What a search is called in results.csv, and so in every table and legend."""

import pytest

from deap_mlgen import Search, fitness, generate
from deap_mlgen.experiments import run_experiment
from deap_mlgen.experiments.run._experiment import Experiment

DATA = {"n_labels": 4, "cardinality": 2, "dependency": 0.3, "n_validation": 0, "n_test": 0}
PAPER = {"recipe": "paper", "max_evals": 200}
NO_PENALTY = {function.__name__: 0 for function in fitness.TUNED_PENALTIES}
OWN = "own_code:ea_simple"


def plan(search):
    return Experiment({"generate": DATA, "search": search}, None, None)


def labels(search):
    return [each.search.columns["search"] for each in plan(search).spec.generations]


@pytest.mark.parametrize(
    ("search", "expected"),
    [
        ({"algorithm": "random"}, ["random"]),
        (PAPER | {"algorithm": ["none", "random", "one_plus_one"]}, ["paper", "random", "one_plus_one"]),
        ({"cxpb": [1 / 3, 2 / 3]}, ["cxpb=0.333", "cxpb=0.667"]),
        ({"cxpb": [0.50001, 0.50002]}, ["cxpb=0.50001", "cxpb=0.50002"]),
        ({"refine": [True, False]}, ["refine=true", "refine=false"]),
        ({"penalties": ["none", {"unlabeled_rows": 7}]}, ["unlabeled_rows=1", "unlabeled_rows=7"]),
        ({"penalties": ["none", {"numpy:mean": 2}]}, ["numpy:mean=0", "numpy:mean=2"]),
        ({"penalties": [NO_PENALTY, NO_PENALTY | {"constant_labels": 1}]}, ["constant_labels=0", "constant_labels=1"]),
        ([{"name": "ours", "mutate": "replace", "cxpb": 0.1}, {"name": "theirs"}], ["ours", "theirs"]),
        ([{"name": "ours", "mutate": "replace"}, {}], ["ours", "mixed"]),
        ([{"name": "ours", "cxpb": [0.1, 0.2], "mutpb": 1}, {"name": "b"}], ["ours cxpb=0.1", "ours cxpb=0.2", "b"]),
    ],
)
def test_a_label_is_any_name_and_what_differs(search, expected):
    assert labels(search) == expected


def test_an_algorithm_is_neither_labelled_nor_repeated_by_what_it_never_uses():
    axes = {"select": ["roulette", "best"], "mutate": ["mixed", "replace"]}
    assert labels(PAPER | axes | {"algorithm": ["random", "one_plus_one"], "cxpb": [0.1, 0.2]}) == [
        "random",
        "one_plus_one mutate=mixed",
        "one_plus_one mutate=replace",
    ]
    searches = [PAPER | {"select": "best", "population_size": 20}, PAPER, PAPER | {"algorithm": OWN}]
    assert labels(searches) == ["population_size=20 select=best", "population_size=100 select=roulette", OWN]
    assert labels(PAPER | {"algorithm": OWN, "select": ["roulette", "best"]}) == ["roulette", "best"]


def test_a_new_name_repeats_no_work():
    assert plan(PAPER | {"name": "ours"}).plan.digest == plan(PAPER).plan.digest


@pytest.mark.parametrize(
    ("search", "words"),
    [
        ({"name": 3}, "name: expected some text, got 3"),
        ({"name": " "}, "name: expected some text"),
        ({"name": ["a", "b"]}, "'a' is there twice, under two names"),
        ([{"name": "random"}, {"algorithm": "random"}], "two different searches are both called 'random'"),
        ({"algorithm": "one-plus-one"}, "did you mean 'one_plus_one'"),
    ],
)
def test_a_bad_name_is_refused(search, words):
    with pytest.raises(ValueError, match=words):
        plan(search)


@pytest.mark.filterwarnings("ignore")
def test_a_named_algorithm_is_the_same_in_a_spec_and_in_python(tmp_path):
    search = PAPER | {"algorithm": ["random", "one_plus_one"], "tolerance": "none"}
    for row in run_experiment({"generate": DATA, "search": search}, tmp_path).itertuples():
        direct = Search(**PAPER, algorithm=row.search, tolerance=None)
        logbook = generate(**DATA, search=direct, random_state=row.seed).logbook
        assert (row.best_loss, row.evaluations) == (min(logbook.select("min")), 200)
