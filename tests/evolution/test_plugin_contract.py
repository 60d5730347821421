import copy
import multiprocessing
import pickle
import random

import numpy as np
import pytest
import reference
from deap import algorithms, base, tools
from reference import generate_quietly

from deap_mlgen import Hypothesis, Search, evolve, fitness, make_toolbox, operators

RECIPES = pytest.mark.parametrize("recipe", ["paper", "tuned"])
TARGETS = {"cardinality": 2.5, "dependency": 0.3}


def half_spaces():
    return Hypothesis(operators.random_region(10, 1) for _ in range(8))


def shuffled_clone(individual):
    clone = copy.deepcopy(individual)
    clone.reverse()
    return clone


SWAPS = {
    "region": lambda: operators.random_region(10, 2),
    "individual": half_spaces,
    "population": lambda n: [half_spaces() for _ in range(n)],
    "evaluate": lambda individual: (abs(individual[0].apex[0] - 0.5),),
    "select": lambda individuals, k: tools.selWorst(individuals, 1) * k,
    "mate": lambda first, second: (half_spaces(), half_spaces()),
    "mutate": lambda individual: (half_spaces(),),
    "refine": lambda individual, seed: (half_spaces(),),
    "clone": shuffled_clone,
    "stop": lambda individual: True,
}


def run(recipe, configure=None, **settings):
    settings = {"population_size": 10, "ngen": 3 if recipe == "tuned" else 20, **settings}
    return generate_quietly(search=Search(recipe, configure=configure, **settings))


@RECIPES
@pytest.mark.parametrize("alias", SWAPS)
def test_swapping_an_alias_changes_the_result(recipe, alias):
    swapped = run(recipe, lambda toolbox: toolbox.register(alias, SWAPS[alias]))
    assert swapped.hypothesis != run(recipe).hypothesis
    assert list(swapped.report["settings"]["search"]["swapped"]) == [alias]


@RECIPES
def test_a_swapped_region_reaches_individual_mutate_and_refine(X, recipe):
    toolbox = make_toolbox(X, 8, recipe=recipe, refine=True, **TARGETS)
    pyramids = toolbox.individual()
    toolbox.register("region", operators.random_region, 6, 2)
    assert {region.n_faces for region in toolbox.population(n=1)[0]} == {2}
    assert 2 in {region.n_faces for region in toolbox.mutate(pyramids.copy(), replica_share=0)[0]}
    assert 2 in {region.n_faces for region in toolbox.refine(pyramids, 0)[0]}


def test_a_swapped_evaluate_decides_what_is_kept_and_when_to_stop():
    def configure(toolbox):
        toolbox.register("evaluate", lambda individual: (max(toolbox.labels(individual).sum(axis=1).mean() - 1, 0),))

    benchmark = run("tuned", configure, ngen=50)
    assert benchmark.train.Y.sum(axis=1).mean() <= 1
    assert len(benchmark.logbook) < 51
    assert not benchmark.converged


def test_an_added_penalty_is_minimised_along_with_the_targets():
    def first_label_is_rare(Y):
        return max(Y[:, 0].mean() - 0.1, 0)

    benchmark = run("tuned", penalties={**fitness.TUNED_PENALTIES, first_label_is_rare: 5}, ngen=10)
    reference.assert_on_target(benchmark, 2.5, 0.3)
    assert benchmark.train.Y[:, 0].mean() <= 0.1 < run("tuned").train.Y[:, 0].mean()


def test_the_search_goes_on_while_an_added_penalty_is_not_zero():
    assert len(run("tuned", penalties={**fitness.TUNED_PENALTIES, (lambda Y: 0.1): 1}).logbook) == 4


@RECIPES
@pytest.mark.parametrize("loop", ["simple", "plus", "comma"])
@pytest.mark.parametrize("mate", [(tools.cxOnePoint,), (tools.cxTwoPoint,), (tools.cxUniform, 0.5)])
def test_deaps_own_loops_and_operators_work(X, recipe, loop, mate):
    toolbox = make_toolbox(X, 8, recipe=recipe, **TARGETS)
    toolbox.register("mate", lambda first, second: mate[0](first, second, *mate[1:]))
    toolbox.register("select", tools.selTournament, tournsize=3)
    population, famous = toolbox.population(n=20), tools.HallOfFame(2)
    at_first = min(map(toolbox.evaluate, population))
    common = {"cxpb": 0.5, "mutpb": 0.5, "ngen": 10, "halloffame": famous, "verbose": False}
    if loop == "simple":
        algorithms.eaSimple(population, toolbox, **common)
    else:
        (algorithms.eaMuPlusLambda if loop == "plus" else algorithms.eaMuCommaLambda)(
            population, toolbox, 20, 40, **common
        )
    assert famous[0].fitness.values == toolbox.evaluate(famous[0]) < at_first


def test_refine_works_as_a_mutation_in_a_stock_loop(X):
    toolbox = make_toolbox(X, 8, recipe="tuned", **TARGETS)
    toolbox.register("mutate", toolbox.refine)
    population, _ = algorithms.eaSimple(toolbox.population(n=2), toolbox, 0, 1, 1, verbose=False)
    assert all(map(toolbox.stop, population))


def test_several_objectives_work_with_nsga2(X):
    toolbox = make_toolbox(X, 8, fitness_class=type("Two", (base.Fitness,), {"weights": (-1, -1)}), **TARGETS)
    toolbox.register(
        "evaluate", lambda each: (toolbox.labels(each).mean(), fitness.unlabeled_rows(toolbox.labels(each)))
    )
    toolbox.register("select", tools.selNSGA2)
    front = tools.ParetoFront()
    evolve(toolbox.population(n=20), toolbox, ngen=5, cxpb=0.5, mutpb=0.5, halloffame=front)
    assert len(front) > 3


@pytest.fixture(scope="module")
def spawned():
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        yield pool


@RECIPES
def test_individuals_and_evaluate_pickle_to_a_spawned_process(X, spawned, recipe):
    toolbox = make_toolbox(X, 8, recipe=recipe, **TARGETS)
    population = toolbox.population(n=4)
    assert spawned.map(toolbox.evaluate, population) == list(map(toolbox.evaluate, population))


@RECIPES
def test_a_process_pool_gives_the_same_benchmark(spawned, recipe):
    reference.assert_same_benchmark(run(recipe, map=spawned.map), run(recipe))


def test_a_map_that_draws_random_numbers_does_not_change_the_result():
    def noisy_map(function, items):
        return [(random.random(), function(item))[1] for item in items]

    reference.assert_same_benchmark(run("paper", map=noisy_map), run("paper"))


def test_the_toolbox_is_never_pickled(X):
    toolbox = make_toolbox(X, 8, recipe="tuned", **TARGETS)
    toolbox.register("select", lambda individuals, k: individuals)  # this cannot be pickled
    individual = toolbox.individual()
    assert pickle.loads(pickle.dumps(toolbox.refine))(individual, 3) == toolbox.refine(individual, 3)


def test_the_toolbox_keeps_its_own_copy_of_the_inputs(X):
    toolbox, original = make_toolbox(X, 8, **TARGETS), X.copy()
    X[:] = 0
    individual = toolbox.individual()
    assert np.array_equal(toolbox.labels(individual), reference.predict(individual, original))


def test_a_mutation_used_as_refine_keeps_its_own_parameters():
    steps = []

    def climb(individual, step=0.05):
        steps.append(step)
        return (individual,)

    run("paper", lambda toolbox: toolbox.register("refine", climb), max_evals=100)
    assert set(steps) == {0.05}


@pytest.mark.parametrize("max_evals", [None, 60, 30_000])
def test_every_call_of_a_users_evaluate_is_counted(max_evals):
    calls = []

    def configure(toolbox):
        own = toolbox.evaluate
        toolbox.register("evaluate", lambda individual: calls.append(1) or own(individual))

    effort = run("tuned", configure, ngen=2, max_evals=max_evals).report["effort"]
    assert effort["evaluations"] == len(calls)
    assert effort["evaluations"] + effort["moves"] <= (max_evals or np.inf)


def test_a_random_penalty_gives_the_same_benchmark_on_a_worker(spawned):
    penalties = {reference.random_penalty: 1}
    reference.assert_same_benchmark(
        run("paper", penalties=penalties, map=spawned.map), run("paper", penalties=penalties)
    )


def test_a_callback_that_draws_random_numbers_does_not_change_the_result():
    reference.assert_same_benchmark(run("paper", callback=lambda *_: random.random()), run("paper"))


@RECIPES
def test_in_conditional_stages_users_see_the_labels_so_far_with_their_targets(recipe):
    toolboxes, widths = [], set()
    penalties = {(lambda Y: widths.add(Y.shape[1]) or 0): 1}
    search = Search(recipe, ngen=1, population_size=5, configure=toolboxes.append, penalties=penalties)
    benchmark = generate_quietly(conditional=True, search=search)
    (first, second), Y = toolboxes, benchmark.train.Y
    assert widths == {4, 8}
    assert np.array_equal(first.labels(benchmark.hypothesis[:4]), Y[:, :4])
    assert np.array_equal(second.labels(benchmark.hypothesis[4:]), Y)
    whole = 2.5 if recipe == "tuned" else Y[:, :4].sum(axis=1).mean() + 1.25
    assert [toolbox.targets()["cardinality"] for toolbox in toolboxes] == pytest.approx([1.25, whole])


def test_a_toolbox_refuses_stages_that_it_would_ignore(X):
    toolbox = make_toolbox(X, 8, **TARGETS)
    regions = toolbox.individual()
    assert toolbox.evaluate(Hypothesis(regions, stages=[(8, range(6), ())])) == toolbox.evaluate(regions)
    with pytest.raises(ValueError, match="other stages"):
        toolbox.evaluate(Hypothesis(regions, stages=[(8, range(5, -1, -1), ())]))


def test_configure_may_not_return_another_toolbox():
    with pytest.raises(ValueError, match="not return another"):
        run("paper", lambda toolbox: base.Toolbox())
