"""Islands on SCOOP's workers: deap-mlgen scoop -n 2 examples/islands.py

Without the launcher the result is the same.
"""

from functools import partial

from deap import algorithms, tools
from scoop import futures

from deap_mlgen import Search, generate


def live_apart(toolbox, island):
    return algorithms.eaMuPlusLambda(island, toolbox, 20, 20, cxpb=0.3, mutpb=0.7, ngen=5, verbose=False)[0]


def islands(toolbox):
    toolbox.register("select", tools.selTournament, tournsize=3)
    populations = [toolbox.population(n=20) for _ in range(4)]
    while True:  # the evaluations on the workers count toward the budget, which ends the loop
        populations = toolbox.map(partial(live_apart, toolbox), populations)
        tools.migRing(populations, 2, tools.selBest, replacement=tools.selWorst)


if __name__ == "__main__":  # the other workers import this file, and must not search
    search = Search("paper", algorithm=islands, max_evals=3000, map=futures.map, tolerance=(0.3, 0.05))
    benchmark = generate(10, cardinality=3, dependency=0.3, n_validation=0, n_test=0, search=search, random_state=0)
    print(benchmark.report["effort"], benchmark.logbook[-1]["min"])
