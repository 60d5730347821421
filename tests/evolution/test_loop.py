import gc

import numpy as np
import pytest
from deap import tools

from deap_mlgen import evolve, make_toolbox

RATES = {"cxpb": 0.8, "mutpb": 0.8}


@pytest.fixture
def toolbox(X):
    return make_toolbox(X, 8, cardinality=2.5, dependency=0.3)


def best_loss():
    stats = tools.Statistics(lambda individual: individual.fitness.values[0])
    stats.register("min", np.min)
    return stats


def count_evaluations(toolbox):
    calls, objective = [], toolbox.evaluate.func

    class Counted(type(objective)):  # a wrapper would count as a user's `evaluate`, and change the search
        def __call__(self, individual):
            calls.append(1)
            return super().__call__(individual)

    objective.__class__ = Counted
    return calls


def test_the_loop_improves_in_place_and_keeps_deaps_records(toolbox):
    start, famous, calls = toolbox.population(n=20), tools.HallOfFame(3), count_evaluations(toolbox)
    population, logbook = evolve(start, toolbox, ngen=15, stats=best_loss(), halloffame=famous, **RATES)
    assert population is start
    assert len(population) == 20
    assert logbook.select("gen") == list(range(16))
    assert sum(logbook.select("nevals")) == len(calls)
    assert famous[0].fitness.values[0] == logbook[-1]["min"] < logbook[0]["min"] / 2
    assert all(individual.fitness.values == toolbox.evaluate(individual) for individual in population)


@pytest.mark.parametrize("n_elites", [0, 1])
def test_elitism_keeps_the_best_whatever_select_does(toolbox, n_elites):
    toolbox.register("select", tools.selRandom)
    _, logbook = evolve(toolbox.population(n=6), toolbox, ngen=30, n_elites=n_elites, stats=best_loss(), **RATES)
    assert (np.diff(logbook.select("min")) <= 0).all() == bool(n_elites)


@pytest.mark.parametrize("recipe", ["paper", "tuned"])
@pytest.mark.parametrize("max_evals", [10, 11, 20, 21, 22, 57, 700])
def test_the_budget_is_spent_exactly(X, recipe, max_evals):
    toolbox = make_toolbox(X, 8, cardinality=2.5, dependency=0.3, recipe=recipe)
    calls = count_evaluations(toolbox)
    population, logbook = evolve(toolbox.population(n=10), toolbox, ngen=1000, max_evals=max_evals, **RATES)
    assert sum(calls) == sum(logbook.select("nevals")) == max_evals - sum(logbook.select("nmoves"))
    assert all(individual.fitness.values == toolbox.evaluate(individual) for individual in population)


def test_stop_ends_the_run_at_the_first_generation_that_satisfies_it(toolbox):
    def stop(best):
        return best.fitness.values[0] < 0.5

    _, logbook = evolve(toolbox.population(n=20), toolbox, ngen=500, stats=best_loss(), stop=stop, **RATES)
    assert logbook[-1]["min"] < 0.5 <= logbook[-2]["min"]


def test_the_callback_sees_each_generation_and_only_true_ends_the_run(toolbox):
    seen = []

    def callback(generation, population, logbook):
        seen.append((generation, len(population), len(logbook)))
        return generation == 2 or "not a boolean"

    evolve(toolbox.population(n=5), toolbox, ngen=9, callback=callback, **RATES)
    assert seen == [(0, 5, 1), (1, 5, 2), (2, 5, 3)]


@pytest.mark.parametrize(
    ("alias", "function", "words"),
    [
        ("evaluate", lambda individual: 1.0, "evaluate must return a tuple of 1"),
        ("evaluate", lambda individual: (np.nan,), "NaN"),
        ("select", lambda individuals, k: individuals[:1], "select must return the 4"),
        ("map", lambda function, items: map(function, items[1:]), "one result for each"),
        ("refine", lambda individual, seed: individual, "refine must return a tuple"),
        ("mutate", lambda individual: (individual.pop() and individual,), "each of 8 labels, got 7"),
        ("region", lambda: (0, 1), "one Region for each label, got a tuple"),
    ],
)
def test_an_operator_that_breaks_its_contract_is_named(toolbox, alias, function, words):
    toolbox.register(alias, function)
    with pytest.raises(ValueError, match=words):
        evolve(toolbox.population(n=5), toolbox, ngen=3, **RATES)


@pytest.mark.parametrize("bad", [{"ngen": -1}, {"cxpb": 1.5}, {"n_elites": 5}, {"max_evals": 4}, {"callback": 3}])
def test_bad_settings_are_named(toolbox, bad):
    with pytest.raises(ValueError, match=f"{next(iter(bad))} must be"):
        evolve(toolbox.population(n=5), toolbox, **{"ngen": 3, **RATES, **bad})


@pytest.mark.parametrize(("usual", "meanwhile"), [(700, 100_000), (0, 0), (500_000, 500_000)])
def test_the_garbage_collector_is_never_hastened_and_is_left_as_it_was(toolbox, request, usual, meanwhile):
    def select(*_):
        raise KeyError(gc.get_threshold()[0])

    before = gc.get_threshold()
    request.addfinalizer(lambda: gc.set_threshold(*before))
    gc.set_threshold(usual)
    toolbox.register("select", select)
    with pytest.raises(KeyError, match=f"^{meanwhile}$"):
        evolve(toolbox.population(4), toolbox, ngen=1, cxpb=0.5, mutpb=0.5)
    assert gc.get_threshold() == (usual, *before[1:])
