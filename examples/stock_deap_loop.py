"""Run DEAP's own `eaMuPlusLambda`, with DEAP's own selection and crossover, on the toolbox."""

import random

import numpy as np
from deap import algorithms, tools

from deap_mlgen import make_toolbox, measures

if __name__ == "__main__":
    random.seed(0)
    X = np.random.default_rng(0).random((400, 10))
    toolbox = make_toolbox(X, 10, cardinality=3.25, dependency=0.3)
    toolbox.register("select", tools.selTournament, tournsize=3)
    toolbox.register("mate", tools.cxUniform, indpb=0.5)

    best = tools.HallOfFame(1)
    algorithms.eaMuPlusLambda(
        toolbox.population(n=50),
        toolbox,
        mu=50,
        lambda_=100,
        cxpb=0.3,
        mutpb=0.7,
        ngen=60,
        halloffame=best,
        verbose=False,
    )
    Y = best[0].predict(X)
    print(f"cardinality {measures.cardinality(Y):.2f}, dependency {measures.dependency(Y):.2f}")
