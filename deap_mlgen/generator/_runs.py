"""The runs of `evolve`, or of a user's algorithm, that make up one search. They share its budget and its logbook."""

import copy
import math
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from deap import base, tools

from .._common.random import Stream, resolve_seed, seeded_globals
from ..evolution import (
    Budget,
    Callback,
    Checkpoint,
    Objective,
    Style,
    build_toolbox,
    charged,
    counting,
    describe,
    evolve,
    is_finished,
    is_true,
    refines,
    run_algorithm,
    spent_evaluations,
    unwrap,
)
from ..hypothesis import Shape
from ._progress import progress_bar
from ._request import Request
from ._search import Search, recipe_of, settings_of

# A search borrows the global `random`, so two threads that searched at once would draw each other's numbers.
SEARCHING = threading.RLock()
_OUR_FIELDS, _PREFIX = ("run", "stage", "gen", "nevals", "nmoves", "min", "avg", "max"), "stats_"


class Runs:
    def __init__(
        self, search: Search, style: Style, n_stages: int, seed: int, checkpoint: Checkpoint | None, progress: bool
    ) -> None:
        self.logbook = tools.Logbook()
        self.operators: dict[str, str] = {}  # those that `configure` swapped
        self._search, self._style, self._n_stages, self._seed = search, style, n_stages, seed
        self._checkpoint, self._progress, self._statistics = checkpoint, progress, LossStatistics(search.stats)
        self._n_runs = 0
        self._ended = False  # by the callback

    def may_go_on(self, stage: int) -> bool:
        return not self._ended and self._budget(stage) >= self._search.population_size

    def run(
        self, stage: int, objective: Objective, start: Sequence[Shape] | None = None, *, repairing: bool = False
    ) -> list[Shape]:
        """Return the best shapes of one run. A repair is one generation, with `refine` as its only operator."""
        search = self._search
        with seeded_globals(self._seed, Stream.SEARCH, self._n_runs), counting(None):
            toolbox = self._toolbox(objective, repairing)
            if start is not None and search.algorithm is not None:
                toolbox.register("individual", _starting_from, toolbox.individual, start)
            stop = None if search.tolerance is None else toolbox.stop
            if search.algorithm is None:
                best, logbook = self._evolve(stage, objective, toolbox, start, stop, repairing)
            else:
                stop = stop and copy.copy(toolbox).stop  # the algorithm may register other things, such as a decoder
                budget = Budget(self._budget(stage), tracking=True, moves_count=search.max_evals is not None)
                with self._watching(stage, None, repairing) as watch:
                    best, logbook = run_algorithm(
                        search.algorithm, toolbox, budget, stats=self._statistics, stop=stop, callback=watch
                    )
        self.logbook.header = ["run", "stage", *logbook.header]
        for place, record in enumerate(logbook):
            self.logbook.record(run=self._n_runs, stage=stage, **record)
            for name, chapter in logbook.chapters.items():
                users = {key.removeprefix(_PREFIX): value for key, value in chapter[place].items() if key not in record}
                self.logbook.chapters[name].record(**{"run": self._n_runs, "gen": record["gen"]} | users)
        self._n_runs += 1
        return objective.ties.apply(best)

    def _evolve(
        self, stage: int, objective: Objective, toolbox: base.Toolbox, start: Any, stop: Any, repairing: bool
    ) -> tuple[list[Shape], tools.Logbook]:
        search, best = self._search, tools.HallOfFame(1)
        # Other swaps leave the schedule alone, or a comparison of operators would measure the schedule.
        own_loss = unwrap(toolbox.evaluate) is objective and unwrap(toolbox.stop) is is_finished
        ngen = self._generations(stage, objective, repairing, own_loss and refines(toolbox))
        budget = None if search.max_evals is None else int(self._budget(stage))
        with charged(budget and budget - search.population_size) as first:  # an initialiser may evaluate too
            population = list(toolbox.population(n=search.population_size))
        if first.ended:
            raise ValueError(f"max_evals leaves {budget} evaluations, too few to make the first population")
        for individual in population if start is not None else ():
            individual[:] = start
        with self._watching(stage, ngen, repairing) as watch:
            _, logbook = evolve(
                population,
                toolbox,
                ngen=ngen,
                cxpb=0 if repairing else search.cxpb,
                mutpb=0 if repairing else search.mutpb,
                n_elites=search.n_elites,
                stats=self._statistics,
                halloffame=best,
                max_evals=budget and budget - first.n_evals - first.n_moves,
                callback=watch,
                checkpoint=self._checkpoint,
                stop=stop,
            )
        logbook[0]["nevals"] += first.n_evals
        logbook[0]["nmoves"] += first.n_moves
        return best[0], logbook

    def _budget(self, stage: int) -> float:
        """Return the stage's even share of the evaluations that are left."""
        search = self._search
        if search.max_evals is not None:
            return (search.max_evals - spent_evaluations(self.logbook)) // (self._n_stages - stage)
        if search.algorithm is None:
            return math.inf
        return max(search.population_size * max(search.ngen, 1) // self._n_stages, 1)

    def _generations(self, stage: int, objective: Objective, repairing: bool, own_loss: bool) -> int:
        search = self._search
        if self._ended:
            return 0
        plain = search.refine and search.tolerance and own_loss and objective.is_compiled
        if self._checkpoint is not None and self._checkpoint.next_run_generation() > 1:
            plain = False  # a stored run that went further goes on as it began
        # A joint last stage makes up for an earlier one's miss, which may be unavoidable. A twin's error seldom
        # reaches the tolerance, and one long pass of `refine` does more for it than several.
        is_brief = recipe_of(search).joint_stages and (objective.open_ended or stage < self._n_stages - 1)
        return min(search.ngen, 1) if repairing or (plain and is_brief) else search.ngen

    def _toolbox(self, objective: Objective, repairing: bool) -> base.Toolbox:
        toolbox = build_toolbox(objective, self._style, refine=self._search.refine)
        if repairing:
            toolbox.register("refine", toolbox.refine, explore=False)
        if self._search.map is not None:
            toolbox.register("map", self._search.map)
        swapped = apply_configure(self._search, toolbox)
        if not self._n_runs:
            self.operators = swapped
        return toolbox

    @contextmanager
    def _watching(self, stage: int, ngen: int | None, repairing: bool) -> Iterator[Callback]:
        """Yield the callback for one run: the user's, behind a progress bar if one was asked for."""
        title = "repairing" if repairing else "searching"
        title += f" stage {stage + 1} of {self._n_stages}" if self._n_stages > 1 else ""
        with progress_bar(title, ngen, shown=self._progress) as advance:

            def watch(generation: int, population: list[Any], logbook: tools.Logbook) -> bool:
                advance(generation, logbook[-1]["min"])
                if self._search.callback is not None:
                    self._ended |= is_true(self._search.callback(generation, population, logbook))
                return self._ended

            yield watch


def open_checkpoint(request: Request, search: Search, random_state: Any, **more: Any) -> tuple[int, Checkpoint | None]:
    """Return the seed, which an existing checkpoint supplies if the user did not, and the checkpoint."""
    if search.checkpoint is None:
        return resolve_seed(random_state), None
    checkpoint = Checkpoint(search.checkpoint)
    seed = resolve_seed(checkpoint.job.get("seed") if random_state is None else random_state)
    # A longer run passes through the same generations, and each run compares the operators that `configure` leaves.
    binding = {name: value for name, value in settings_of(search).items() if name not in ("ngen", "configure")}
    checkpoint.claim({**request.as_json(), **binding, **more, "seed": seed})
    return seed, checkpoint


def apply_configure(search: Search, toolbox: base.Toolbox) -> dict[str, str]:
    """Let the user's `configure` change the toolbox. Return a description of each alias that it swapped."""
    own = dict(vars(toolbox))
    if search.configure is not None:
        returned = search.configure(toolbox)
        if isinstance(returned, base.Toolbox) and returned is not toolbox:
            raise ValueError("configure must change the toolbox that it is given, and not return another")
    return {
        alias: describe(now) for alias, now in vars(toolbox).items() if now is not own.get(alias) and alias != "map"
    }


def _starting_from(new_individual: Any, start: Sequence[Shape]) -> Any:
    individual = new_individual()
    individual[:] = start
    return individual


class LossStatistics:
    """The least, mean and greatest loss, and then the user's. One of theirs that has a name of ours gains a prefix."""

    def __init__(self, users: Any) -> None:
        self._users = users
        self.fields = [*_OUR_FIELDS[-3:], *map(_free_name, getattr(users, "fields", ()))]

    def compile(self, population: list[Any]) -> dict[str, Any]:
        losses = [individual.fitness.values[0] for individual in population]
        users = {} if self._users is None else self._users.compile(population)
        ours = {"min": min(losses), "avg": sum(losses) / len(losses), "max": max(losses)}
        return ours | _with_free_names(users)


def _with_free_names(record: dict[str, Any]) -> dict[str, Any]:
    """DEAP copies our fields into each chapter, where they would overwrite the user's too."""
    return {
        _free_name(name): _with_free_names(each) if isinstance(each, dict) else each for name, each in record.items()
    }


def _free_name(name: str) -> str:
    return _PREFIX + name if name in _OUR_FIELDS else name
