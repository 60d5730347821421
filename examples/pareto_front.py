"""Draw the front of compromises for a target that cannot be met, with DEAP's NSGA-II.

Two labels with a cardinality c above 1 must share rows, so their correlation is at least -(2 - c) / c. At a
cardinality of 1.6 that is -0.25, and we ask for -0.8.
"""

import random

import numpy as np
from deap import algorithms, tools
from matplotlib.figure import Figure

from deap_mlgen import make_pareto_toolbox

CARDINALITY, DEPENDENCY = 1.6, -0.8


def search(X):
    toolbox = make_pareto_toolbox(X, 2, cardinality=CARDINALITY, dependency=DEPENDENCY, signed=True, n_faces=1)
    toolbox.register("mutate", toolbox.refine, effort=0.02)
    front = tools.ParetoFront(similar=lambda one, other: one.fitness == other.fitness)
    population = toolbox.population(n=40)
    first = np.array([toolbox.evaluate(individual) for individual in population])
    algorithms.eaMuPlusLambda(
        population, toolbox, mu=40, lambda_=40, cxpb=0.3, mutpb=0.7, ngen=20, halloffame=front, verbose=False
    )
    return first, np.array([individual.fitness.values for individual in front])


def least_dependency_error(cardinality_error):
    cardinality = CARDINALITY - cardinality_error
    return np.maximum(-(2 - cardinality) / cardinality - DEPENDENCY, 0)


def draw(first, front):
    figure = Figure(figsize=(6.4, 4.4), layout="constrained")
    axes = figure.subplots()
    errors = np.linspace(0, CARDINALITY - 2 / (1 - DEPENDENCY))
    axes.fill_between(errors, least_dependency_error(errors), color="0.9", label="Impossible")
    axes.scatter(*first[:, :2].T, marker="x", color="0.5", label="First generation")
    has_penalty = front[:, 2] > 0
    axes.scatter(*front[has_penalty, :2].T, s=18, color="tab:orange", marker="^", label="Front, with a penalty")
    axes.scatter(*front[~has_penalty, :2].T, s=18, color="tab:blue", label="Front, with none")
    axes.scatter(0, 0, s=160, marker="*", color="black", label="Target")
    axes.set(xlabel="Error in cardinality", ylabel="Error in dependency")
    axes.set_title(f"Two labels, asked for cardinality {CARDINALITY} and signed dependency {DEPENDENCY}")
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    return figure


if __name__ == "__main__":
    random.seed(0)
    first, front = search(np.random.default_rng(0).random((400, 10)))
    draw(first, front).savefig("pareto-front.png", dpi=130)
    gap = np.median(front[:, 1] - least_dependency_error(front[:, 0]))
    print(f"{len(front)} compromises, a median of {gap:.4f} above the limit; see pareto-front.png")
