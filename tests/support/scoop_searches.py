"""A user's script: runs searches through `futures.map`, with or without the launcher, and prints what came of each."""

import hashlib
import json
import os
import random
import threading
import time
from functools import partial

import numpy as np
import scoop
from deap import algorithms
from reference import generate_quietly
from scoop import futures

from deap_mlgen import Search, evolve, fitness, make_toolbox

WEIGHT = 0  # the workers import this value, and the main block sets another
ORIGIN = None


def process(_):
    time.sleep(0.05)
    return os.getpid()


def first_label(Y):
    with open("processes", "a") as file:
        print(os.getpid(), file=file)
    return WEIGHT * Y[:, 0].mean() + random.random() / 100


def with_closure(toolbox):
    toolbox.register("evaluate", lambda individual: (first_label(toolbox.labels(individual)),))


def fail_elsewhere(individual):
    if os.getpid() != ORIGIN:
        raise KeyError("only on a worker")
    time.sleep(0.05)
    return (1,)


def hold(lock, individual):
    return (1,)


def digest(*values):
    return hashlib.sha256(repr(values).encode()).hexdigest()


def search(recipe, **settings):
    search = Search(recipe, ngen=1, population_size=10, map=futures.map, **settings)
    benchmark = generate_quietly(5, search=search, fit="splits", n_train=100, n_validation=0, n_test=0)
    return digest(list(benchmark.hypothesis), benchmark.report, list(benchmark.logbook))


def loop(run, recipe, evaluate=None):
    random.seed(0)
    toolbox = make_toolbox(np.random.default_rng(0).random((200, 6)), 8, cardinality=2, dependency=0.3, recipe=recipe)
    toolbox.register("map", futures.map)
    if evaluate:
        toolbox.register("evaluate", evaluate)
    try:
        population, _ = run(toolbox.population(n=10), toolbox, cxpb=0.8, mutpb=0.8, ngen=3)
    except Exception as error:
        return "\n".join([repr(error), *getattr(error, "__notes__", [])])
    return digest([(list(individual), individual.fitness) for individual in population])


if __name__ == "__main__":
    WEIGHT, ORIGIN = 3, os.getpid()
    while scoop.IS_RUNNING and len(set(futures.map(process, range(6)))) < scoop.SIZE:
        pass  # until every worker has started
    errors, results = {}, {}
    for name, run in {"evolve": evolve, "eaSimple": partial(algorithms.eaSimple, verbose=False)}.items():
        if scoop.IS_RUNNING:
            errors[f"{name} raises"] = loop(run, "paper", fail_elsewhere)
            errors[f"{name} does not pickle"] = loop(run, "paper", partial(hold, threading.Lock()))
        results |= {f"{name} {recipe}": loop(run, recipe) for recipe in ("paper", "tuned")}
    for recipe in ("paper", "tuned"):
        results[recipe] = search(recipe)
    results["paper evaluate"] = search("paper", configure=with_closure)
    results["tuned penalty"] = search("tuned", penalties={**fitness.TUNED_PENALTIES, first_label: 1})
    with open("processes") as file:
        last_trials = file.read().split()[-100:]
    print(json.dumps({"results": results, "errors": errors, "n_processes": len(set(last_trials))}))
