import multiprocessing
import pickle
import random

import numpy as np
import pytest
import reference
from deap import algorithms, tools

from deap_mlgen import Hypothesis, evolve, fitness, make_pareto_toolbox, make_toolbox, operators

TARGETS = {"cardinality": 2.5, "dependency": 0.3}
IMPOSSIBLE = {"cardinality": 1.6, "dependency": -0.8, "signed": True, "n_faces": 1}


def first_label_share(Y):
    return Y[:, 0].mean()


def errors(individual, X, cardinality, dependency, signed=False):
    Y = reference.predict(individual, X)
    return abs(Y.sum() / len(Y) - cardinality), abs(reference.dependency(Y, signed) - dependency)


def nsga2(toolbox, ngen=5, n=16):
    random.seed(1)
    front = tools.ParetoFront()
    algorithms.eaMuPlusLambda(toolbox.population(n=n), toolbox, n, n, 0.3, 0.7, ngen, halloffame=front, verbose=False)
    return front


@pytest.mark.parametrize("signed", [False, True])
@pytest.mark.parametrize("n_faces", [1, 3])
def test_the_three_values_are_the_two_errors_and_the_papers_penalties(X, signed, n_faces):
    toolbox = make_pareto_toolbox(X, 8, signed=signed, n_faces=n_faces, **TARGETS)
    population = toolbox.population(n=20)
    population[0][1] = population[0][0]
    for individual in population:
        Y = reference.predict(individual, X)
        n_constant, n_repeated = (Y.min(axis=0) == Y.max(axis=0)).sum(), 8 - len({tuple(column) for column in Y.T})
        penalties = 10 * np.mean(~Y.any(axis=1)) + 5 * (n_constant + n_repeated) / 8
        expected = (*errors(individual, X, signed=signed, **TARGETS), penalties)
        assert toolbox.evaluate(individual) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("recipe", ["paper", "tuned"])
def test_the_penalties_are_the_recipes_own_or_the_given_ones(X, recipe):
    given = {first_label_share: 2, fitness.uneven_labels: 0.5, fitness.unlabeled_rows: 3}
    own = fitness.TUNED_PENALTIES if recipe == "tuned" else fitness.PAPER_PENALTIES
    guards = {penalty: weight for penalty, weight in own.items() if weight == 5}
    for penalties, weights in ((None, own), (given, given | guards), (dict.fromkeys(guards, 0), {})):
        toolbox = make_pareto_toolbox(X, 8, recipe=recipe, penalties=penalties, **TARGETS)
        for individual in toolbox.population(n=5):
            expected = sum(weight * penalty(individual.predict(X)) for penalty, weight in weights.items())
            assert toolbox.evaluate(individual)[2] == pytest.approx(expected)


def test_with_several_matrices_each_error_is_the_largest(X):
    splits = [X[:90], X[90:130], X[130:]]
    toolbox = make_pareto_toolbox(splits, 8, n_faces=2, **TARGETS)
    for individual in toolbox.population(n=10):
        expected = np.max([errors(individual, split, **TARGETS) for split in splits], axis=0)
        assert toolbox.evaluate(individual)[:2] == pytest.approx(expected, abs=1e-9)


def test_the_individual_and_its_operators_are_those_of_make_toolbox(X):
    def breed(toolbox):
        random.seed(2)
        return algorithms.varAnd(toolbox.population(n=6), toolbox, 1, 1)

    children = breed(make_pareto_toolbox(X, 8, **TARGETS))
    assert children == breed(make_toolbox(X, 8, **TARGETS))
    assert {(type(child), type(child.fitness)) for child in children} == {(Hypothesis, fitness.ParetoLoss)}


def test_the_textbook_nsga2_loop_keeps_the_best_of_each_objective(X):
    toolbox = make_pareto_toolbox(X, 8, n_faces=2, **TARGETS)
    population, offspring, bests = [], toolbox.population(n=24), []
    for _ in range(15):
        for child in offspring:
            child.fitness.values = toolbox.evaluate(child)
        population = toolbox.select(population + offspring, 24)
        bests.append(np.min([individual.fitness.values for individual in population], axis=0))
        offspring = algorithms.varAnd(tools.selTournamentDCD(population, 24), toolbox, 0.5, 0.9)
    assert (np.diff(bests, axis=0) <= 0).all()
    assert sum(bests[-1]) < sum(bests[0])


def test_the_front_of_an_impossible_target_runs_along_the_exact_limit(X):
    toolbox = make_pareto_toolbox(X, 2, **IMPOSSIBLE)
    toolbox.register("mutate", toolbox.refine, effort=0.02)
    found = [individual.predict(X) for individual in nsga2(toolbox, ngen=12, n=24)]
    cardinalities = np.array([Y.sum() / len(Y) for Y in found])
    # The least correlation of two labels whose frequencies sum to c > 1: they are equal, and leave no row out.
    gaps = np.array([np.corrcoef(Y.T)[0, 1] for Y in found]) + (2 - cardinalities) / cardinalities
    assert gaps[cardinalities > 1].min() > -1e-9
    close = cardinalities[abs(gaps) < 0.03]
    assert np.histogram(close, bins=5, range=(1.1, 1.6))[0].all()


def test_refine_leads_to_a_target_that_can_be_met_and_stop_sees_it(X):
    toolbox = make_pareto_toolbox(X, 8, recipe="tuned", **TARGETS)
    population = toolbox.population(n=4)
    assert not any(map(toolbox.stop, population))
    _, logbook = evolve(population, toolbox, ngen=40, cxpb=0, mutpb=0, stop=toolbox.stop)
    cardinality_error, dependency_error = errors(tools.selBest(population, 1)[0], X, **TARGETS)
    assert cardinality_error <= 0.02
    assert dependency_error <= 0.005
    assert len(logbook) <= 40


@pytest.mark.parametrize("penalties", [None, {first_label_share: 1}])
def test_refine_follows_its_seed_its_budget_and_a_swapped_region_and_changes_nothing_else(X, penalties):
    toolbox = make_pareto_toolbox(X, 8, penalties=penalties, **TARGETS)
    parent = toolbox.individual()
    parent.fitness.values = values = toolbox.evaluate(parent)
    regions, state = list(parent), random.getstate()
    toolbox.register("region", operators.random_region, 6, 2)
    first, again, other = (toolbox.refine(parent, seed, 2000, effort=0.05)[0] for seed in (0, 0, 1))
    assert first == again != other
    assert type(first.fitness) is fitness.ParetoLoss
    assert not first.fitness.valid
    assert 0 < first.n_moves + first.n_evals <= 2000
    assert bool(first.n_evals) == bool(penalties)
    assert 2 in {region.n_faces for region in first}
    assert (parent, parent.fitness.values, toolbox.evaluate(parent)) == (regions, values, values)
    assert random.getstate() == state


def test_refine_can_be_switched_off(X):
    toolbox = make_pareto_toolbox(X, 8, refine=False, **TARGETS)
    assert evolve(toolbox.population(n=4), toolbox, ngen=2, cxpb=0.5, mutpb=0.5)[1].select("nmoves") == [0, 0, 0]


def test_a_front_and_the_functions_pickle(X):
    toolbox = make_pareto_toolbox(X, 8, **TARGETS)
    front = nsga2(toolbox)
    copied, evaluate, refine = pickle.loads(pickle.dumps((front, toolbox.evaluate, toolbox.refine)))
    assert [each.fitness.values for each in copied] == list(map(evaluate, copied)) == list(map(evaluate, front))
    assert refine(copied[0], 0, 500) == toolbox.refine(front[0], 0, 500)


def test_a_pool_gives_the_same_front(X):
    toolbox = make_pareto_toolbox(X, 8, **TARGETS)
    serial = nsga2(toolbox)
    with multiprocessing.get_context("spawn").Pool(2) as pool:
        toolbox.register("map", pool.map)
        pooled = nsga2(toolbox)
    assert [(each, each.fitness.values) for each in pooled] == [(each, each.fitness.values) for each in serial]


def test_a_checkpoint_resumes_and_refuses_other_targets(X, tmp_path):
    def run(ngen, checkpoint=None, **targets):
        random.seed(3)
        toolbox = make_pareto_toolbox(X, 8, refine=False, **TARGETS | targets)
        return evolve(toolbox.population(n=6), toolbox, ngen=ngen, cxpb=0.5, mutpb=0.9, checkpoint=checkpoint)[0]

    run(2, tmp_path / "run.npz")
    assert run(4, tmp_path / "run.npz") == run(4)
    with pytest.raises(ValueError, match="evaluate"):
        run(6, tmp_path / "run.npz", dependency=0.2)


@pytest.mark.parametrize("bad", [{"cardinality": 9}, {"dependency": -0.1}, {"refine": "yes"}, {"penalties": [len]}])
def test_a_bad_argument_is_named(X, bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        make_pareto_toolbox(X, 8, **TARGETS | bad)
