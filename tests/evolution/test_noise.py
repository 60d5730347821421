"""A noisy fitness whose truth is known: the first number of the first shape."""

import random

import numpy as np
import pytest
from deap import tools

from deap_mlgen import Search, evolve, generate, make_toolbox

pytestmark = pytest.mark.filterwarnings("ignore::deap_mlgen.TargetMissedWarning")


def truth(individual):
    return individual[0].apex[0]


def make_noisy(toolbox, calls):
    def evaluate(individual):
        # Those that are scored together share their random numbers, so each adds its own.
        loss = truth(individual) + random.Random(random.random() + truth(individual)).gauss(0, 0.3)
        calls.append((truth(individual), loss))
        return (loss,)

    toolbox.register("evaluate", evaluate)
    toolbox.noisy = True


@pytest.mark.parametrize("max_evals", [16, 20, 31, 100])
def test_a_fitness_is_the_mean_of_its_scorings_which_fill_the_budget(X, max_evals):
    toolbox, calls, famous = make_toolbox(X, 1, cardinality=0.5), [], tools.HallOfFame(3)
    make_noisy(toolbox, calls)
    options = {"ngen": 99, "cxpb": 0, "mutpb": 1, "n_elites": 8, "max_evals": max_evals, "halloffame": famous}
    population, logbook = evolve(toolbox.population(n=16), toolbox, **options)
    assert len(calls) == sum(logbook.select("nevals")) == max_evals
    assert list(famous) == population[:1]
    losses = [loss for true, loss in calls if true == truth(population[0])]
    assert population[0].fitness.values[0] == pytest.approx(np.mean(losses))
    assert len(losses) > 1 or max_evals == 16


@pytest.mark.parametrize("settings", [{"algorithm": "random"}, {"population_size": 36, "ngen": 0}])
def test_the_race_finds_better_individuals_than_the_luckiest_score_does(settings):
    delivered, luckiest = [], []
    for seed in range(40):
        calls = []
        configure = lambda toolbox, calls=calls: make_noisy(toolbox, calls)  # noqa: E731
        search = Search("paper", configure=configure, max_evals=50, tolerance=None, **settings)
        sizes = {"n_features": 1, "n_train": 10, "n_validation": 0, "n_test": 0}
        benchmark = generate(1, cardinality=0.5, dependency=None, **sizes, search=search, random_state=seed)
        assert benchmark.report["effort"]["evaluations"] == 50
        delivered.append(truth(benchmark.hypothesis))
        luckiest.append(min(calls[:-14], key=lambda call: call[1])[0])
    assert np.mean(delivered) < 0.8 * np.mean(luckiest)
