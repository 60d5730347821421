"""A user's searches for searches-1, in a module that workers can import."""

from itertools import count

from deap import algorithms, tools


def moody(toolbox):
    """It behaves in another way on each kind of instance, so that one run of the suite shows them all."""
    first = toolbox.individual()
    kind = len(first), first[0].n_faces, toolbox.targets()["dependency"]
    if kind == (5, 1, 0.3):
        algorithms.eaSimple(toolbox.population(n=300), toolbox, 0.8, 0.8, 10**9, verbose=False)
    elif kind == (10, 1, 0.3):
        raise RuntimeError("out of ideas")
    elif kind == (10, 3, 0.3):
        evaluate = toolbox.evaluate
        toolbox.register("evaluate", lambda individual: (evaluate(individual)[0] / 1000,))
    elif kind == (20, 1, 0.3):
        toolbox.labels(first)
        toolbox.stop(first)
    elif kind == (20, 3, 0.3):
        (first,) = toolbox.refine(first, max_moves=50)
    elif kind == (10, 1, 0.45):
        for _ in count():
            toolbox.map(toolbox.evaluate, [first] * 700)
    toolbox.evaluate(first)


def tournament(toolbox):
    toolbox.register("select", tools.selTournament, tournsize=3)
