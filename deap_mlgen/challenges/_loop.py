"""The generational loop for a fitness that is costly and noisy.

A whole generation is scored on the same new rows, and the next on others. Elites are scored again each time, and keep
their mean, or else the search would fit the luck of one sample.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import IntEnum
from functools import partial
from typing import Any

from deap import algorithms, base, tools

from .._common.random import Stream, draw_seed, seeded_globals, stream
from ..evolution import Checkpoint, call_refine, describe_toolbox, is_true, set_fitness
from ..generator import SEARCHING, LossStatistics, Search
from ..hypothesis import CompiledShape
from ._scoring import all_failed, failure_of

_N_RACERS, _RACE_ROUNDS, _MOST_RACE_SHARE = 4, 3, 8


class Use(IntEnum):
    """The independent uses of a challenge's seed."""

    BREEDING = 0
    REFINING = 1
    SCORING = 2
    RACE = 3
    FINAL = 4
    CONFIRMATION = 5
    WATCHING = 6
    TWIN = 7


def seed_for(seed: int, use: Use, *numbers: int) -> int:
    return int(stream(seed, Stream.LEARNER, use, 0, *numbers).integers(2**63))


@contextmanager
def drawing(seed: int) -> Iterator[None]:
    """Borrow the global generators. They are never held across a `map`, whose workers may be threads."""
    with SEARCHING, seeded_globals(seed):
        yield


class Loop:
    def __init__(self, toolbox: base.Toolbox, search: Search, seed: int, watch: Callable[..., object]) -> None:
        self._toolbox, self._search, self._seed, self._watch = toolbox, search, seed, watch
        self._statistics, self.logbook = LossStatistics(search.stats), tools.Logbook()
        self.logbook.header = ["gen", "nevals", "nmoves", "failures", *self._statistics.fields]

    def run(self, checkpoint: Checkpoint | None, *, races: bool) -> list[Any]:
        """Return the last generation, with the best first. In a race, its best few are scored on further draws."""
        search, toolbox, logbook = self._search, self._toolbox, self.logbook
        budget = math.inf if search.max_evals is None else search.max_evals
        n_racers = min(_N_RACERS, search.population_size)
        spare = min(budget / _MOST_RACE_SHARE, budget - search.population_size)
        n_rounds = int(min(_RACE_ROUNDS, spare / n_racers)) if races else 0
        with drawing(seed_for(self._seed, Use.BREEDING)):
            population = list(toolbox.population(n=search.population_size))
            is_ended = checkpoint is not None and checkpoint.resume(
                describe_toolbox(toolbox),
                search.ngen,
                population,
                None,
                logbook,
                lambda individual: toolbox.evaluate(individual.copy()),  # which must not count as a draw of its own
                lambda: self._is_interrupted(population),
            )
        for generation in range(len(logbook), search.ngen + 1):
            left = budget - n_rounds * n_racers - sum(logbook.select("nevals"))
            if is_ended or (generation and (left < len(population) or self._is_finished(population))):
                break
            population = self._bred(population, generation) if generation else population
            population = self._scored(population, Use.SCORING, generation)
            self._record(population, population)
            is_ended = self._is_interrupted(population)
            if checkpoint is not None:
                with drawing(self._seed):
                    checkpoint.save(population, None, logbook, interrupted=is_ended)
        population = tools.selBest(population, len(population))
        for number in range(0 if self._is_finished(population) else n_rounds):
            racers = self._scored(population[:n_racers], Use.RACE, number)
            population = tools.selBest(racers + population[n_racers:], len(population))
            self._record(racers, population)
        return population

    def _bred(self, population: list[Any], generation: int) -> list[Any]:
        search, toolbox = self._search, self._toolbox
        with drawing(seed_for(self._seed, Use.BREEDING, generation)):
            parents = list(toolbox.select(population, n_parents := len(population) - search.n_elites))
            if len(parents) != n_parents:
                raise ValueError(f"select must return the {n_parents} individuals asked for, got {len(parents)}")
            offspring = algorithms.varAnd(parents, toolbox, search.cxpb, search.mutpb)
        return tools.selBest(population, search.n_elites) + offspring

    def _scored(self, individuals: list[Any], use: Use, number: int) -> list[Any]:
        toolbox, seed = self._toolbox, self._seed
        task = partial(_refine_and_score, toolbox.refine, toolbox.evaluate, seed_for(seed, use, number))
        seeds = [seed_for(seed, Use.REFINING, number, place) for place in range(len(individuals))]
        return list(toolbox.map(task, individuals, seeds))

    def _record(self, scored: list[Any], population: list[Any]) -> None:
        failures = list(filter(None, map(failure_of, scored)))
        if len(failures) == len(population) and not self.logbook:
            raise all_failed(failures[-1], f"all {len(failures)} candidates")
        self.logbook.record(
            gen=len(self.logbook),
            nevals=len(scored),
            nmoves=sum(vars(each).pop("n_moves", 0) for each in scored),
            failures=len(failures),
            **self._statistics.compile([each for each in population if not failure_of(each)] or population),
        )

    def _is_finished(self, population: list[Any]) -> bool:
        return self._search.tolerance is not None and bool(self._toolbox.stop(tools.selBest(population, 1)[0]))

    def _is_interrupted(self, population: list[Any]) -> bool:
        with drawing(seed_for(self._seed, Use.WATCHING, len(self.logbook))):
            return is_true(self._watch(len(self.logbook) - 1, population, self.logbook))


def _refine_and_score(refine: Any, evaluate: Any, rows_seed: int, individual: Any, seed: int) -> Any:
    individual = individual.copy()
    if not individual.fitness.valid:
        with drawing(seed):
            individual = call_refine(refine, individual, draw_seed())
        # As a checkpoint would give them back, bit for bit, since their checksum decides which draws are their own.
        individual[:] = [
            each._checked(each._matrix) if isinstance(each, CompiledShape) else each for each in individual
        ]
    with drawing(rows_seed):
        set_fitness(individual, evaluate(individual))
    return individual
