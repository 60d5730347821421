import os
import pickle
import sys
import threading
import types
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
import reference
from deap import algorithms

from deap_mlgen import Search, evolve, fitness, make_toolbox

LOOPS = pytest.mark.parametrize("loop", [evolve, algorithms.eaSimple])
PENALTIES = {**fitness.TUNED_PENALTIES, (lambda Y: Y[:, 0].mean()): 1}
generate_quietly = partial(reference.generate_quietly, 5, fit="splits", n_train=100, n_validation=0, n_test=0)


class Wire:
    """A map that pickles each task and result, as a pool does, and runs the last task first."""

    def __init__(self):
        self.calls = []

    def __call__(self, function, items):
        tasks = [pickle.dumps((function, item)) for item in items]
        self.calls.append(tasks)
        results = [pickle.dumps(call(item)) for call, item in map(pickle.loads, reversed(tasks))]
        return map(pickle.loads, reversed(results))


@pytest.fixture
def toolbox(X):
    toolbox = make_toolbox(X, 8, cardinality=2.5, dependency=0.3)
    toolbox.register("map", Wire())
    return toolbox


@LOOPS
def test_the_inputs_travel_once_for_each_batch(toolbox, X, monkeypatch, loop):
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    wire = Wire()
    toolbox.register("map", wire)
    population, _ = loop(toolbox.population(n=100), toolbox, cxpb=1, mutpb=1, ngen=0)
    assert b"".join(*wire.calls).count(X[:, 0].tobytes()) == 8
    assert [individual.fitness.values for individual in population] == list(map(toolbox.evaluate, population))


def test_a_registered_map_keeps_its_arguments(toolbox):
    def ordered(function, items, *, chunksize, timeout=None):
        seen.append((chunksize, timeout))
        return map(function, items)

    seen = []
    toolbox.register("map", ordered, chunksize=3)
    assert toolbox.map(pow, [2, 3], [5, 2], timeout=1) == [32, 9]
    evolve(toolbox.population(n=3), toolbox, cxpb=1, mutpb=1, ngen=0)
    assert seen == [(3, 1), (3, None)]


@pytest.mark.parametrize("max_evals", [None, 40])
def test_the_trials_of_refine_do_not_depend_on_how_they_are_shared(max_evals):
    search = Search(ngen=1, penalties=PENALTIES, max_evals=max_evals)
    alone = generate_quietly(search=search)
    reference.assert_same_benchmark(generate_quietly(search=search.replace(map=Wire())), alone)
    with ThreadPoolExecutor(3) as pool:
        reference.assert_same_benchmark(generate_quietly(search=search.replace(map=pool.map)), alone)


def test_four_workers_would_share_the_evaluations_of_a_tuned_search():
    calls, longest = [], []

    def ordered(function, items):
        results, counts = [], []
        for item in items:
            calls.clear()
            results.append(function(item))
            counts.append(len(calls))
        longest.append(max(sum(counts[worker::4]) for worker in range(4)))
        return results

    def configure(toolbox):
        own = toolbox.evaluate
        toolbox.register("evaluate", lambda individual: calls.append(1) or own(individual))

    n_evals = generate_quietly(search=Search(ngen=1, configure=configure, map=ordered)).report["effort"]["evaluations"]
    assert 3.3 < n_evals / sum(longest) <= 4


def test_a_refine_of_the_users_goes_through_the_map_as_one_task():
    def refine(individual):
        inside.append(bool(mapping))
        return (individual,)

    def ordered(function, items):
        mapping.append(True)
        results = list(map(function, items))
        mapping.pop()
        return results

    inside, mapping = [], []
    generate_quietly(search=Search(ngen=1, map=ordered, configure=lambda toolbox: toolbox.register("refine", refine)))
    assert inside == [True]


def test_a_closure_over_the_toolbox_travels_without_its_map(toolbox):
    lock, wire = threading.Lock(), Wire()
    toolbox.register("map", lambda function, items: lock and wire(function, items))
    toolbox.register("evaluate", lambda individual: (toolbox.labels(individual).sum(),))
    population = toolbox.population(n=3)
    assert toolbox.map(toolbox.evaluate, population) == list(map(toolbox.evaluate, population))


class NeedsTwoError(Exception):
    def __init__(self, first, second):
        super().__init__(f"{first} and {second}")


def raises_what_does_not_unpickle(individual):
    raise NeedsTwoError("this", "that")


class Unloadable:
    def __call__(self, individual):
        return (1,)

    def __reduce__(self):
        return int, ("nothing",)


@LOOPS
@pytest.mark.parametrize(
    ("evaluate", "kind", "words"),
    [
        (lambda individual: 1 / 0, ZeroDivisionError, "(?s)On a worker.*in <lambda>"),
        (lambda individual: sys.exit(3), SystemExit, "3"),
        (raises_what_does_not_unpickle, RuntimeError, "NeedsTwoError: this and that"),
        (partial(lambda lock, individual: (1,), threading.Lock()), ValueError, "evaluate cannot be pickled.*lock"),
        (lambda individual: (threading.Lock(),), ValueError, "the result of evaluate cannot be pickled"),
        (Unloadable(), ValueError, "evaluate cannot be loaded"),
    ],
)
def test_a_failure_comes_back_as_data_and_is_raised_here(toolbox, loop, evaluate, kind, words):
    def carry(function, items):
        try:
            return list(Wire()(function, items))
        except BaseException as error:
            pytest.fail(f"the map met {error!r}")

    toolbox.register("map", carry)
    toolbox.register("evaluate", evaluate)
    with pytest.raises(kind, match=words):
        loop(toolbox.population(n=3), toolbox, cxpb=1, mutpb=1, ngen=0)


def test_a_scripts_function_that_uses_a_lock_travels_by_name(toolbox, monkeypatch):
    script = types.ModuleType("__main__")
    monkeypatch.setitem(sys.modules, "__main__", script)
    exec("import threading\nlock = threading.Lock()\ndef locked(item): return lock.locked()", vars(script))
    assert toolbox.map(script.locked, [0]) == [False]


def test_a_map_may_lose_the_order_but_no_result(toolbox):
    toolbox.register("map", lambda function, items: map(function, items[::-1]))
    assert toolbox.map(abs, range(0, -50, -1)) == list(range(50))
    toolbox.register("map", lambda function, items: map(function, items[1:]))
    with pytest.raises(ValueError, match="one result for each"):
        evolve(toolbox.population(n=5), toolbox, cxpb=1, mutpb=1, ngen=0)
