import random
import signal
import subprocess
import sys
from argparse import Namespace
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import reference
import scipy.stats
from deap import tools
from reference import generate_quietly

from deap_mlgen import Search, evolve, generate, make_toolbox, operators

SAMPLES = Path(__file__).parents[1] / "samples"


def mutate_and_age(individual, new_region):
    individual.age = getattr(individual, "age", 0) + np.random.random()
    return operators.mut_mixed(individual, new_region)


def run(X, seed=0, **options):
    """Run `evolve` with everything that a checkpoint must keep."""
    random.seed(seed)
    np.random.seed(seed)
    toolbox = make_toolbox(X, 6, cardinality=2, dependency=options.pop("dependency", 0.3))
    toolbox.register("mutate", mutate_and_age, new_region=toolbox.region)
    stats = tools.MultiStatistics(loss=tools.Statistics(lambda individual: individual.fitness.values))
    stats.register("mean", np.mean)
    famous, options = tools.HallOfFame(5), {"ngen": 8, "cxpb": 0.8, "mutpb": 0.8, **options}
    population, logbook = evolve(toolbox.population(n=10), toolbox, stats=stats, halloffame=famous, **options)
    individuals = [(each, each.fitness.values, getattr(each, "age", None)) for each in [*population, *famous]]
    return individuals, logbook, dict(logbook.chapters), random.getstate()


def dies_at_call(number):
    calls = iter(range(10**6))

    def callback(*_):
        if next(calls) == number:
            raise KeyboardInterrupt

    return callback


@pytest.mark.parametrize("generation", [1, 4, 8])
def test_an_interrupted_run_resumes_from_the_file_and_not_from_its_seed(X, tmp_path, generation):
    with pytest.raises(KeyboardInterrupt):
        run(X, checkpoint=tmp_path / "c", callback=dies_at_call(generation))
    assert run(X, seed=99, checkpoint=tmp_path / "c") == run(X)


def test_a_finished_run_can_be_repeated_or_extended_but_not_shortened(X, tmp_path):
    assert run(X, checkpoint=tmp_path / "c") == run(X, seed=99, checkpoint=tmp_path / "c")
    assert run(X, seed=99, ngen=12, checkpoint=tmp_path / "c") == run(X, ngen=12)
    with pytest.raises(ValueError, match=r"generation 12, past ngen \(8\)"):
        run(X, checkpoint=tmp_path / "c")


def test_a_run_that_its_callback_ended_goes_on_only_without_that_callback(X, tmp_path):
    options = {"checkpoint": tmp_path / "c", "callback": lambda generation, *_: generation == 3}
    assert run(X, **options) == run(X, seed=99, **options)
    assert run(X, seed=99, checkpoint=tmp_path / "c") == run(X)


def test_evolve_refuses_a_checkpoint_of_other_inputs_targets_or_rates(X, tmp_path):
    run(X, checkpoint=tmp_path / "c")
    for inputs, change in ((1 - X, {}), (X, {"dependency": 0.2}), (X, {"cxpb": 0.5})):
        with pytest.raises(ValueError, match="made with other settings"):
            run(inputs, checkpoint=tmp_path / "c", **change)


@pytest.mark.parametrize(
    ("arguments", "settings"),
    [
        ({"conditional": True}, {"recipe": "paper", "ngen": 2, "population_size": 10}),
        ({"conditional": True, "fit": "splits"}, {"max_evals": 3000}),
        ({"allow_unlabeled": False, "cardinality": 1.1, "n_faces": 1, "fit": "splits", "n_train": 6000}, {}),
        ({"conditional": True, "n_labels": 4}, {}),
    ],
)
def test_generate_resumes_from_every_generation_of_every_run(tmp_path, arguments, settings):
    whole = generate_quietly(search=Search(**settings), **arguments)
    assert whole.logbook[-1]["run"] > 0
    for number in range(1, min(len(whole.logbook), 5)):
        path, resumed_at = tmp_path / str(number), []
        with pytest.raises(KeyboardInterrupt):
            generate_quietly(search=Search(checkpoint=path, callback=dies_at_call(number), **settings), **arguments)
        search = Search(
            checkpoint=path, callback=lambda generation, *_, seen=resumed_at: seen.append(generation), **settings
        )
        reference.assert_same_benchmark(generate_quietly(search=search, random_state=None, **arguments), whole)
        assert resumed_at == whole.logbook.select("gen")[number:]


KILLED = """
import os, signal, sys
from deap_mlgen import Search, generate
def callback(generation, *_):
    if generation == 2:
        os.kill(os.getpid(), signal.SIGKILL)
search = Search(ngen=3, tolerance=None, checkpoint=sys.argv[1], callback=callback)
generate(8, cardinality=2.5, dependency=0.3, fit="splits", search=search, random_state=0)
"""


def test_a_killed_process_resumes_to_the_very_same_result(tmp_path):
    command = [sys.executable, "-c", KILLED, tmp_path / "c"]
    assert subprocess.run(command, cwd=tmp_path).returncode == -signal.SIGKILL
    assert (tmp_path / "c").exists()
    resumed = generate_quietly(search=Search(ngen=3, tolerance=None, checkpoint=tmp_path / "c"), fit="splits")
    whole = generate_quietly(search=Search(ngen=3, tolerance=None), fit="splits")
    reference.assert_same_benchmark(resumed, whole)


@pytest.mark.parametrize(
    ("arguments", "settings", "words"),
    [
        ({"cardinality": 3}, {}, "cardinality was 2.5 and is now 3.0"),
        ({"random_state": 1}, {}, "seed was 0 and is now 1"),
        ({}, {"mutpb": 0.1}, "mutpb was"),
        ({}, {"penalties": {}}, "penalties was"),
        ({}, {"configure": lambda toolbox: toolbox.register("mate", tools.cxTwoPoint)}, "mate was .* cxTwoPoint"),
    ],
)
def test_generate_refuses_a_checkpoint_with_other_settings_and_leaves_it(tmp_path, arguments, settings, words):
    common = {"recipe": "paper", "ngen": 1, "population_size": 5, "checkpoint": tmp_path / "c"}
    generate_quietly(search=Search(**common))
    before = (tmp_path / "c").read_bytes()
    with pytest.raises(ValueError, match=words):
        generate_quietly(search=Search(**common, **settings), **arguments)
    assert (tmp_path / "c").read_bytes() == before


def test_vary_resumes_only_from_the_benchmark_that_it_began_with(tmp_path):
    first, second = (generate(6, cardinality=2, dependency=0.2, random_state=seed) for seed in range(2))
    arguments = {"cardinality": 1.5, "random_state": 5, "search": Search(checkpoint=tmp_path / "run.npz")}
    assert first.vary(**arguments).hypothesis == first.vary(**arguments).hypothesis
    with pytest.raises(ValueError, match="the hypothesis that is varied was"):
        second.vary(**arguments)


def test_a_foreign_or_truncated_checkpoint_is_refused_and_kept(X, tmp_path):
    run(X, checkpoint=tmp_path / "c")
    with pytest.raises(ValueError, match="written by evolve"):
        generate_quietly(search=Search(checkpoint=tmp_path / "c"))
    contents = {
        "truncated": (tmp_path / "c").read_bytes()[:-30],
        "not a .npz": b"my notes",
        "it is a deap-mlgen benchmark": (SAMPLES / "benchmark-v1.npz").read_bytes(),
    }
    for words, content in contents.items():
        (tmp_path / "c").write_bytes(content)
        with pytest.raises(ValueError, match=words):
            run(X, checkpoint=tmp_path / "c")
        assert (tmp_path / "c").read_bytes() == content


def penalty_on(label):
    return lambda Y: Y[:, label].mean()


@dataclass(frozen=True)
class Replicate:
    sigma: float

    def __call__(self, individual):
        return operators.mut_near_replica(individual, self.sigma)


class Unfrozen:
    def __init__(self, sigma):
        self.sigma = sigma

    def __call__(self, individual):
        return operators.mut_near_replica(individual, self.sigma)

    def mutate(self, individual):
        return self(individual)


def replicate(sigma):
    return lambda individual: operators.mut_near_replica(individual, sigma)


def through(inner):
    return lambda individual: inner(individual)


def reading(options):
    return lambda individual: operators.mut_near_replica(individual, options.sigma)


def from_globals(sigma):
    names = {"SIGMA": sigma, "operators": operators, "__name__": "script"}
    exec("def helper(): return [SIGMA for _ in 'a'][0]", names)
    return eval("lambda individual: operators.mut_near_replica(individual, helper())", names)


@pytest.mark.parametrize(
    "make_mutation",
    [
        replicate,
        Replicate,
        Unfrozen,
        from_globals,
        lambda value: Unfrozen(value).mutate,
        lambda value: through(replicate(value)),
        lambda value: through(partial(through(Unfrozen(value)))),
        lambda value: reading(Namespace(sigma=value, started=random.SystemRandom().random())),
        lambda value: lambda individual, sigma=value: operators.mut_near_replica(individual, sigma),
        lambda value: (lambda table: lambda each: replicate(table["sigma"][0])(each))({"sigma": np.array([value])}),
    ],
)
def test_a_value_that_an_operator_captures_is_compared_too(tmp_path, make_mutation):
    def run_with(value):
        search = Search("paper", ngen=1, population_size=5, checkpoint=tmp_path / "c")
        generate_quietly(search=search.replace(configure=lambda own: own.register("mutate", make_mutation(value))))

    run_with(1)
    run_with(1)
    with pytest.raises(ValueError, match="other settings: mutate"):
        run_with(2)


def test_a_value_that_a_penalty_captures_is_named(tmp_path):
    search = Search("paper", ngen=1, population_size=5, checkpoint=tmp_path / "c")
    generate_quietly(search=search.replace(penalties={penalty_on(1): 1}))
    with pytest.raises(ValueError, match="label was 1 and is now 2"):
        generate_quietly(search=search.replace(penalties={penalty_on(2): 1}))


def test_a_change_that_only_the_loss_shows_is_noticed(tmp_path):
    (tmp_path / "weight").write_text("1")
    penalties = {(lambda Y: float((tmp_path / "weight").read_text())): 1}
    search = Search("paper", ngen=1, population_size=5, penalties=penalties, checkpoint=tmp_path / "c")
    generate_quietly(search=search)
    (tmp_path / "weight").write_text("2")
    with pytest.raises(ValueError, match="a loss was"):
        generate_quietly(search=search)


def test_an_operator_that_keeps_a_tally_resumes(tmp_path):
    calls, state = [], {"count": 0, "sigma": 0.1}

    def mutate(individual):
        calls.append(len(calls))
        state["count"] += 1
        return operators.mut_near_replica(individual, state["sigma"])

    search = Search("paper", ngen=4, population_size=6, configure=lambda own: own.register("mutate", mutate))
    stored = search.replace(checkpoint=tmp_path / "c")
    with pytest.raises(KeyboardInterrupt):
        generate_quietly(search=stored.replace(callback=dies_at_call(7)), conditional=True)
    resumed = generate_quietly(search=stored, conditional=True)
    reference.assert_same_benchmark(resumed, generate_quietly(search=search, conditional=True))
    state["sigma"] = 0.2
    with pytest.raises(ValueError, match=r"'sigma' was 0.1 and is now 0.2"):
        generate_quietly(search=stored, conditional=True)


def test_a_random_penalty_resumes(tmp_path):
    search = Search("paper", ngen=4, population_size=5, penalties={(lambda Y: random.random()): 1})
    generate_quietly(search=search.replace(ngen=2, checkpoint=tmp_path / "c"))
    resumed = generate_quietly(search=search.replace(checkpoint=tmp_path / "c"))
    reference.assert_same_benchmark(resumed, generate_quietly(search=search))


def test_other_inputs_are_noticed_when_evaluate_is_swapped(X, tmp_path):
    def run_on(inputs):
        toolbox = make_toolbox(inputs, 6, cardinality=2, dependency=0.3)
        toolbox.register("evaluate", lambda individual: (1,))
        evolve(toolbox.population(n=4), toolbox, ngen=1, cxpb=1, mutpb=1, checkpoint=tmp_path / "c")

    run_on(X)
    with pytest.raises(ValueError, match="other settings"):
        run_on(1 - X)


def test_a_toolbox_that_changes_during_the_run_cannot_be_checkpointed(X, tmp_path):
    toolbox = make_toolbox(X, 6, cardinality=2, dependency=0.3)
    options = {"checkpoint": tmp_path / "c", "callback": lambda *_: toolbox.register("mate", tools.cxTwoPoint)}
    with pytest.raises(ValueError, match="cannot change its toolbox"):
        evolve(toolbox.population(n=4), toolbox, ngen=1, cxpb=1, mutpb=1, **options)


class Step:
    __slots__ = ("sigma",)

    def __init__(self, sigma):
        self.sigma = sigma

    def mutate(self, individual):
        return operators.mut_near_replica(individual, self.sigma)


def drawn_step(sigma):
    sigmas = scipy.stats.uniform(sigma, 0.001)
    return lambda individual: operators.mut_near_replica(individual, sigmas.rvs())


def decaying_step(sigma):
    def mutate(individual):
        nonlocal sigma
        sigma *= 0.99
        return operators.mut_near_replica(individual, sigma)

    return mutate


@pytest.mark.parametrize("new_mutation", [lambda sigma: Step(sigma).mutate, drawn_step, decaying_step])
def test_a_step_size_is_compared_wherever_it_is_kept(new_mutation, tmp_path):
    def run(sigma):
        def configure(toolbox):
            toolbox.register("mutate", new_mutation(sigma))

        search = Search("paper", ngen=2, population_size=4, configure=configure, checkpoint=tmp_path / "c.npz")
        return reference.generate_quietly(search=search).hypothesis

    assert run(0.01) == run(0.01)
    with pytest.raises(ValueError, match=r"0\.01.*0\.9"):
        run(0.9)
