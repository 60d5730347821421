"""The one runner: the runs of `evolve`, or of a user's algorithm, that make up a search."""

import copy
import math
import re
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any

from deap import base, tools

from .._common.random import RandomState, resolve_seed, seeded_globals
from ..evolution import (
    Budget,
    Callback,
    Checkpoint,
    Objective,
    Style,
    apply_configure,
    build_toolbox,
    charged,
    counting,
    describe,
    evolve,
    is_finished,
    is_noisy,
    is_true,
    refines,
    run_algorithm,
    spent_evaluations,
    unwrap,
)
from ..hypothesis import Hypothesis, Shape, checksum
from ._search import Search, recipe_of, settings_of
from ._settings import Settings, fill_settings

# A search borrows the global `random`, so two threads that searched at once would draw each other's numbers.
SEARCHING = threading.RLock()
SLOW_LABELS = 1_000  # with more, a pass of `refine` takes minutes, so a miss is reported and not tried again
_OUR_FIELDS = ("run", "stage", "gen", "nevals", "nmoves", "min", "avg", "max")
_PREFIX = "stats_"


class Runs:
    """They share the search's budget, its logbook and its checkpoint."""

    def __init__(
        self, search: Search, style: Style, n_stages: int, seed: int, checkpoint: Checkpoint | None, progress: bool
    ) -> None:
        self.logbook = tools.Logbook()
        self.operators: dict[str, str] = {}  # those that `configure` swapped
        self._search, self._style, self._n_stages, self._seed = search, style, n_stages, seed
        self._checkpoint, self._progress, self._statistics = checkpoint, progress, _LossStatistics(search.stats)
        self._n_runs = 0
        self._ended = False  # by the callback

    def may_go_on(self, stage: int) -> bool:
        return not self._ended and self._budget(stage) >= self._search.population_size

    def run(
        self, stage: int, objective: Objective, start: Sequence[Shape] | None = None, *, repairing: bool = False
    ) -> list[Shape]:
        """Return the best shapes of one run. A repair is one generation, with `refine` as its only operator."""
        toolbox = build_toolbox(objective, self._style, refine=self._search.refine)
        if repairing:
            toolbox.register("refine", toolbox.refine, explore=False)
        return objective.tied(self.run_on(toolbox, stage, start, repairing)[0])

    def run_on(
        self, toolbox: base.Toolbox, stage: int = 0, start: Sequence[Shape] | None = None, repairing: bool = False
    ) -> list[Hypothesis]:
        """Let the user configure the toolbox, and run it. Return the best, and under noise then the runners-up."""
        search = self._search
        with SEARCHING, seeded_globals(self._seed, "search", self._n_runs), counting(None):
            self._configure(toolbox)
            # An algorithm may register other things later, such as a decoder.
            stop = None if search.tolerance is None else copy.copy(toolbox).stop
            ngen = None if search.algorithm else self._generations(toolbox, stage, repairing)
            with self._watching(stage, ngen, repairing) as watch:
                shared: dict[str, Any] = {"stats": self._statistics, "stop": stop, "callback": watch}
                if search.algorithm is None:
                    ranked, logbook = self._evolve(toolbox, stage, start, repairing, ngen=ngen, **shared)
                else:
                    if start:
                        toolbox.register("individual", _starting_from, toolbox.individual, start)
                    budget = Budget(self._budget(stage), tracking=True, moves_count=search.max_evals is not None)
                    ranked, logbook = run_algorithm(search.algorithm, toolbox, budget, **shared)
        self._log(logbook, stage)
        self._n_runs += 1
        return ranked

    def _configure(self, toolbox: base.Toolbox) -> None:
        search = self._search
        if search.map is not None:
            toolbox.register("map", search.map)
        own = dict(vars(toolbox))
        apply_configure(search.configure, toolbox)
        if not self._n_runs:
            swapped = [alias for alias, now in vars(toolbox).items() if now is not own.get(alias) and alias != "map"]
            self.operators = {alias: describe(getattr(toolbox, alias)) for alias in swapped}

    def _evolve(
        self, toolbox: base.Toolbox, stage: int, start: Sequence[Shape] | None, repairing: bool, **options: Any
    ) -> tuple[list[Hypothesis], tools.Logbook]:
        search, budget, best = self._search, self._budget(stage), tools.HallOfFame(1)
        with charged(budget - search.population_size) as first:  # an initialiser may evaluate too
            population = list(toolbox.population(n=1 if start else search.population_size))
        if first.ended:
            raise ValueError(f"max_evals leaves {budget} evaluations, too few to make the first population")
        if start:
            population[0][:] = start
            population = [toolbox.clone(population[0]) for _ in range(search.population_size)]
        _, logbook = evolve(
            population,
            toolbox,
            cxpb=0 if repairing else search.cxpb,
            mutpb=0 if repairing else search.mutpb,
            n_elites=search.n_elites,
            halloffame=best,
            max_evals=search.max_evals and int(budget) - first.n_evals - first.n_moves,
            checkpoint=self._checkpoint,
            **options,
        )
        logbook[0]["nevals"] += first.n_evals
        logbook[0]["nmoves"] += first.n_moves
        return population if is_noisy(toolbox) else list(best), logbook

    def _budget(self, stage: int) -> float:
        """Return the stage's even share of the evaluations that are left."""
        search = self._search
        if search.max_evals is not None:
            return (search.max_evals - spent_evaluations(self.logbook)) // (self._n_stages - stage)
        if search.algorithm is None:
            return math.inf
        return max(search.population_size * max(search.ngen, 1) // self._n_stages, 1)

    def _generations(self, toolbox: base.Toolbox, stage: int, repairing: bool) -> int:
        search = self._search
        objective: Any = unwrap(toolbox.evaluate)
        if self._ended:
            return 0
        # Other swaps leave the schedule alone, or a comparison of operators would measure the schedule.
        own_loss = isinstance(objective, Objective) and objective.is_compiled and unwrap(toolbox.stop) is is_finished
        is_plain = own_loss and search.refine and refines(toolbox) and search.tolerance
        # A joint last stage makes up for an earlier one's miss, which may be unavoidable. A twin's error seldom
        # reaches the tolerance, and one long pass of `refine` does more for it than several.
        is_brief = is_plain and recipe_of(search).joint_stages
        is_brief = is_brief and (objective.open_ended or stage < self._n_stages - 1 or objective.n_labels > SLOW_LABELS)
        return min(search.ngen, 1) if repairing or is_brief else search.ngen

    @contextmanager
    def _watching(self, stage: int, ngen: int | None, repairing: bool) -> Iterator[Callback]:
        """Yield the callback for one run: the user's, behind a progress bar if one was asked for."""
        shown: Any = nullcontext()
        if self._progress:
            from tqdm import tqdm

            title = "repairing" if repairing else "searching"
            title += f" stage {stage + 1} of {self._n_stages}" if self._n_stages > 1 else ""
            shown = tqdm(total=ngen, desc=title, unit="generation", leave=False)
        with shown as bar:

            def watch(generation: int, population: list[Hypothesis], logbook: tools.Logbook) -> bool:
                if self._progress:
                    bar.set_postfix(loss=f"{logbook[-1]['min']:.4g}", refresh=False)
                    bar.update(generation - bar.n)
                if self._search.callback is not None:
                    self._ended |= is_true(self._search.callback(generation, population, logbook))
                return self._ended

            yield watch

    def _log(self, logbook: tools.Logbook, stage: int) -> None:
        self.logbook.header = ["run", "stage", *logbook.header]
        for place, record in enumerate(logbook):
            self.logbook.record(run=self._n_runs, stage=stage, **record)
            for name, chapter in logbook.chapters.items():
                users = {key.removeprefix(_PREFIX): value for key, value in chapter[place].items() if key not in record}
                self.logbook.chapters[name].record(**{"run": self._n_runs, "gen": record["gen"]} | users)


def open_checkpoint(
    request: Settings, search: Search, random_state: RandomState, start: Sequence[Shape] | None = None, **more: Any
) -> tuple[int, Checkpoint | None]:
    """Return the seed, which an existing checkpoint supplies if the user did not, and the checkpoint."""
    if search.checkpoint is None:
        return resolve_seed(random_state), None
    checkpoint = Checkpoint(search.checkpoint)
    seed = resolve_seed(checkpoint.job.get("seed") if random_state is None else random_state)
    # A longer run passes through the same generations, and each run compares the operators that `configure` leaves.
    binding = {name: value for name, value in settings_of(search).items() if name not in ("ngen", "configure")}
    binding["penalties"] = sorted(binding["penalties"])
    varied = {"the hypothesis that is varied": start and checksum(start)}
    if checkpoint.job:
        checkpoint.job = varied | _upgraded(checkpoint.job)
    if checkpoint.job.get("fit", request.fit) != request.fit:
        stored = checkpoint.job["fit"]
        raise ValueError(
            f'the checkpoint {checkpoint.path} was made with fit="{stored}". To resume it, pass fit="{stored}" '
            f"(--fit {stored}); or name another checkpoint file"
        )
    checkpoint.claim({**request.as_json(), **binding, **varied, **more, "seed": seed})
    return seed, checkpoint


def _upgraded(job: dict[str, Any]) -> dict[str, Any]:
    """Return the settings in a checkpoint as they are stated now. Release 0.1 left out those at their defaults."""
    job = fill_settings(job) | {"penalties": sorted(job["penalties"])}
    if "learners" in job:  # there, each was followed by a description of our code
        job["learners"] = [re.sub(r"( by \S+) \[.*", r"\1", name) for name in job["learners"]]
    return job


def _starting_from(new_individual: Callable[..., Hypothesis], start: Sequence[Shape]) -> Hypothesis:
    individual = new_individual()
    individual[:] = start
    return individual


class _LossStatistics:
    """The least, mean and greatest loss, and then the user's. One of theirs that has a name of ours gains a prefix."""

    def __init__(self, users: tools.Statistics | tools.MultiStatistics | None) -> None:
        self._users = users
        self.fields = ["min", "avg", "max", *map(_free_name, getattr(users, "fields", ()))]

    def compile(self, population: list[Hypothesis]) -> dict[str, Any]:
        losses = [individual.fitness.values[0] for individual in population]
        users = {} if self._users is None else self._users.compile(population)
        return {"min": min(losses), "avg": sum(losses) / len(losses), "max": max(losses)} | _with_free_names(users)


def _with_free_names(record: dict[str, Any]) -> dict[str, Any]:
    """DEAP copies our fields into each chapter, where they would overwrite the user's too."""
    return {
        _free_name(name): _with_free_names(each) if isinstance(each, dict) else each for name, each in record.items()
    }


def _free_name(name: str) -> str:
    return _PREFIX + name if name in _OUR_FIELDS else name
