import copy
import multiprocessing
import pickle
import random
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from deap import algorithms, tools
from own_code import ea_simple, islands, new_slab

from deap_mlgen import Ball, Region, Search, evolve, generate, make_toolbox
from deap_mlgen.evolution import Objective
from deap_mlgen.operators import sel_rank_roulette

pytestmark = pytest.mark.filterwarnings("ignore::deap_mlgen.TargetMissedWarning")


def make(conditional=False, **search):
    sizes = {"n_validation": 0, "n_test": 0, "conditional": conditional}
    return generate(
        6, cardinality=2, dependency=0.3, **sizes, search=Search(**{"recipe": "paper"} | search), random_state=0
    )


@pytest.fixture
def losses(monkeypatch):
    """Every loss that this process computes, in order, seen from below the toolbox."""
    seen, compute = [], Objective.__call__
    monkeypatch.setattr(Objective, "__call__", lambda *given: seen.extend(loss := compute(*given)) or loss)
    return seen


def with_local_search(toolbox, alias="mutate"):
    mutate = toolbox.mutate

    def climb(individual):
        tries = [mutate(toolbox.clone(individual))[0] for _ in range(10)]
        try:
            return (min(tries, key=toolbox.evaluate),)
        except Exception:
            return (individual,)

    toolbox.register(alias, climb)


def with_greedy_start(toolbox):
    new = toolbox.individual
    toolbox.register("individual", lambda: min((new() for _ in range(3)), key=toolbox.evaluate))


def with_threefold_evaluate(toolbox):
    evaluate = toolbox.evaluate
    toolbox.register("evaluate", lambda individual: min(evaluate(individual) for _ in range(3)))
    toolbox.map = map


def in_threads(toolbox):
    with ThreadPoolExecutor(2) as pool:
        while True:
            list(pool.map(toolbox.evaluate, toolbox.population(n=7)))


def on_vectors(toolbox):
    evaluate = toolbox.evaluate
    toolbox.register("evaluate", lambda vector: evaluate(toolbox.decode(vector)))
    while True:
        toolbox.map(toolbox.evaluate, map(toolbox.encode, toolbox.population(n=7)))


def our_loop(toolbox):
    evolve(toolbox.population(n=20), toolbox, ngen=10**9, cxpb=0.8, mutpb=0.8)


@pytest.mark.parametrize(
    "search",
    [
        {"configure": with_local_search},
        {"configure": lambda toolbox: with_local_search(toolbox, "refine"), "population_size": 10},
        {"configure": with_local_search, "algorithm": ea_simple},
        {"algorithm": ea_simple, "conditional": True},
        *(
            {"configure": configure, "population_size": 10, "algorithm": algorithm}
            for configure in (with_greedy_start, with_threefold_evaluate)
            for algorithm in (None, ea_simple)
        ),
        *({"algorithm": each} for each in (ea_simple, in_threads, on_vectors, our_loop)),
    ],
)
def test_the_evaluations_reported_are_the_true_count_and_fill_the_budget(search, losses):
    benchmark = make(max_evals=333, tolerance=None, **search)
    assert benchmark.report["effort"]["evaluations"] == len(losses) == 333


def test_the_result_is_the_best_seen_and_the_curve_is_exact_to_the_evaluation(losses):
    benchmark = make(algorithm=ea_simple, population_size=20, ngen=15, tolerance=None)
    assert len(losses) == 20 * 15
    counts, curve = np.cumsum(benchmark.logbook.select("nevals")), benchmark.logbook.select("min")
    best = np.minimum.accumulate(losses)
    assert counts.tolist() == [*(np.flatnonzero(np.diff(best, prepend=np.inf) < 0) + 1), 300]
    assert curve == best[counts - 1].tolist()
    assert make_toolbox(benchmark.train.X, 6, cardinality=2, dependency=0.3).evaluate(benchmark.hypothesis) == (
        best[-1],
    )


@pytest.mark.parametrize("algorithm", [ea_simple, on_vectors])
def test_an_algorithm_ends_when_it_meets_the_target(algorithm):
    benchmark = make(algorithm=algorithm, tolerance=(3, 1), max_evals=2_000)
    assert benchmark.converged
    assert benchmark.report["effort"]["evaluations"] < 1_000


@pytest.mark.parametrize("algorithm", [ea_simple, islands])
def test_workers_give_the_serial_result_and_count(algorithm, losses):
    serial = make(algorithm=algorithm, max_evals=250, tolerance=None)
    assert 230 <= serial.report["effort"]["evaluations"] == len(losses) <= 250
    with multiprocessing.get_context("fork").Pool(2) as pool:
        shared = make(algorithm=algorithm, max_evals=250, tolerance=None, map=pool.map)
    assert (shared.hypothesis, list(shared.logbook)) == (serial.hypothesis, list(serial.logbook))


@pytest.mark.parametrize("max_evals", [None, 5_000])
def test_refine_is_charged_to_an_algorithm(max_evals):
    def only_refine(toolbox):
        toolbox.evaluate(toolbox.individual())
        while True:
            toolbox.refine(toolbox.individual(), effort=0.01)

    effort = make(recipe="tuned", algorithm=only_refine, ngen=1, max_evals=max_evals, tolerance=None).report["effort"]
    assert effort["evaluations"] == 1
    assert 4_990 < effort["moves"] < 5_000 if max_evals else effort["moves"] > 9 * 100


def test_an_algorithm_that_cannot_be_counted_or_resumed_is_refused(tmp_path):
    def own_pool(toolbox):
        with multiprocessing.get_context("fork").Pool(1) as pool:
            pool.map(toolbox.evaluate, toolbox.population(n=2))

    with pytest.raises(ValueError, match=r"algorithm <lambda> ended without having called toolbox.evaluate"):
        make(algorithm=lambda toolbox: toolbox.population(n=3))
    with pytest.raises(ValueError, match=r"use toolbox.map"):
        make(algorithm=own_pool)
    with pytest.raises(ValueError, match="checkpoint cannot hold"):
        Search(algorithm=ea_simple, checkpoint=tmp_path / "c.npz")


def test_an_algorithm_may_have_a_budget_below_the_recipes_population():
    assert make(algorithm=in_threads, max_evals=50).report["effort"]["evaluations"] == 50


def test_a_toolbox_of_ones_own_is_never_ended(X):
    toolbox = make_toolbox(X, 4, cardinality=2, dependency=0.3, tolerance=(9, 9))
    with_local_search(toolbox)
    _, logbook = evolve(toolbox.population(n=10), toolbox, ngen=99, cxpb=0, mutpb=1, max_evals=50)
    assert sum(logbook.select("nevals")) == 50
    assert len(algorithms.eaSimple(toolbox.population(n=10), toolbox, 0, 1, 3, verbose=False)[1]) == 4


@pytest.mark.parametrize("algorithm", [None, ea_simple])
def test_deaps_statistics_join_the_logbook(algorithm):
    sizes = tools.Statistics(len)
    sizes.register("min", min)
    logbook = make(ngen=2, algorithm=algorithm, stats=sizes).logbook
    assert set(logbook.select("stats_min")) == {6} != set(logbook.select("min"))
    logbook = make(ngen=2, algorithm=algorithm, stats=tools.MultiStatistics(size=sizes)).logbook
    assert logbook.chapters["size"].select("min") == [6] * len(logbook)


@pytest.mark.parametrize("inputs_per_label", [None, 2])
@pytest.mark.parametrize("recipe", ["paper", "tuned"])
@pytest.mark.parametrize("shape", ["pyramid", ["pyramid", "ball", "box"]])
def test_a_vector_stands_for_an_individual(X, shape, recipe, inputs_per_label):
    style = {"shape": shape, "inputs_per_label": inputs_per_label}
    toolbox = make_toolbox([5 * X, 5 * X[:9]], 6, cardinality=2, recipe=recipe, **style)
    assert np.array_equal(toolbox.inputs(1), 5 * X[:9])
    low, high = toolbox.bounds()
    for individual in toolbox.population(n=5):
        assert ((low <= (vector := toolbox.encode(individual))) & (vector <= high)).all()
        assert toolbox.decode(vector) == individual
    for vector in (low, high, np.zeros(len(low))):
        assert np.isfinite(toolbox.evaluate(toolbox.decode(vector))[0])
    with pytest.raises(ValueError, match=f"a vector of {len(low)} finite numbers"):
        toolbox.decode(low[1:])
    with pytest.raises(ValueError, match="vector form, and not Slab"):
        make_toolbox(X, 2, cardinality=1, shape=new_slab).bounds()


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, lambda toolbox: pickle.loads(pickle.dumps(toolbox))])
def test_a_copied_toolbox_follows_its_own_swaps(X, duplicate):
    original = make_toolbox(X, 4, cardinality=2, dependency=0.3, recipe="tuned")
    original.register("mutate", original.mutate, replica_share=0, max_share=0)
    toolbox, mine = duplicate(original), Region([0.5] * 6, [[1] * 6])
    toolbox.register("region", lambda: mine)
    assert toolbox.population(n=1) == [[mine] * 4]
    assert mine in toolbox.mutate(original.individual())[0]
    assert mine not in original.individual()
    toolbox.register("region", lambda: Ball([0.5] * 6, 1))
    assert Ball in map(type, toolbox.mutate(original.individual())[0])


@pytest.mark.parametrize("select", [tools.selRoulette, tools.selStochasticUniversalSampling])
def test_deaps_wheels_are_warned_of_where_the_fitness_is_minimised(X, select):
    toolbox = make_toolbox(X, 4, cardinality=2, dependency=0.3)
    with pytest.warns(UserWarning, match=f"{select.__name__} favours the worse"):
        toolbox.register("select", select)
    with pytest.warns(UserWarning, match="favours the worse"):
        evolve(toolbox.population(n=4), toolbox, ngen=0, cxpb=0, mutpb=0)
    maximised = type("Gain", (type(toolbox.individual().fitness),), {"weights": (1.0,)})
    with warnings.catch_warnings(action="error"):
        make_toolbox(X, 4, cardinality=2, dependency=0.3, fitness_class=maximised).register("select", select)


def test_selection_by_rank_ignores_how_close_the_losses_are(X):
    population = make_toolbox(X, 1, cardinality=1).population(n=4)
    for individual, loss in zip(population, (3.003, 3.001, 900, 3.002), strict=True):
        individual.fitness.values = (loss,)
    random.seed(1)
    chosen, weights = list(map(id, sel_rank_roulette(population, 20_000))), np.array([3, 1, 4, 2]) ** -0.5
    assert [chosen.count(id(each)) / 20_000 for each in population] == pytest.approx(weights / weights.sum(), abs=0.01)


def test_random_search_only_draws_new_individuals(losses):
    def without_variation(toolbox):
        for alias in ("select", "mate", "mutate", "refine"):
            toolbox.unregister(alias)

    benchmark = make(algorithm="random", max_evals=50, tolerance=None, configure=without_variation)
    assert len(set(losses)) == len(losses) == 50
    assert min(benchmark.logbook.select("min")) == min(losses)


def test_one_plus_one_mutates_the_latest_of_the_best_so_far():
    parents, children = [], []

    def watch(toolbox):
        mutate, evaluate = toolbox.mutate, toolbox.evaluate

        def coarse(individual):  # so that many children tie with their parents
            children.append((round(evaluate(individual)[0], 1), list(individual)))
            return children[-1][:1]

        toolbox.register("mutate", lambda individual: parents.append(list(individual)) or mutate(individual))
        toolbox.register("evaluate", coarse)

    make(algorithm="one_plus_one", max_evals=60, tolerance=None, configure=watch)
    assert len(children) == 60
    assert parents == [min(children[count::-1], key=lambda child: child[0])[1] for count in range(60)]


def test_an_unknown_algorithm_is_refused_with_the_names():
    with pytest.raises(ValueError, match=r"algorithm, if it is no function, must be .*one_plus_one.*got 'cma'"):
        Search(algorithm="cma")


def test_the_individual_that_an_algorithms_callback_sees_obeys_the_rules():
    seen = []
    search = Search("paper", algorithm="random", max_evals=30, callback=lambda _, best, __: seen.extend(best))
    X = generate(6, cardinality=2, dependency=0.3, hierarchy={1: 0, 2: 0}, search=search, random_state=0).train.X
    labels = np.vstack([individual.predict(X) for individual in seen])
    assert labels[:, 1:3].any()
    assert (labels[:, 1:3] <= labels[:, :1]).all()
